//! Where each value is, at one point of a function's lowered code.

use std::collections::BTreeMap;

use crate::frame::Operand;
use crate::ssa::Value;

#[derive(Clone)]
pub(super) struct State {
    pub locations: BTreeMap<Value, Location>,
    /// The top of the stack without this function's frame.
    pub stack: Stack,
    /// Whether the stack has been checked for room for this function's frame. Until then no slot is
    /// in use.
    pub stack_checked: bool,
    pub poll_state: PollState,
}

/// Where a value is: in an operand, in its frame slot, or both.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub operand: Option<Operand>,
    pub in_slot: bool,
}

/// An address on the stack, as `base + offset`. The addition is deferred, so that popping a frame
/// and pushing it again for the next call costs no arithmetic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stack {
    pub base: Operand,
    pub offset: i32,
}

/// Whether a return must poll for a collection. Function entries do, so only a chain of returns
/// that allocate could fill the heap without reaching a safe point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PollState {
    /// No call has returned since the entry.
    AfterEntry,
    AfterReturn,
    AllocatedAfterReturn,
}

impl State {
    /// With no value anywhere, and nothing known about the stack.
    pub fn new(stack_top: Operand) -> Self {
        let stack = Stack { base: stack_top, offset: 0 };
        Self {
            locations: BTreeMap::new(),
            stack,
            stack_checked: false,
            poll_state: PollState::AfterEntry,
        }
    }

    /// After a call whose frame, of `frame_bytes`, is at `frame` and holds the given values.
    pub fn resumed(frame: Operand, frame_bytes: i32, saved: &[Value]) -> Self {
        let location = Location { operand: None, in_slot: true };
        Self {
            locations: saved.iter().map(|&value| (value, location)).collect(),
            stack: Stack { base: frame, offset: frame_bytes },
            stack_checked: true,
            poll_state: PollState::AfterReturn,
        }
    }

    pub fn define(&mut self, value: Value, operand: Operand) {
        self.locations.insert(value, Location { operand: Some(operand), in_slot: false });
    }

    pub fn note_allocation(&mut self) {
        if self.poll_state == PollState::AfterReturn {
            self.poll_state = PollState::AllocatedAfterReturn;
        }
    }
}
