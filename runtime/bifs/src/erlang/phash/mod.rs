//! `phash` and `phash2`: hashes that are the same on every machine and in every release of OTP,
//! so programs store them.

#[expect(clippy::module_inception, reason = "each file is named after its native")]
mod phash;
mod phash2;

use std::cell::Cell;

use joist_abi::atom::first_place;
use joist_term::pace::Pace;
use joist_vm::paced_natives;

use crate::prelude::*;

natives! {
    leaf "erlang" "phash" 2 => phash;
}

paced_natives! {
    pure "erlang" "phash2" 1 (term) => phash2;
    pure "erlang" "phash2" 2 (term, range) => phash2_in_range;
}

const DEFAULT_RANGE: u32 = 1 << 27;

fn phash<'p>(env: Env<'p>, term: Term<'p>, range: Term<'p>) -> NativeResult<'p> {
    let range = as_range(range)?;
    Ok(env.integer(u64::from(phash::hash(term)) % range + 1))
}

async fn phash2<'p>(_: Env<'p>, pace: &Pace, term: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count((phash2::hash(pace, term).await % DEFAULT_RANGE) as usize))
}

/// As `phash2/1`, for a caller that cannot yield.
pub fn phash2_at_once(term: Term<'_>) -> u32 {
    let pace = &Pace::new();
    joist_term::pace::without_yielding(pace, phash2::hash(pace, term)) % DEFAULT_RANGE
}

async fn phash2_in_range<'p>(
    env: Env<'p>,
    pace: &Pace,
    term: Term<'p>,
    range: Term<'p>,
) -> NativeResult<'p> {
    let range = as_range(range)?;
    Ok(env.integer(u64::from(phash2::hash(pace, term).await) % range))
}

fn as_range(term: Term<'_>) -> Result<u64, Failure<'static>> {
    term.as_integer().filter(|range| (1..=1 << 32).contains(range)).ok_or(Failure::Badarg)
}

/// Terms mostly repeat a few atoms, so each thread caches their hashes.
#[inline]
fn atom_hash(atom: Term<'_>) -> u32 {
    const CACHE_SLOTS: usize = 256;
    thread_local! {
        static CACHE: [Cell<(usize, u32)>; CACHE_SLOTS] =
            const { [const { Cell::new((0, 0)) }; CACHE_SLOTS] };
    }
    CACHE.with(|cache| {
        let place = &cache[first_place(atom.word() as u64, CACHE_SLOTS)];
        if place.get().0 != atom.word() {
            place.set((atom.word(), text_hash(atom.atom_text().unwrap_or_default())));
        }
        place.get().1
    })
}

/// The PJW hash of a text, in which a Latin-1 character counts as one byte.
#[inline(never)]
fn text_hash(text: &str) -> u32 {
    let mut hash: u32 = 0;
    let mut add = |byte: u8| {
        hash = (hash << 4).wrapping_add(byte.into());
        let top = hash & 0xF000_0000;
        hash ^= top >> 24 | top;
    };
    for character in text.chars() {
        match u8::try_from(character) {
            Ok(byte) => add(byte),
            Err(_) => character.encode_utf8(&mut [0; 4]).bytes().for_each(&mut add),
        }
    }
    hash
}

/// An integer's sign, and its magnitude in 32-bit digits from the lowest. Zero has one digit.
fn digits(integer: Term<'_>) -> (bool, smallvec::SmallVec<[u32; 4]>) {
    let small = integer.as_small().unwrap_or(0);
    let magnitude = [small.unsigned_abs()];
    let (negative, limbs) =
        integer.as_big().map_or((small < 0, &magnitude[..]), |big| (big.negative, big.limbs));
    let halves = |limb: &usize| {
        let limb = *limb as u64;
        [limb as u32, (limb >> 32) as u32].into_iter().take(usize::BITS as usize / 32)
    };
    let mut digits: smallvec::SmallVec<_> = limbs.iter().flat_map(halves).collect();
    if digits.len() > 1 && digits.last() == Some(&0) {
        digits.pop();
    }
    (negative, digits)
}

/// The high and the low half of a float. `-0.0` hashes as `0.0`.
fn float_halves(float: f64) -> (u32, u32) {
    let bits = if float == 0.0 { 0 } else { float.to_bits() };
    ((bits >> 32) as u32, bits as u32)
}

/// The bits after a bit string's last whole byte, as a number, and how many they are.
fn trailing_bits(bits: Bits<'_>) -> Option<(u32, u32)> {
    let count = bits.length as u32 % 8;
    (count > 0).then(|| (u32::from(bits.byte(bits.length / 8)) >> (8 - count), count))
}

fn as_byte(term: Term<'_>) -> Option<u32> {
    term.as_usize().filter(|value| *value < 256).map(|value| value as u32)
}
