//! ML-DSA. Private keys are seeds, or in FIPS 204's expanded form, which the crate discourages and
//! `crypto` uses.

#![allow(deprecated)]

use digest::ExtendableOutput;
use ml_dsa::{ExpandedSigningKey, MlDsa44, MlDsa65, MlDsa87, MlDsaParams, VerifyingKey};
use subtle::{Choice, ConstantTimeGreater};

use super::{KeyPair, Signed, unknown_algorithm};
use crate::call::name;
use crate::prelude::*;
use crate::random::{self, SysRng};

/// The crate keeps hundreds of kilobytes on the stack, which a scheduler may not have.
const COST: usize = usize::MAX;
/// An expanded key starts with two seeds of 32 bytes, and then the public key's digest.
const DIGEST: std::ops::Range<usize> = 64..128;

trait Set: MlDsaParams {
    /// How many polynomials the two secret vectors have, and the bound of their coefficients.
    const SECRETS: (usize, u8);
}

impl Set for MlDsa44 {
    const SECRETS: (usize, u8) = (8, 2);
}

impl Set for MlDsa65 {
    const SECRETS: (usize, u8) = (11, 4);
}

impl Set for MlDsa87 {
    const SECRETS: (usize, u8) = (15, 2);
}

/// The instance of a function for the parameter set that the first argument names.
macro_rules! for_set {
    ($call:ident, $function:ident) => {
        match $call.name(0) {
            "mldsa44" => $function::<MlDsa44>,
            "mldsa65" => $function::<MlDsa65>,
            "mldsa87" => $function::<MlDsa87>,
            _ => {
                let otherwise = Fault::error("Can't create PKEY_CTX from name");
                return Err(unknown_algorithm($call, otherwise));
            }
        }
    };
}

/// The crate panics on a coefficient that is out of range.
fn has_valid_coefficients<P: Set>(expanded: &[u8]) -> bool {
    let (polynomials, bound) = P::SECRETS;
    let bits = (2 * bound).ilog2() as usize + 1;
    let mut is_over = Choice::from(0);
    // As many bytes as a coefficient has bits hold eight of them.
    for group in expanded[DIGEST.end..].chunks(bits).take(polynomials * 32) {
        let word = group.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        for index in 0..8 {
            is_over |= (word >> (index * bits) & ((1 << bits) - 1)).ct_gt(&(2 * bound).into());
        }
    }
    !bool::from(is_over)
}

fn read_expanded<P: Set>(expanded: &[u8]) -> Option<ExpandedSigningKey<P>> {
    let sized = expanded.try_into().ok().filter(|_| has_valid_coefficients::<P>(expanded))?;
    let (key, mut digest) = (ExpandedSigningKey::from_expanded(sized), [0; 64]);
    shake::Shake256::digest_xof(key.verifying_key().encode(), &mut digest);
    (digest == expanded[DIGEST]).then_some(key)
}

fn read_seed<P: Set>(seed: &[u8]) -> Option<ExpandedSigningKey<P>> {
    seed.try_into().ok().map(ExpandedSigningKey::from_seed)
}

pub fn generate(call: &Call, given: Option<&[u8]>) -> Result<Option<KeyPair>, Fault> {
    fn generate<P: Set>(given: Option<&[u8]>) -> Result<Option<KeyPair>, Fault> {
        let key = match given {
            Some(expanded) => read_expanded::<P>(expanded),
            None => read_seed(&random::secret(32)?),
        };
        Ok(key.map(|key| {
            let private = Zeroizing::new(key.to_expanded()).to_vec();
            (key.verifying_key().encode().to_vec(), private.into())
        }))
    }
    call.spend(COST)?;
    for_set!(call, generate)(given)
}

pub fn sign(call: &Call, signed: &Signed) -> Result<Vec<u8>, Fault> {
    fn sign<P: Set>(key: &[u8], is_seed: bool, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let key = if is_seed { read_seed::<P>(key) } else { read_expanded(key) };
        let key = key.ok_or(Fault::error("Can't create PKEY fromdata"))?;
        // Only this shows that the last part of an expanded key belongs to the rest.
        let is_good = |it: &_| is_seed || key.verifying_key().verify_with_context(message, &[], it);
        let signature = key.sign_randomized(message, &[], &mut SysRng).ok().filter(is_good);
        Ok(signature.ok_or(Fault::error("Can't EVP_PKEY_sign"))?.encode().to_vec())
    }
    let sign = for_set!(call, sign);
    let (key, is_seed) = match call.arguments[3].as_array().map(|[tag, key]| (name(tag), key)) {
        None => (call.arguments[3], false),
        Some((tag @ ("seed" | "expandedkey"), key)) => (key, tag == "seed"),
        Some(_) => return Err(Fault::bad(3, "Invalid key tuple format")),
    };
    let key = key.as_binary().ok_or(Fault::error_in(3, "Invalid private key"))?;
    call.spend(COST)?;
    sign(&key, is_seed, &signed.digest(call)?)
}

pub fn verify(call: &Call, signed: &Signed, signature: &[u8]) -> Result<bool, Fault> {
    fn verify<P: Set>(key: &[u8], message: &[u8], signature: &[u8]) -> Result<bool, Fault> {
        let key = key.try_into().map_err(|_| Fault::error("Can't create PKEY fromdata"))?;
        let key = VerifyingKey::<P>::decode(key);
        Ok(signature.try_into().is_ok_and(|it| key.verify_with_context(message, &[], &it)))
    }
    let verify = for_set!(call, verify);
    let key = call.arguments[4].as_binary().ok_or(Fault::error_in(4, "Invalid public key"))?;
    call.spend(COST)?;
    verify(&key, &signed.digest(call)?, signature)
}
