//! Ed25519 and Ed448.

use ed25519_dalek::{Signer, Verifier};

use super::{KeyPair, Part, Signed, given_or_random};
use crate::call::name;
use crate::prelude::*;

/// The size of its keys, and the cost of multiplying a point.
fn shape(curve: &str) -> Option<(usize, usize)> {
    match curve {
        "ed25519" => Some((32, 20_000)),
        "ed448" => Some((57, 400_000)),
        _ => None,
    }
}

/// From `[Key, Curve]`. The key's size tells the curve from here on.
fn key<'p>(call: &Call<'_, 'p>, index: usize, message: &'static str) -> Result<Part<'p>, Fault> {
    let read = || {
        let [key, curve] = call.arguments[index].to_vec()?.try_into().ok()?;
        let (size, cost) = shape(name(curve))?;
        Some((key.as_binary().filter(|key| key.len() == size)?, cost))
    };
    let (key, cost) = read().ok_or(Fault::bad(index, message))?;
    call.spend(2 * cost).map(|()| key)
}

pub fn generate(call: &Call, given: Option<&[u8]>) -> Result<Option<KeyPair>, Fault> {
    let Some((size, cost)) = shape(call.name(0)) else { return Ok(None) };
    call.spend(cost)?;
    let private = given_or_random(given, size)?;
    let public = match <&[u8; 32]>::try_from(&private[..]) {
        _ if private.len() != size => None,
        Ok(key) => {
            Some(ed25519_dalek::SigningKey::from_bytes(key).verifying_key().as_bytes().into())
        }
        Err(_) => ed448_key(&private).map(|key| key.verifying_key().to_bytes().to_vec()),
    };
    Ok(public.map(|public| (public, private)))
}

fn ed448_key(private: &[u8]) -> Option<ed448_goldilocks::SigningKey> {
    private.try_into().ok()
}

pub fn sign(call: &Call, signed: &Signed) -> Result<Vec<u8>, Fault> {
    let (private, message) =
        (key(call, 3, "Couldn't get EDDSA private key")?, signed.digest(call)?);
    let signature = match <&[u8; 32]>::try_from(&*private) {
        Ok(key) => {
            Some(ed25519_dalek::SigningKey::from_bytes(key).sign(&message).to_bytes().into())
        }
        Err(_) => ed448_key(&private).map(|key| key.sign_raw(&message).to_bytes().into()),
    };
    signature.ok_or(Fault::error("Can't EVP_DigestSign"))
}

pub fn verify(call: &Call, signed: &Signed, signature: &[u8]) -> Result<bool, Fault> {
    let (public, message) = (key(call, 4, "Couldn't get EDDSA public key")?, signed.digest(call)?);
    let verify = || match <&[u8; 32]>::try_from(&*public) {
        Ok(key) => {
            let key = ed25519_dalek::VerifyingKey::from_bytes(key).ok()?;
            key.verify(&message, &signature.try_into().ok()?).ok()
        }
        Err(_) => {
            let key =
                ed448_goldilocks::VerifyingKey::from_bytes(&(*public).try_into().ok()?).ok()?;
            key.verify_raw(&signature.try_into().ok()?, &message).ok()
        }
    };
    Ok(verify().is_some())
}
