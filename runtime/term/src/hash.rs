//! The internal hashes of terms, for maps and tables. Identical terms have the same hash.
//!
//! `hash_exact` is fast and the same in every run, so maps and tables keep their order between
//! runs. But an attacker can make keys collide in it. Where collisions would cost time for each
//! key, callers use `hash_secret`, which has a random key.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::hint::select_unpredictable;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::repr::layout::TAG_MASK;
use crate::repr::work_list::WorkMemory;
use crate::{Fun, Term};

const SEED: u64 = 0x2D35_8DCC_AA6C_78A5;
const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;
/// About how many words of a term [`Term::hash_sample`] reads.
const SAMPLE_WORDS: usize = 64;
/// The cells of a list that are hashed before what their heads lead to.
const CELLS_AT_ONCE: usize = 16;

/// XORs the halves of a 128-bit product, so that every input bit affects every output bit.
#[inline(always)]
fn mix(state: u64, value: u64) -> u64 {
    mix_two(state, value, 0)
}

/// Takes in two words with one multiplication.
#[inline(always)]
fn mix_two(state: u64, first: u64, second: u64) -> u64 {
    let product = u128::from(state ^ first) * u128::from(FACTOR ^ second);
    product as u64 ^ (product >> 64) as u64
}

impl Term<'_> {
    /// A hash that agrees with [`Term::identical`]. All its bits are equally good.
    #[inline(always)]
    pub fn hash_exact(self) -> u64 {
        self.hash_up_to(true).0
    }

    /// A hash of the part of a term that is nearest to its root, and whether that is the whole. If
    /// so, this is [`Term::hash_exact`].
    #[inline(always)]
    pub(crate) fn hash_sample(self) -> (u64, bool) {
        self.hash_up_to(false)
    }

    #[inline(always)]
    fn hash_up_to(self, is_whole_wanted: bool) -> (u64, bool) {
        let (state, is_whole) = if self.is_immediate() {
            (mix(SEED, self.word() as u64), true)
        } else {
            hash_pointer(self, is_whole_wanted)
        };
        (mix(state, SEED), is_whole)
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

/// The commonest keys need no work list.
#[inline(never)]
fn hash_pointer(term: Term<'_>, is_whole_wanted: bool) -> (u64, bool) {
    let word = |term: &Term<'_>| term.word() as u64;
    match term.as_tuple() {
        Some([one, two]) if one.is_immediate() && two.is_immediate() => {
            (mix_two(SEED, word(one), word(two)), true)
        }
        Some(all @ [one, two, three]) if all.iter().all(|it| it.is_immediate()) => {
            (mix(mix_two(SEED, word(one), word(two)), word(three)), true)
        }
        None if term.is_bits() => (bits_leaf(SEED, term), true),
        _ => walk(term, is_whole_wanted),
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

/// Hashes the first [`SAMPLE_WORDS`] of a term breadth first, so that they are those nearest to its
/// root. Then, if `is_whole_wanted`, it hashes the rest depth first, which needs less memory. Also
/// gives whether nothing was left out.
#[inline(never)]
fn walk(mut term: Term<'_>, is_whole_wanted: bool) -> (u64, bool) {
    let mut memory = WorkMemory::new();
    let (mut pending, mut state, mut words) = (memory.list(), SEED, 0);
    loop {
        if term.is_cons() {
            for _ in 0..CELLS_AT_ONCE {
                let Some((head, tail)) = term.as_cons() else { break };
                pending.push_if(!head.is_immediate(), head);
                (state, term, words) = (mix_two(state, shape(head), shape(tail)), tail, words + 2);
            }
            pending.push_if(!term.is_immediate(), term);
        } else if let Some(mut fields) = term.any_fields() {
            let mut first = term.header().unwrap_or(0) as u64;
            if let Some(fun) = term.as_fun() {
                (first, fields) = (mix(first, code_of(fun)), fun.captured);
            }
            words += 1 + fields.len();
            if words > 2 * SAMPLE_WORDS && !is_whole_wanted {
                return (state, false);
            }
            let (odd, pairs) = fields.as_rchunks();
            let second = odd.first().copied().unwrap_or(Term::NIL);
            pending.push_if(!second.is_immediate(), second);
            state = mix_two(state, first, shape(second));
            for [one, other] in pairs {
                pending.push_if(!one.is_immediate(), *one);
                pending.push_if(!other.is_immediate(), *other);
                state = mix_two(state, shape(*one), shape(*other));
            }
        } else {
            state = leaf(state, term);
        }
        let is_sampling = words < SAMPLE_WORDS;
        term = match if is_sampling { pending.pop_oldest() } else { pending.pop_newest() } {
            None => return (state, true),
            Some(_) if !is_sampling && !is_whole_wanted => return (state, false),
            Some(next) => next,
        };
    }
}

/// An immediate's word, or a pointer's tag.
#[inline(always)]
fn shape(term: Term<'_>) -> u64 {
    select_unpredictable(term.is_immediate(), term.word(), term.word() & TAG_MASK) as u64
}

#[inline(never)]
fn code_of(fun: Fun<'_>) -> u64 {
    let index = fun.closure().map_or(fun.name().word() as u64, |local| local.index.into());
    mix_two(SEED, fun.module().word() as u64, index)
}

#[inline(always)]
fn leaf(state: u64, term: Term<'_>) -> u64 {
    if term.is_bits() { bits_leaf(state, term) } else { other_leaf(state, term) }
}

#[inline(never)]
fn other_leaf(state: u64, term: Term<'_>) -> u64 {
    if let Some(float) = term.as_float() {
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

#[inline(never)]
fn bits_leaf(state: u64, term: Term<'_>) -> u64 {
    let Some(bits) = term.as_bits() else { return state };
    let state = mix(state, bits.length as u64);
    match bits.as_bytes() {
        Some(bytes) => hash_bytes(state, bytes),
        None => hash_unaligned(state, term),
    }
}

#[cold]
fn hash_unaligned(state: u64, term: Term<'_>) -> u64 {
    term.as_bits().map_or(state, |bits| hash_bytes(state, &bits.to_bytes()))
}

#[inline(always)]
fn hash_bytes(mut state: u64, mut bytes: &[u8]) -> u64 {
    let mix_ends = |state, bytes: &[u8]| {
        let number = |end: Option<&[u8; 8]>| end.copied().map_or(0, u64::from_le_bytes);
        mix_two(state, number(bytes.first_chunk()), number(bytes.last_chunk()))
    };
    if bytes.len() >= 8 {
        let last = &bytes[bytes.len().saturating_sub(16)..];
        while bytes.len() > 16 {
            (state, bytes) = (mix_ends(state, &bytes[..16]), &bytes[16..]);
        }
        return mix_ends(state, last);
    }
    let value = match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
        }
        _ => bytes.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)),
    };
    mix(state, value)
}
