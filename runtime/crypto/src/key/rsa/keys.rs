//! Reads and makes RSA keys.

use crypto_bigint::{BoxedUint, ConcatenatingMul, Gcd, Resize};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{PrivateKey, PublicKey};

use crate::key::{Part, parts};
use crate::number::{self, Modulus, Number, without_zeros};
use crate::prelude::*;
use crate::random::SysRng;

bodies! {
    task "crypto" "rsa_generate_key_nif" 2 (a, b) => generate;
}

/// OpenSSL's bounds. Older keys may be shorter than new ones.
const MAX_BITS: u32 = 16_384;
const MIN_NEW_BITS: u32 = 512;

/// `[E, N]`, `[E, N, D]` or `[E, N, D, P1, P2, E1, E2, C]`.
pub struct Key<'p>(Vec<Part<'p>>);

impl<'p> Key<'p> {
    pub fn public(call: &Call<'_, 'p>, index: usize) -> Result<Self, Fault> {
        let parts = parts(call.arguments[index]).filter(|parts| parts.len() == 2);
        parts.map(Self).ok_or(Fault::bad(index, "Couldn't get RSA public key"))
    }

    pub fn private(call: &Call<'_, 'p>, index: usize) -> Result<Self, Fault> {
        let parts = parts(call.arguments[index]).filter(|parts| matches!(parts.len(), 3 | 8));
        parts.map(Self).ok_or(Fault::bad(index, "Couldn't get RSA private key"))
    }

    pub fn parts<const N: usize>(&self) -> Option<[&[u8]; N]> {
        (self.0.len() == N).then(|| std::array::from_fn(|index| &*self.0[index]))
    }

    fn bits(&self, part: usize) -> u32 {
        (without_zeros(&self.0[part]).len().min(MAX_BITS as usize) * 8) as u32
    }

    /// Of one private operation with the primes, in the fastest code.
    pub fn private_cost(&self) -> usize {
        number::cost_of_power(self.bits(1) / 2, self.bits(1) / 2)
    }

    pub fn public_cost(&self) -> usize {
        number::cost_of_power(self.bits(1), self.bits(0) + 32)
    }

    /// `None` if the numbers are no key.
    pub fn to_public(&self) -> Option<PublicKey> {
        let (e, n) = (number::read_public(&self.0[0])?, number::read_public(&self.0[1])?);
        let is_key = n.bit_vartime(0)
            && n.bit_width_vartime() <= MAX_BITS
            && e.bit_width_vartime() > 0
            && e < n;
        is_key.then(|| PublicKey::new_unchecked(n, e))
    }

    /// `None` if the numbers are no key. The crate works out the last three parts for itself.
    pub fn to_private(&self, call: &Call) -> Result<Option<PrivateKey>, Fault> {
        call.spend(self.private_cost().saturating_mul(8))?;
        let (Some(public), Some(d)) = (self.to_public(), number::read(&self.0[2])) else {
            return Ok(None);
        };
        let assemble = |primes: [Number; 2]| {
            let build = |from_components: fn(_, _, _, _) -> rsa::Result<PrivateKey>| {
                let primes = primes.iter().map(|prime| (**prime).clone()).collect();
                from_components((**public.n()).clone(), public.e().clone(), (*d).clone(), primes)
                    .ok()
            };
            build(PrivateKey::from_components_with_large_exponent)
                .or_else(|| build(PrivateKey::from_components_with_wide_primes))
        };
        let given =
            self.parts::<8>().and_then(|it| Some([number::read(it[3])?, number::read(it[4])?]));
        // OpenSSL, too, falls back on the exponent if the primes are wrong.
        match given.and_then(assemble) {
            Some(key) => Ok(Some(key)),
            None => Ok(factor(call, &public, &d)?.and_then(assemble)),
        }
    }
}

/// Finds the primes from the private exponent, as in NIST SP 800-56B, appendix C.1. The crate needs
/// them, and can do this itself only for some public exponents.
fn factor(call: &Call, key: &PublicKey, d: &BoxedUint) -> Result<Option<[Number; 2]>, Fault> {
    /// Half of all bases give a factor, and their powers give none that they do not.
    const BASES: [u8; 24] = [
        2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89,
    ];
    let (n, one) = (key.n(), BoxedUint::one());
    let Some((d, modulus)) = d.try_resize(n.bits_precision()).zip(Modulus::new(&n.to_be_bytes()))
    else {
        return Ok(None);
    };
    let multiple = Zeroizing::new(Zeroizing::new(d).concatenating_mul(key.e()).wrapping_sub(&one));
    let twos = multiple.trailing_zeros();
    let odd_part = Zeroizing::new(multiple.wrapping_shr(twos));
    for base in BASES {
        let mut root = modulus.power(call, &base.into(), &odd_part)?;
        for _ in 0..twos {
            let square = Zeroizing::new(root.square_mod(n));
            if *square == one {
                break;
            }
            root = square;
        }
        if root.square_mod(n) != one {
            return Ok(None);
        }
        let p = Zeroizing::new(n.as_ref().gcd(&root.wrapping_sub(&one)));
        if let Some(divisor) = p.to_nz().into_option().filter(|_| *p != one && *p != **n) {
            let q = Zeroizing::new(n.as_ref().wrapping_div(&Zeroizing::new(divisor)));
            return Ok(Some([p, q]));
        }
    }
    Ok(None)
}

fn generate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let bits = match call.arguments[0].as_integer::<u32>() {
        None => return Err(Fault::bad(0, "Can't get unsigned int")),
        Some(..256) => return Err(Fault::bad(0, "Can't be < 256")),
        Some(bits @ MIN_NEW_BITS..=MAX_BITS) => bits,
        Some(_) => return Err(Fault::error("Can't set params")),
    };
    let e = number::read_public(&call.binary(1, "Can't get binary public exponent")?);
    if e.as_ref().is_some_and(|e| *e > BoxedUint::from(PublicKey::MAX_PUB_EXPONENT)) {
        return Err(Fault::unsupported(1, "making keys with an exponent of more than 33 bits"));
    }
    call.spend(usize::MAX)?;
    let generate = || {
        // The crate would search for ever with an even exponent.
        let e = e.filter(|e| e.bit_vartime(0) && e.bit_width_vartime() > 1)?;
        let key = PrivateKey::new_with_exp_unchecked(&mut SysRng, bits as usize, e).ok()?;
        let [p, q] = key.primes() else { return None };
        let inverse = Zeroizing::new(key.crt_coefficient()?);
        let parts = [key.e(), key.n(), key.d(), p, q, key.dp()?, key.dq()?, &inverse];
        Some(call.heap.list(parts.map(|part| number::term(call.heap, part))))
    };
    generate().ok_or(Fault::error("Can't generate RSA key-pair"))
}
