//! Slot allocation: assigns a frame slot to each value that is live across a call.
//!
//! Needs liveness. Leaves each such value with one slot for the whole function, so it is stored
//! once however many calls it outlives. Two values may share a slot unless they are live across the
//! same call. A float may reuse a term's slot, since each continuation has its own map of the slots
//! that hold terms.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use joist_abi::WordSize;

use super::Liveness;
use crate::ssa::{Function, Representation, Value};

pub struct Slots {
    first_word: SecondaryMap<Value, usize>,
    /// The size of each of the function's frames, with its header.
    pub frame_words: usize,
}

impl Slots {
    pub fn assign(function: &Function, liveness: &Liveness, word: WordSize) -> Self {
        let mut calls_outlived = BTreeMap::<Value, Vec<Value>>::new();
        for (call, values) in liveness.across_call.iter() {
            values.iter().for_each(|&value| calls_outlived.entry(value).or_default().push(call));
        }

        let mut slots = Self { first_word: SecondaryMap::new(), frame_words: 1 };
        let mut taken = SecondaryMap::<Value, Vec<bool>>::new();
        for (value, calls) in calls_outlived {
            let size = match function.representation(value) {
                Representation::Term => 1,
                Representation::Float => size_of::<f64>() / word.bytes(),
            };
            let is_free = |slot| calls.iter().all(|&call| taken[call].get(slot) != Some(&true));
            let first = (0..).find(|&first| (first..first + size).all(is_free)).unwrap_or(0);
            for &call in &calls {
                let taken = &mut taken[call];
                taken.resize(taken.len().max(first + size), false);
                taken[first..first + size].fill(true);
            }
            slots.first_word[value] = first;
            slots.frame_words = slots.frame_words.max(1 + first + size);
        }
        slots
    }

    /// The number of a value's slot; slot 0 is the word above the header.
    pub fn of(&self, value: Value) -> usize {
        self.first_word[value]
    }
}
