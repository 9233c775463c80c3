//! Diffie-Hellman in a prime field.

use crypto_bigint::{BoxedUint, Resize};
use sha2::{Digest, Sha256};

use crate::number::{self, Modulus, Number};
use crate::prelude::*;
use crate::random;

bodies! {
    task "crypto" "dh_generate_key_nif" 4 (a, b, c, d) => generate;
    task "crypto" "dh_compute_key_nif" 3 (a, b, c) => agree;
}

/// OpenSSL's bounds.
const PRIME_BITS: std::ops::RangeInclusive<u32> = 512..=10_000;

/// Safe primes, for which RFC 7919 allows a short exponent: the start of each one's SHA-256, and
/// the exponent's bits. They are `ffdhe2048` to `ffdhe8192`, and RFC 3526's of 2,048 bits.
const SAFE_PRIMES: [(u128, u32); 6] = [
    (0x9cd3b7f336872f46c09428d1bbc19877, 225),
    (0x0eaf67db3a839156d5013494a5318a77, 275),
    (0x4648414224ac881b3d0dc59b466f96d0, 325),
    (0x227ac9066b3ddd9e193670cda2388fa8, 375),
    (0x770b14efaf6f049929c523113b3fa99a, 400),
    (0xd66436f79bbd6b2e38c0ffbd079be904, 225),
];

struct Group {
    prime: Modulus,
    generator: Number,
}

impl Group {
    /// From `[P, G]`. `None` if they are numbers but no group to work in.
    fn new(call: &Call, index: usize) -> Result<Option<Self>, Fault> {
        let parts =
            super::parts(call.arguments[index]).ok_or(Fault::bad(index, "Bad value of 'p'"))?;
        let [prime, generator] = &parts[..] else {
            return Err(Fault::bad(index, "Not a two-element list"));
        };
        let prime = Modulus::new(prime).filter(|prime| {
            PRIME_BITS.contains(&prime.get().bit_width_vartime()) && prime.get().bit_vartime(0)
        });
        Ok(prime.zip(number::read(generator)).map(|(prime, generator)| Self { prime, generator }))
    }

    fn exponent_bits(&self, wanted: u32) -> u32 {
        let most = self.prime.get().bit_width_vartime() - 1;
        let digest = Sha256::digest(number::trimmed(self.prime.get()));
        let known = SAFE_PRIMES.iter().find(|(start, _)| digest.starts_with(&start.to_be_bytes()));
        match wanted {
            0 => known.map_or(most, |&(_, bits)| bits),
            _ => wanted.min(most),
        }
    }

    /// Zero, one and minus one give away the shared secret.
    fn is_element(&self, number: &BoxedUint) -> bool {
        let prime = self.prime.get();
        number.bit_width() > 1
            && number
                .try_resize(prime.bits_precision())
                .is_some_and(|number| number < prime.wrapping_sub(BoxedUint::one()))
    }
}

/// It has exactly this many bits.
fn random_exponent(bits: u32) -> Result<Option<Number>, Fault> {
    let mut bytes = random::secret(bits.div_ceil(8) as usize)?;
    let top = 1 << ((bits - 1) % 8);
    bytes[0] = bytes[0] & (top - 1) | top;
    Ok(number::read(&bytes))
}

fn generate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let failed = || Fault::error("Can't generate DH key pair");
    let given = match call.name(0) {
        "undefined" => None,
        _ => number::read(&call.binary(0, "PrivKeyIn")?),
    };
    let group = Group::new(call, 1)?.ok_or_else(failed)?;
    let wanted = call.arguments[3].as_integer::<u64>();
    let wanted = wanted.ok_or(Fault::bad(3, "Bad value of length element"))?;
    let private = match given {
        Some(given) => given,
        None => {
            let bits = group.exponent_bits(wanted.try_into().unwrap_or(u32::MAX));
            random_exponent(bits)?.ok_or_else(failed)?
        }
    };
    let public = group.prime.power(call, &group.generator, &private)?;
    Ok(call.pair(&number::trimmed(&public), &number::trimmed(&private)))
}

fn agree<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let failed = || Fault::error("Can't get result");
    let peer = number::read(&call.binary(0, "Bad peer public key; binary expected")?);
    let group = Group::new(call, 2)?.ok_or_else(failed)?;
    let private = number::read(&call.binary(1, "Bad private key; binary expected")?);
    let peer = peer.filter(|peer| group.is_element(peer));
    let peer = peer.ok_or(Fault::error("Can't get result size"))?;
    let shared = group.prime.power(call, &peer, &*private.ok_or_else(failed)?)?;
    group.is_element(&shared).then(|| number::term(call.heap, &shared)).ok_or_else(failed)
}
