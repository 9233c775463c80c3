//! Where each value is, at one point of a function's lowered code.

use std::collections::BTreeMap;

use crate::frame::Operand;
use crate::ssa::Value;

#[derive(Clone)]
pub(super) struct State {
    pub places: BTreeMap<Value, Place>,
    /// The top of the stack without this function's frame.
    pub stack: Stack,
    /// The stack is known to have room for this function's frame. Until then no slot is in use.
    pub has_room: bool,
    pub debt: Debt,
}

/// At least one of the two holds.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub operand: Option<Operand>,
    pub in_slot: bool,
}

/// An address on the stack, with an offset that has not been added yet. A function that calls
/// again after a return then never adds what it would take off again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stack {
    pub base: Operand,
    pub offset: i32,
}

/// Whether a return must be a safe point. Entries are, so only a chain of returns could fill the
/// heap with nothing to collect it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Debt {
    /// No call has returned since the entry.
    AfterEntry,
    AfterReturn,
    AllocatedAfterReturn,
}

impl State {
    /// With no value anywhere, and nothing known about the stack.
    pub fn new(stack_top: Operand) -> Self {
        let stack = Stack { base: stack_top, offset: 0 };
        Self { places: BTreeMap::new(), stack, has_room: false, debt: Debt::AfterEntry }
    }

    /// After a call whose frame, of `frame_bytes`, is at `frame` and holds the given values.
    pub fn resumed(frame: Operand, frame_bytes: i32, saved: &[Value]) -> Self {
        let place = Place { operand: None, in_slot: true };
        Self {
            places: saved.iter().map(|&value| (value, place)).collect(),
            stack: Stack { base: frame, offset: frame_bytes },
            has_room: true,
            debt: Debt::AfterReturn,
        }
    }

    pub fn define(&mut self, value: Value, operand: Operand) {
        self.places.insert(value, Place { operand: Some(operand), in_slot: false });
    }

    pub fn note_allocation(&mut self) {
        if self.debt == Debt::AfterReturn {
            self.debt = Debt::AllocatedAfterReturn;
        }
    }
}
