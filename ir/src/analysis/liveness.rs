//! Liveness analysis: which variables are live at the start of each block and across each call.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::ControlFlowGraph;
use crate::ssa::{Block, Function, Instruction, Operation, Terminator, Value};

pub struct Liveness {
    /// Sorted, and without the block's own parameters.
    pub at_start: SecondaryMap<Block, Vec<Value>>,
    /// For each call, keyed by its result: the other variables that are live after it or in its
    /// handler.
    pub across_call: SecondaryMap<Value, Vec<Value>>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &ControlFlowGraph) -> Self {
        Self::within(function, cfg, usize::MAX).expect("there is no limit")
    }

    /// `None` if its sets, counted each time that they are built, pass this many values in all.
    pub fn within(function: &Function, cfg: &ControlFlowGraph, mut most: usize) -> Option<Self> {
        let mut liveness = Self { at_start: SecondaryMap::new(), across_call: SecondaryMap::new() };
        let has_loops = cfg.order.iter().any(|&block| cfg.is_loop_header(block));
        loop {
            let mut changed = false;
            for &block in cfg.order.iter().rev() {
                let live = liveness.scan(function, block, &mut most)?;
                changed |= live != liveness.at_start[block];
                liveness.at_start[block] = live;
            }
            if !(changed && has_loops) {
                return Some(liveness);
            }
        }
    }

    fn scan(&mut self, function: &Function, block: Block, most: &mut usize) -> Option<Vec<Value>> {
        let data = &function.blocks[block];
        let mut live = BTreeSet::new();
        for successor in data.terminator.successors() {
            *most = most.checked_sub(self.at_start[successor].len())?;
            live.extend(&self.at_start[successor]);
        }
        for edge in data.terminator.edges() {
            live.extend(variables(function, &edge.arguments));
        }
        match &data.terminator {
            Terminator::Attempt { instruction, .. } => {
                self.step(function, instruction, &mut live, most)?
            }
            terminator => live.extend(variables(function, terminator.operands())),
        }
        for instruction in data.instructions.iter().rev() {
            self.step(function, instruction, &mut live, most)?;
        }
        for parameter in &data.parameters {
            live.remove(parameter);
        }
        Some(live.into_iter().collect())
    }

    fn step(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        live: &mut BTreeSet<Value>,
        most: &mut usize,
    ) -> Option<()> {
        live.remove(&instruction.result);
        match instruction.operation {
            // An `assume` generates no code, so it keeps nothing alive.
            Operation::Assume(_) => return Some(()),
            Operation::Call(_) => {
                *most = most.checked_sub(live.len())?;
                self.across_call[instruction.result] = live.iter().copied().collect();
            }
            _ => {}
        }
        live.extend(variables(function, &instruction.operands));
        Some(())
    }
}

fn variables(function: &Function, values: &[Value]) -> impl Iterator<Item = Value> {
    values.iter().copied().filter(|&value| function.constant(value).is_none())
}
