//! Translates terminators.
//!
//! Cranelift lays blocks out in its own reverse postorder, in which the second target of a branch
//! comes first. So each branch is turned to have there the block that should follow it.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, JumpTableData, TrapCode, types};
use joist_ir::frame::{Block, Body, Terminator};

use crate::body::{Translator, block};

/// Up to this many cases are tested one after another.
const LONGEST_CHAIN: usize = 3;
const FEWEST_TABLE_CASES: usize = 6;
const MOST_TABLE_PLACES_FOR_A_CASE: u64 = 5;

/// What stays the same while a switch is divided.
#[derive(Clone, Copy)]
struct Switch {
    value: ir::Value,
    default: ir::Block,
    /// The default is unreachable, so the value is one of the cases.
    exhaustive: bool,
    cold: bool,
}

impl Translator<'_, '_> {
    pub fn terminator(&mut self, body: &Body, source: Block) {
        match body.blocks[source].terminator {
            Terminator::Jump { target, ref arguments } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|&it| BlockArg::Value(self.operand(it))).collect();
                self.cursor.ins().jump(block(target), &arguments);
            }
            Terminator::Branch { condition, then, otherwise } => {
                let distance = |target| (body.blocks[target].cold, target <= source, target);
                let taken_if = distance(then) > distance(otherwise);
                let (taken, next) = if taken_if { (then, otherwise) } else { (otherwise, then) };
                let is_taken = self.condition(condition, taken_if);
                self.branch(is_taken, block(taken), block(next));
            }
            Terminator::Checked { result, operator, left, right, next, overflow } => {
                let (value, overflowed) = self.checked(operator, left, right);
                self.define(result, value);
                self.branch(overflowed, block(overflow), block(next));
            }
            Terminator::Switch { value, ref cases, default } => {
                let fallback = &body.blocks[default];
                let switch = Switch {
                    value: self.operand(value),
                    default: block(default),
                    exhaustive: fallback.terminator == Terminator::Unreachable
                        && fallback.instructions.is_empty(),
                    cold: body.blocks[source].cold,
                };
                self.switch(switch, cases);
            }
            Terminator::Transfer(code) => {
                let code = self.confined(code);
                self.cursor.ins().return_(&[code]);
            }
            Terminator::Suspend => {
                let null = self.word(0);
                self.cursor.ins().return_(&[null]);
            }
            Terminator::Unreachable => _ = self.cursor.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    fn branch(&mut self, is_taken: ir::Value, taken: ir::Block, next: ir::Block) {
        self.cursor.ins().brif(is_taken, taken, &[], next, &[]);
    }

    /// A binary search, down to a few cases or to a dense run of them.
    fn switch(&mut self, switch: Switch, cases: &[(u64, Block)]) {
        if cases.len() <= LONGEST_CHAIN {
            return self.chain(switch, cases);
        }
        if let Some(table) = Table::of(cases) {
            return self.table(switch, table, cases);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let blocks = [self.add_block(switch.cold), self.add_block(switch.cold)];
        let is_upper = self.compare(IntCC::UnsignedGreaterThanOrEqual, switch.value, upper[0].0);
        self.branch(is_upper, blocks[1], blocks[0]);
        for (half, cases) in blocks.into_iter().zip([lower, upper]) {
            self.cursor.goto_bottom(half);
            self.switch(switch, cases);
        }
    }

    fn compare(&mut self, code: IntCC, value: ir::Value, word: u64) -> ir::Value {
        let word = self.word(word as i64);
        self.cursor.ins().icmp(code, value, word)
    }

    fn chain(&mut self, switch: Switch, cases: &[(u64, Block)]) {
        let (cases, default) = match cases.split_last() {
            Some((last, others)) if switch.exhaustive => (others, block(last.1)),
            _ => (cases, switch.default),
        };
        let Some((last, others)) = cases.split_last() else {
            self.cursor.ins().jump(default, &[]);
            return;
        };
        for &(word, target) in others {
            let rest = self.add_block(switch.cold);
            let equal = self.compare(IntCC::Equal, switch.value, word);
            self.branch(equal, block(target), rest);
            self.cursor.goto_bottom(rest);
        }
        let differs = self.compare(IntCC::NotEqual, switch.value, last.0);
        self.branch(differs, default, block(last.1));
    }

    fn table(&mut self, switch: Switch, table: Table, cases: &[(u64, Block)]) {
        let mut place = switch.value;
        if table.first != 0 {
            place = self.cursor.ins().iadd_imm_s(place, (table.first as i64).wrapping_neg());
        }
        // Rotating puts a word that lies between two places far outside the table.
        if table.shift != 0 {
            place = self.cursor.ins().rotr_imm_u(place, i64::from(table.shift));
        }
        // Cranelift checks the bounds too, but only of the lower half.
        if !switch.exhaustive {
            let inside = self.add_block(switch.cold);
            let outside = self.compare(IntCC::UnsignedGreaterThan, place, table.last_place);
            self.branch(outside, switch.default, inside);
            self.cursor.goto_bottom(inside);
        }
        let place = self.cursor.ins().ireduce(types::I32, place);
        let graph = &mut self.cursor.func.dfg;
        let default = graph.block_call(switch.default, &[]);
        let mut targets = vec![default; table.last_place as usize + 1];
        for &(word, target) in cases {
            let place = (word - table.first) >> table.shift;
            targets[place as usize] = graph.block_call(block(target), &[]);
        }
        let targets = self.cursor.func.create_jump_table(JumpTableData::new(default, &targets));
        self.cursor.ins().br_table(place, targets);
    }
}

/// A jump table whose place `n` is for the word `first + (n << shift)`. The shift lets tagged
/// integers and headers count as dense.
#[derive(Clone, Copy)]
struct Table {
    first: u64,
    shift: u32,
    last_place: u64,
}

impl Table {
    fn of(cases: &[(u64, Block)]) -> Option<Self> {
        if cases.len() < FEWEST_TABLE_CASES {
            return None;
        }
        let first = cases.first()?.0;
        let shift = cases.iter().fold(0, |bits, case| bits | (case.0 - first)).trailing_zeros();
        let last_place = (cases.last()?.0 - first) >> shift;
        let dense = last_place < cases.len() as u64 * MOST_TABLE_PLACES_FOR_A_CASE;
        dense.then_some(Self { first, shift, last_place })
    }
}
