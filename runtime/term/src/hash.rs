//! The internal hashes of terms, for maps and tables. Identical terms have the same hash.
//!
//! `hash_exact` is fast and the same in every run, so maps and tables keep their order between
//! runs. But an attacker can make keys collide in it. Where collisions would cost time for each
//! key, callers use `hash_secret`, which has a random key.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::{Bits, Term};

const SEED: u64 = 0x2D35_8DCC_AA6C_78A5;
const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

/// XORs the halves of a 128-bit product, so that every input bit affects every output bit.
#[inline(always)]
fn mix(state: u64, value: u64) -> u64 {
    let product = u128::from(state ^ value) * u128::from(FACTOR);
    product as u64 ^ (product >> 64) as u64
}

impl Term<'_> {
    /// A hash that agrees with [`Term::identical`]. All its bits are equally good.
    #[inline(always)]
    pub fn hash_exact(self) -> u64 {
        mix(if self.is_immediate() { mix(SEED, self.word() as u64) } else { walk(self) }, SEED)
    }

    /// A hash with a random key that is chosen once a run. Different terms collide only by chance,
    /// and independently for each `salt`.
    pub fn hash_secret(self, salt: u32) -> u64 {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let (mut hasher, mut pending) =
            (KEY.build_hasher(), SmallVec::<[_; 16]>::from_slice(&[self]));
        hasher.write_u32(salt);
        while let Some(term) = pending.pop() {
            pending.extend(hash_shallow(term, &mut hasher).iter().rev().copied());
        }
        hasher.finish()
    }
}

/// Hashes a term without its subterms, and returns those.
fn hash_shallow<'p>(term: Term<'p>, hasher: &mut impl Hasher) -> &'p [Term<'p>] {
    if term.is_immediate() {
        (0_u8, term.word()).hash(hasher);
    } else if let Some(cell) = term.cell() {
        1_u8.hash(hasher);
        return cell;
    } else if let Some(fun) = term.as_fun() {
        let code = fun.closure().map(|it| (it.index, it.checksum)).ok_or((fun.name(), fun.arity()));
        (2_u8, fun.module(), code, fun.captured.len()).hash(hasher);
        return fun.captured;
    } else if let Some(fields) = term.any_fields() {
        (3_u8, term.header()).hash(hasher);
        return fields;
    } else if let Some(bits) = term.as_bits() {
        (4_u8, bits.length, bits.to_bytes()).hash(hasher);
    } else if let Some(external) = term.as_external() {
        let count = external.numbers.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1);
        let kind = term.kind().map(|kind| kind as u8);
        (5_u8, kind, external.node, external.creation, &external.numbers[..count]).hash(hasher);
    } else {
        let (float, id) = (term.as_float().map(f64::to_bits), term.as_reference().map(|it| it.id));
        (6_u8, float, id, term.as_big().map(|big| (big.negative, big.limbs))).hash(hasher);
    }
    &[]
}

fn walk<'p>(mut term: Term<'p>) -> u64 {
    let mut pending = SmallVec::<[&'p [Term<'p>]; 16]>::new();
    let mut state = SEED;
    loop {
        let mut parts: &[Term<'p>] = &[];
        if let Some(cell) = term.cell() {
            (state, parts) = (state.rotate_left(7).wrapping_add(1), cell);
        } else if let Some(fields) = term.any_fields() {
            (state, parts) = (mix(state, term.header().unwrap_or(0) as u64), fields);
            if let Some(fun) = term.as_fun() {
                let index =
                    fun.closure().map_or(fun.name().word() as u64, |local| local.index.into());
                (state, parts) = (mix(mix(state, fun.module().word() as u64), index), fun.captured);
            }
        } else {
            state = leaf(state, term);
        }
        loop {
            let [next, more @ ..] = parts else {
                let Some(outer) = pending.pop() else { return state };
                parts = outer;
                continue;
            };
            (term, parts) = (*next, more);
            if !term.is_immediate() {
                break;
            }
            state = mix(state, term.word() as u64);
        }
        if !parts.is_empty() {
            pending.push(parts);
        }
    }
}

#[inline]
fn leaf(state: u64, term: Term<'_>) -> u64 {
    if let Some(bits) = term.as_bits() {
        hash_bits(state, bits)
    } else if let Some(float) = term.as_float() {
        mix(state, float.to_bits())
    } else if let Some(big) = term.as_big() {
        big.limbs
            .iter()
            .fold(state ^ u64::from(big.negative), |state, limb| mix(state, *limb as u64))
    } else if let Some(reference) = term.as_reference() {
        mix(state, reference.id)
    } else if let Some(external) = term.as_external() {
        let numbers = external.numbers.iter().filter(|number| **number != 0);
        numbers.fold(mix(state, external.node.word() as u64), |state, number| {
            mix(state, (*number).into())
        })
    } else {
        state
    }
}

#[inline]
fn hash_bits(state: u64, bits: Bits<'_>) -> u64 {
    let bytes = bits.to_bytes();
    let mut state = mix(state, bits.length as u64);
    if let Some(last) = bytes.last_chunk::<8>() {
        for chunk in bytes[..bytes.len() - 1].as_chunks::<8>().0 {
            state = mix(state, u64::from_le_bytes(*chunk));
        }
        return mix(state, u64::from_le_bytes(*last));
    }
    let value = match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
        }
        _ => bytes.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)),
    };
    mix(state, value)
}
