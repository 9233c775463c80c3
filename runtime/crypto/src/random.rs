//! Random bytes and numbers. All of them come from the operating system.

use std::borrow::Cow;

use crypto_bigint::{BoxedUint, RandomMod, Resize};
pub use getrandom::SysRng;

use crate::number;
use crate::prelude::*;

bodies! {
    task "crypto" "strong_rand_bytes_nif" 1 (a) => random_bytes;
    task "crypto" "strong_rand_range_nif" 1 (a) => below;
    task "crypto" "rand_uniform_nif" 2 (a, b) => between;
    // The system's generator needs no seed, and a weak one could not harm it.
    leaf "crypto" "rand_seed_nif" 1 (a) =>
        |call| call.arguments[0].is_binary().then_some(atom!("ok")).ok_or(Fault::Badarg);
}

const COST_PER_BYTE: usize = 3;

pub fn fill(bytes: &mut [u8]) -> Result<(), Fault> {
    getrandom::fill(bytes).map_err(|_| Fault::error("The system gave no random bytes"))
}

pub fn secret(size: usize) -> Result<Zeroizing<Vec<u8>>, Fault> {
    let mut bytes = Zeroizing::new(vec![0; size]);
    fill(&mut bytes).map(|()| bytes)
}

fn random_bytes<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let size = call.arguments[0].as_integer::<i32>().and_then(|size| usize::try_from(size).ok());
    let size = size.ok_or(Fault::Badarg)?;
    call.spend(size.saturating_mul(COST_PER_BYTE))?;
    let (bytes, filled) = call.filled(size, fill);
    Ok(filled.map_or(Term::boolean(false), |()| bytes))
}

fn number_below(limit: BoxedUint) -> Option<BoxedUint> {
    BoxedUint::try_random_mod_vartime(&mut SysRng, &limit.into_nz().into_option()?).ok()
}

fn below<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let limit = number::argument(call, 0)?;
    let chosen = number_below((*limit).clone());
    Ok(chosen.map_or(Term::boolean(false), |chosen| number::term(call.heap, &chosen)))
}

/// The numbers are `mpint`s: four bytes of length come first.
fn between<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let read = |index: usize| {
        let bytes: Cow<[u8]> = call.arguments[index].as_binary()?;
        let (size, digits) = bytes.split_first_chunk()?;
        (u32::from_be_bytes(*size) as usize == digits.len()).then(|| number::read(digits))?
    };
    let (from, to) =
        read(0).zip(read(1)).filter(|(from, to)| **from < **to).ok_or(Fault::Badarg)?;
    let from = (&*from).resize(to.bits_precision());
    let chosen = number_below(to.wrapping_sub(&from)).ok_or(Fault::Badarg)?.wrapping_add(&from);
    let digits = number::trimmed(&chosen);
    Ok(call.heap.binary(&[&(digits.len() as u32).to_be_bytes(), &digits[..]].concat()))
}
