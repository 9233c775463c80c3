//! The order of atoms whose words start alike.
//!
//! Finding an atom's text takes several dependent loads, and comparing texts a loop. So the atoms
//! that get compared have their next eight bytes noted here, as a number.

use std::cmp::Ordering;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use joist_abi::atom::first_place;

use super::text_of;

/// How many bytes of its text an atom's word has, if they are ASCII.
const PREFIX_BYTES: usize = if usize::BITS == 64 { 3 } else { 0 };
/// A set fills a cache line. An atom whose set is full is not noted.
const WAYS: usize = 4;
const SETS: usize = 2048;
const FREE: usize = 0;
const BEING_WRITTEN: usize = 1;

/// Each slot is written once, so reading takes no lock.
#[repr(align(64))]
struct Set {
    words: [AtomicUsize; WAYS],
    keys: [AtomicU64; WAYS],
}

static NOTED: [Set; SETS] = [const {
    Set {
        words: [const { AtomicUsize::new(FREE) }; WAYS],
        keys: [const { AtomicU64::new(0) }; WAYS],
    }
}; SETS];

/// Orders two atoms whose words have the same prefix.
#[inline(never)]
pub(crate) fn order_of_alike(left: usize, right: usize) -> Ordering {
    match (noted_key(left), noted_key(right)) {
        (Some(one), Some(other)) if one != other => one.cmp(&other),
        _ => order_by_text(left, right),
    }
}

#[inline(always)]
fn set_of(word: usize) -> &'static Set {
    &NOTED[first_place(word as u64, SETS)]
}

#[inline(always)]
fn noted_key(word: usize) -> Option<u64> {
    let set = set_of(word);
    // Which way has the word is hard to predict, so all are tested without a branch.
    let find = |found, way: usize| {
        std::hint::select_unpredictable(set.words[way].load(Acquire) == word, way, found)
    };
    Some(set.keys.get((0..WAYS).fold(WAYS, find))?.load(Relaxed))
}

#[inline(never)]
fn order_by_text(left: usize, right: usize) -> Ordering {
    let [left, right] = [left, right].map(|word| {
        let text = text_of(word).unwrap_or_default().as_bytes();
        if set_of(word).words[WAYS - 1].load(Relaxed) == FREE && noted_key(word).is_none() {
            note(word, text);
        }
        text
    });
    left.cmp(right)
}

#[cold]
fn note(word: usize, text: &[u8]) {
    let (prefix, rest) = text.split_at(text.len().min(PREFIX_BYTES));
    // Atoms with any other prefix can differ within it, so their keys all tie.
    let rest = if prefix.iter().all(|byte| *byte < 0x7F) { rest } else { &[] };
    let key = u64::from_be_bytes(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
    let set = set_of(word);
    let claim = |slot: &AtomicUsize| slot.compare_exchange(FREE, BEING_WRITTEN, Relaxed, Relaxed);
    if let Some(way) = set.words.iter().position(|slot| claim(slot).is_ok()) {
        set.keys[way].store(key, Relaxed);
        set.words[way].store(word, Release);
    }
}

#[test]
fn atoms_are_ordered_as_their_texts_before_and_after_they_are_noted() {
    let starts = ["", "ab", "ab\0", "abc", "ab\x7F", "abé", "abü", "abc12345678"];
    let ends = ["", "\0", "a", "z", "é", "1234567", "12345678", "123456789"];
    let step = if cfg!(miri) { 7 } else { 1 };
    let texts = starts.iter().flat_map(|start| ends.map(|end| format!("{start}{end}")));
    let atoms: Vec<_> =
        texts.step_by(step).map(|text| (crate::Term::intern(&text).unwrap(), text)).collect();
    for (left, right) in atoms.iter().flat_map(|one| atoms.iter().map(move |it| (one, it))) {
        assert_eq!(left.0.compare(right.0), left.1.cmp(&right.1), "{left:?} {right:?}");
    }
}
