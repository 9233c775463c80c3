//! Message authentication codes.

use digest::common::InnerInit;
use digest::{FixedOutput, KeyInit, Update};
use hmac::{Hmac, SimpleHmac};
use parking_lot::Mutex;
use poly1305::Poly1305;
use poly1305::universal_hash::UniversalHash;

use crate::cipher::block::AnyBlock;
use crate::cipher::{Cipher, Mode};
use crate::hash::Hash;
use crate::prelude::*;

pub const NAMES: [&str; 3] = ["cmac", "hmac", "poly1305"];

bodies! {
    task "crypto" "mac_nif" 4 (a, b, c, d) => one_time;
    task "crypto" "mac_init_nif" 3 (a, b, c) => init;
    task "crypto" "mac_update_nif" 2 (a, b) => update;
    task "crypto" "mac_final_nif" 1 (a) => finish;
}

trait Mac: Send {
    fn update(&mut self, bytes: &[u8]);
    fn finish<'p>(self: Box<Self>, heap: Heap<'p>) -> Term<'p>;
}

struct Standard<M>(M);

impl<M: Update + FixedOutput + Send> Mac for Standard<M> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish<'p>(self: Box<Self>, heap: Heap<'p>) -> Term<'p> {
        heap.binary(&self.0.finalize_fixed())
    }
}

/// The crate takes whole blocks until the last call.
struct BufferedPoly1305 {
    mac: Poly1305,
    pending: Vec<u8>,
}

impl Mac for BufferedPoly1305 {
    fn update(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(4096) {
            self.pending.extend_from_slice(chunk);
            let whole = self.pending.len() / poly1305::BLOCK_SIZE * poly1305::BLOCK_SIZE;
            self.mac.update_padded(&self.pending[..whole]);
            self.pending.drain(..whole);
        }
    }

    fn finish<'p>(self: Box<Self>, heap: Heap<'p>) -> Term<'p> {
        heap.binary(&self.mac.compute_unpadded(&self.pending))
    }
}

struct Keyed {
    mac: Box<dyn Mac>,
    cost_per_byte: usize,
}

impl Keyed {
    /// From the first three arguments. `refusal` is OTP's message for a pairing that has no MAC.
    fn new(call: &Call, refusal: &'static str) -> Result<Self, Fault> {
        let key = call.secret(2, "Bad key")?;
        let (mac, cost_per_byte) = match call.name(0) {
            "hmac" => {
                let hash = Hash::named(call.name(1));
                let hash = hash.ok_or(Fault::bad(1, "Bad digest algorithm for HMAC"))?;
                call.spend(key.len() * hash.cost_per_byte)?;
                (hmac(hash, &key), hash.cost_per_byte)
            }
            "cmac" => {
                let cipher = Cipher::of_arguments(call, 1, 2, key.len())?;
                // OpenSSL gives these the schedule of a key of 16 bytes.
                if cipher.name == "rc2_cbc" && key.len() != 16 {
                    return Err(Fault::unsupported(2, "CMAC with an RC2 key of this size"));
                }
                (cmac(cipher, &key), cipher.cost_per_byte())
            }
            "poly1305" => {
                let mac = Poly1305::new_from_slice(&key);
                let mac = mac.map_err(|_| Fault::bad(2, "Bad key length"))?;
                (Some(Box::new(BufferedPoly1305 { mac, pending: Vec::new() }) as _), 1)
            }
            _ => return Err(Fault::bad(0, "Unknown mac algorithm")),
        };
        Ok(Self { mac: mac.ok_or(Fault::error(refusal))?, cost_per_byte })
    }

    fn update(&mut self, call: &Call, text: Text) -> Result<(), Fault> {
        call.spend(text.size.saturating_mul(self.cost_per_byte))?;
        text.for_each(|piece| self.mac.update(piece));
        Ok(())
    }
}

fn hmac(hash: &Hash, key: &[u8]) -> Option<Box<dyn Mac>> {
    fn new<M: KeyInit + Update + FixedOutput + Send + 'static>(key: &[u8]) -> Option<Box<dyn Mac>> {
        Some(Box::new(Standard(M::new_from_slice(key).ok()?)))
    }
    match hash.name {
        "sha256" => new::<Hmac<sha2::Sha256>>(key),
        "sha384" => new::<Hmac<sha2::Sha384>>(key),
        "sha512" => new::<Hmac<sha2::Sha512>>(key),
        "sha" => new::<Hmac<sha1::Sha1>>(key),
        "md5" => new::<Hmac<md5::Md5>>(key),
        "sha224" => new::<Hmac<sha2::Sha224>>(key),
        "sha512_224" => new::<Hmac<sha2::Sha512_224>>(key),
        "sha512_256" => new::<Hmac<sha2::Sha512_256>>(key),
        "ripemd160" => new::<Hmac<ripemd::Ripemd160>>(key),
        "md4" => new::<Hmac<md4::Md4>>(key),
        "sm3" => new::<Hmac<sm3::Sm3>>(key),
        // These hashes do not expose their blocks.
        "sha3_224" => new::<SimpleHmac<sha3::Sha3_224>>(key),
        "sha3_256" => new::<SimpleHmac<sha3::Sha3_256>>(key),
        "sha3_384" => new::<SimpleHmac<sha3::Sha3_384>>(key),
        "sha3_512" => new::<SimpleHmac<sha3::Sha3_512>>(key),
        "blake2b" => new::<SimpleHmac<blake2::Blake2b512>>(key),
        "blake2s" => new::<SimpleHmac<blake2::Blake2s256>>(key),
        _ => None,
    }
}

fn cmac(cipher: &Cipher, key: &[u8]) -> Option<Box<dyn Mac>> {
    if cipher.mode != Mode::Cbc {
        return None;
    }
    Some(match cipher.algorithm.block_cipher(key)? {
        AnyBlock::Narrow(block) => Box::new(Standard(cmac::Cmac::inner_init(block))),
        AnyBlock::Wide(block) => Box::new(Standard(cmac::Cmac::inner_init(block))),
    })
}

/// It is empty once it has been finished.
type State = Mutex<Option<Keyed>>;

#[track_caller]
fn state<'p>(call: &Call<'_, 'p>) -> Result<&'p State, Fault> {
    call.arguments[0].as_resource().ok_or(Fault::bad(0, "Bad ref"))
}

fn one_time<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let text = call.text(3, "Bad text")?;
    let mut keyed = Keyed::new(call, "Couldn't get mac")?;
    keyed.update(call, text)?;
    Ok(keyed.mac.finish(call.heap))
}

fn init<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let keyed = Keyed::new(call, "Can't initialize EVP_MAC_CTX")?;
    Ok(call.heap.new_resource(State::new(Some(keyed)), 1024))
}

fn update<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let text = call.text(1, "Bad text")?;
    call.lock(state(call)?)?.as_mut().ok_or(Fault::error("mac update"))?.update(call, text)?;
    Ok(call.arguments[0])
}

fn finish<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let keyed = call.lock(state(call)?)?.take().ok_or(Fault::error("Signing"))?;
    Ok(keyed.mac.finish(call.heap))
}
