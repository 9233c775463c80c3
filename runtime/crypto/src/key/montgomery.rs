//! X25519 and X448.

use subtle::ConstantTimeEq;
use x25519_dalek::{PublicKey, StaticSecret};

use super::{KeyPair, Secret, given_or_random};
use crate::prelude::*;

bodies! {
    task "crypto" "evp_compute_key_nif" 3 (a, b, c) => agree;
}

/// The size of the curve's keys, once a multiplication is paid for.
fn key_size(call: &Call) -> Result<usize, Fault> {
    match call.name(0) {
        "x25519" => call.spend(30_000).map(|()| 32),
        "x448" => call.spend(300_000).map(|()| 56),
        _ => Err(Fault::bad(0, "Bad curve")),
    }
}

pub fn generate(call: &Call, given: Option<&[u8]>) -> Result<Option<KeyPair>, Fault> {
    let size = key_size(call)?;
    let mut private = given_or_random(given, size)?;
    if private.len() != size {
        return Ok(None);
    }
    // Using a key clamps it, but OpenSSL also returns new ones so.
    match (given, &mut private[..]) {
        (None, [first, .., last]) if size == 32 => {
            (*first, *last) = (*first & 248, *last & 127 | 64)
        }
        (None, [first, .., last]) => (*first, *last) = (*first & 252, *last | 128),
        _ => {}
    }
    let public = match <&[u8; 32]>::try_from(&private[..]) {
        Ok(key) => {
            let portable = || PublicKey::from(&StaticSecret::from(*key)).to_bytes();
            Some(accelerated!(x25519_public(key)).unwrap_or_else(portable).to_vec())
        }
        Err(_) => x448_key(&private).map(|key| x448::PublicKey::from(&key).as_bytes().to_vec()),
    };
    Ok(public.map(|public| (public, private)))
}

fn x448_key(private: &[u8]) -> Option<x448::StaticSecret> {
    <[u8; 56]>::try_from(private).ok().map(Into::into)
}

fn multiply(private: &[u8], peer: &[u8]) -> Option<Secret> {
    if let (Ok(private), Ok(peer)) = (<&[u8; 32]>::try_from(private), <&[u8; 32]>::try_from(peer)) {
        let portable = || StaticSecret::from(*private).diffie_hellman(&(*peer).into()).to_bytes();
        let shared = accelerated!(x25519_agree(private, peer)).unwrap_or_else(portable);
        return Some(Zeroizing::new(shared).to_vec().into());
    }
    let peer = x448::PublicKey::from_bytes(peer)?;
    Some(x448_key(private)?.diffie_hellman(&peer).as_bytes().to_vec().into())
}

fn agree<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let size = key_size(call)?;
    let key = |index, message| match call.binary(index, "Binary expected")? {
        key if key.len() == size => Ok(key),
        _ => Err(Fault::bad(index, message)),
    };
    let (private, peer) =
        (key(2, "Not a valid raw private key")?, key(1, "Not a raw public peer key")?);
    // A peer's point of small order gives zero, whatever the private key is.
    let shared = multiply(&private, &peer).filter(|it| !bool::from(it.ct_eq(&[0; 56][..size])));
    Ok(call.heap.binary(&shared.ok_or(Fault::error("Can't EVP_PKEY_derive"))?))
}
