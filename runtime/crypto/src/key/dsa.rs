//! DSA.

use crypto_bigint::{BoxedUint, Resize};
use dsa::signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use dsa::{Components, Signature, SigningKey, VerifyingKey};

use super::Signed;
use crate::number::{self, Modulus, Number};
use crate::prelude::*;
use crate::random::SysRng;

/// `[P, Q, G, Key]`.
struct Key {
    p: Modulus,
    q: BoxedUint,
    g: BoxedUint,
    own: Number,
}

impl Key {
    fn new(call: &Call, index: usize, message: &'static str) -> Result<Self, Fault> {
        let read = || {
            let [p, q, g, own] = &super::parts(call.arguments[index])?[..] else { return None };
            let (q, g) = (number::read_public(q)?, number::read_public(g)?);
            Some(Self { p: Modulus::new(p)?, q, g, own: number::read(own)? })
        };
        let key = read().ok_or(Fault::bad(index, message))?;
        let p_bits = key.p.get().bits_precision();
        call.spend(number::cost_of_power(p_bits, p_bits).saturating_mul(2)).map(|()| key)
    }

    /// `None` for sizes that OpenSSL refuses too.
    fn verifying(&self, y: &BoxedUint) -> Option<VerifyingKey> {
        let p = self.p.get();
        let is_usual = matches!(self.q.bit_width_vartime(), 160 | 224 | 256)
            && self.q.bit_vartime(0)
            && (512..=10_000).contains(&p.bit_width_vartime());
        let [g, y] = [&self.g, y].map(|number| number.try_resize(p.bits_precision()));
        let (g, y) = g.zip(y).filter(|(_, y)| is_usual && *y < **p)?;
        let components = Components::from_components_unchecked((**p).clone(), self.q.clone(), g);
        VerifyingKey::from_components(components.ok()?, y).ok()
    }
}

pub fn sign(call: &Call, signed: &Signed) -> Result<Vec<u8>, Fault> {
    let (key, digest) = (Key::new(call, 3, "Couldn't get DSA private key")?, signed.digest(call)?);
    let y = key.p.power(call, &key.g, &key.own)?;
    let sign = || {
        let verifying = key.verifying(&y)?;
        let x = key.own.rem(verifying.components().q());
        let key = SigningKey::from_components(verifying, x).ok()?;
        let signature: Signature = key.sign_prehash_with_rng(&mut SysRng, &digest).ok()?;
        number::to_der([&signature.r().to_be_bytes(), &signature.s().to_be_bytes()])
    };
    Ok(sign().ok_or(Fault::error("Can't EVP_PKEY_sign"))?.to_vec())
}

pub fn verify(call: &Call, signed: &Signed, signature: &[u8]) -> Result<bool, Fault> {
    let (key, digest) = (Key::new(call, 4, "Couldn't get DSA public key")?, signed.digest(call)?);
    let verify = || {
        let [r, s] = number::pair_from_der(signature)?
            .map(|half| number::read_public(half)?.try_resize(key.q.bits_precision()));
        key.verifying(&key.own)?.verify_prehash(&digest, &Signature::from_components(r?, s?)?).ok()
    };
    Ok(verify().is_some())
}
