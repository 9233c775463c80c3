//! The runtime's own hash of terms, for hashed maps and tables. Identical terms have one hash, and
//! it is the same in every run of a program.

use smallvec::SmallVec;

use super::{Bits, Term};

const SEED: u64 = 0x2D35_8DCC_AA6C_78A5;
const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

/// Both halves of a wide product, so that every bit of the input reaches every bit.
#[inline(always)]
fn mix(state: u64, value: u64) -> u64 {
    let product = u128::from(state ^ value) * u128::from(FACTOR);
    product as u64 ^ (product >> 64) as u64
}

impl Term<'_> {
    /// A hash that agrees with [`Term::identical`]. All its bits are equally good.
    #[inline(always)]
    pub fn hash_exact(self) -> u64 {
        mix(if self.is_immediate() { mix(SEED, self.0 as u64) } else { walk(self) }, SEED)
    }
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
                let index = fun.closure().map_or(fun.entry.name as u64, |local| local.index.into());
                (state, parts) = (mix(mix(state, fun.entry.module as u64), index), fun.captured);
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
            state = mix(state, term.0 as u64);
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
        numbers
            .fold(mix(state, external.node.0 as u64), |state, number| mix(state, (*number).into()))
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
