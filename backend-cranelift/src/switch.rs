//! Translates a switch to a binary search that ends in jump tables and short linear searches.
//!
//! Cranelift's [`Switch`] emits the jump tables. The searches are written here because those of
//! `Switch` run more instructions:
//!
//! - It makes a table of as few as two consecutive cases, where comparing is cheaper. That slows
//!   the switch on the resume index, which starts every body.
//! - It ends a table at each gap between cases, so it searches where one table would do.
//! - It tests the last case even when the default is unreachable.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use cranelift_frontend::Switch;
use joist_ir::frame::{Block, Body, Operand, Terminator};

use crate::body::{Translator, block};

/// Up to this many cases are tested one after another.
const MAX_LINEAR_CASES: usize = 3;
const MIN_TABLE_CASES: usize = 6;
const MAX_TABLE_ENTRIES_PER_CASE: u64 = 5;

/// A value to match, and the block to go to for it.
type Case = (u64, Block);

/// The parts of a switch that stay the same while the binary search divides its cases.
#[derive(Clone, Copy)]
struct Dispatch {
    value: ir::Value,
    default: ir::Block,
    /// The default is unreachable, so the value is one of the cases.
    exhaustive: bool,
    cold: bool,
}

impl Translator<'_, '_> {
    pub fn switch(
        &mut self,
        body: &Body,
        source: Block,
        value: Operand,
        cases: &[Case],
        default: Block,
    ) {
        let fallback = &body.blocks[default];
        let dispatch = Dispatch {
            value: self.operand(value),
            default: block(default),
            exhaustive: fallback.terminator == Terminator::Unreachable
                && fallback.instructions.is_empty(),
            cold: body.blocks[source].cold,
        };
        self.binary_search(dispatch, cases);
    }

    /// Halves the cases until they are few or dense.
    fn binary_search(&mut self, dispatch: Dispatch, cases: &[Case]) {
        if cases.len() <= MAX_LINEAR_CASES {
            return self.linear_search(dispatch, cases);
        }
        if let Some(table) = JumpTable::if_dense(cases) {
            return self.jump_table(dispatch, table, cases);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let blocks = [self.create_block(dispatch.cold), self.create_block(dispatch.cold)];
        let is_upper = self.compare(IntCC::UnsignedGreaterThanOrEqual, dispatch.value, upper[0].0);
        self.branch(is_upper, blocks[1], blocks[0]);
        for (half, cases) in blocks.into_iter().zip([lower, upper]) {
            self.builder.switch_to_block(half);
            self.binary_search(dispatch, cases);
        }
    }

    fn linear_search(&mut self, dispatch: Dispatch, cases: &[Case]) {
        let (cases, default) = match cases.split_last() {
            Some((last, others)) if dispatch.exhaustive => (others, block(last.1)),
            _ => (cases, dispatch.default),
        };
        let Some((last, others)) = cases.split_last() else {
            self.builder.ins().jump(default, &[]);
            return;
        };
        for &(word, target) in others {
            let rest = self.create_block(dispatch.cold);
            let equal = self.compare(IntCC::Equal, dispatch.value, word);
            self.branch(equal, block(target), rest);
            self.builder.switch_to_block(rest);
        }
        let differs = self.compare(IntCC::NotEqual, dispatch.value, last.0);
        self.branch(differs, default, block(last.1));
    }

    /// Gives `Switch` a 32-bit index and entries that run from 0 without a gap, for which it emits
    /// one `br_table` and no checks of its own.
    fn jump_table(&mut self, dispatch: Dispatch, table: JumpTable, cases: &[Case]) {
        let mut index = dispatch.value;
        if table.first != 0 {
            index = self.builder.ins().iadd_imm_s(index, (table.first as i64).wrapping_neg());
        }
        // A value between two entries has low bits set. Rotating them to the top, where a shift
        // would drop them, makes it fail the bounds check.
        if table.shift != 0 {
            index = self.builder.ins().rotr_imm_u(index, i64::from(table.shift));
        }
        // `br_table` has a bounds check too, but sees only the low 32 bits.
        if !dispatch.exhaustive {
            let in_bounds = self.create_block(dispatch.cold);
            let is_outside = self.compare(IntCC::UnsignedGreaterThan, index, table.last_index);
            self.branch(is_outside, dispatch.default, in_bounds);
            self.builder.switch_to_block(in_bounds);
        }
        let index = self.builder.ins().ireduce(types::I32, index);
        let mut targets = vec![dispatch.default; table.last_index as usize + 1];
        for &(word, target) in cases {
            targets[((word - table.first) >> table.shift) as usize] = block(target);
        }
        let mut switch = Switch::new();
        (0..).zip(targets).for_each(|(entry, target)| switch.set_entry(entry, target));
        switch.emit(&mut self.builder, index, dispatch.default);
    }

    fn compare(&mut self, code: IntCC, value: ir::Value, word: u64) -> ir::Value {
        let word = self.word(word as i64);
        self.builder.ins().icmp(code, value, word)
    }
}

/// A jump table whose entry `n` is for the value `first + (n << shift)`. The shift lets tagged
/// integers and headers count as dense.
#[derive(Clone, Copy)]
struct JumpTable {
    first: u64,
    shift: u32,
    last_index: u64,
}

impl JumpTable {
    fn if_dense(cases: &[Case]) -> Option<Self> {
        if cases.len() < MIN_TABLE_CASES {
            return None;
        }
        let first = cases.first()?.0;
        let shift = cases.iter().fold(0, |bits, case| bits | (case.0 - first)).trailing_zeros();
        let last_index = (cases.last()?.0 - first) >> shift;
        let dense = last_index < cases.len() as u64 * MAX_TABLE_ENTRIES_PER_CASE;
        dense.then_some(Self { first, shift, last_index })
    }
}
