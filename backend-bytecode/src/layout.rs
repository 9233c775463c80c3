//! Runs of instructions, and their final order.

use crate::instruction::{Instruction, Store, Target};
use crate::peephole::fuse;

/// Each run ends in an instruction that does not go on to the next.
pub struct Runs {
    runs: Vec<Vec<Instruction>>,
    /// The runs of the blocks, in order. The others come after them.
    in_line: Vec<Target>,
}

impl Runs {
    pub fn new() -> Self {
        Self { runs: vec![Vec::new()], in_line: vec![Target(0)] }
    }

    pub fn add(&mut self) -> Target {
        self.runs.push(Vec::new());
        Target(self.runs.len() as u32 - 1)
    }

    pub fn begin(&mut self, run: Target) {
        self.in_line.push(run);
    }

    pub fn current(&self) -> Target {
        self.in_line[self.in_line.len() - 1]
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.extend(self.current(), [instruction]);
    }

    pub fn extend(&mut self, run: Target, instructions: impl IntoIterator<Item = Instruction>) {
        self.runs[run.0 as usize].extend(instructions);
    }

    /// Joins the runs, drops needless jumps, fuses neighbours, and makes each target an index.
    pub fn lay_out(mut self) -> Vec<Instruction> {
        let mut uses = self.thread_jumps();
        let mut is_placed = vec![false; self.runs.len()];
        let all = self.in_line.iter().map(|run| run.0 as usize).chain(0..self.runs.len());
        let mut order: Vec<_> =
            all.filter(|&run| !std::mem::replace(&mut is_placed[run], true)).collect();
        order.retain(|&run| uses[run] > 0);

        let (mut code, mut starts, mut fusible) = (Vec::new(), vec![0; self.runs.len()], 0);
        for run in order {
            if code
                .pop_if(|last| matches!(last, Instruction::Jump { to } if to.0 as usize == run))
                .is_some()
            {
                uses[run] -= 1;
            }
            if uses[run] > 0 {
                (starts[run], fusible) = (code.len() as u32, code.len());
            }
            for instruction in std::mem::take(&mut self.runs[run]) {
                code.push(instruction);
                fuse(&mut code, fusible);
            }
        }
        code.for_each_target(&mut |target| target.0 = starts[target.0 as usize]);
        code
    }

    /// Leads every target past the runs that only jump, and counts the uses of each run.
    fn thread_jumps(&mut self) -> Vec<u32> {
        let mut ends: Vec<_> = (0..self.runs.len() as u32).map(Target).collect();
        // A jump leads to a later run, or else to a loop header, which is never empty.
        for (run, code) in self.runs.iter().enumerate().skip(1).rev() {
            if let [Instruction::Jump { to }] = code[..] {
                ends[run] = ends[to.0 as usize];
            }
        }
        let mut uses = vec![0; self.runs.len()];
        uses[0] = 1;
        let mut pending = vec![0];
        while let Some(run) = pending.pop() {
            self.runs[run].for_each_target(&mut |target| {
                *target = ends[target.0 as usize];
                uses[target.0 as usize] += 1;
                pending.extend((uses[target.0 as usize] == 1).then_some(target.0 as usize));
            });
        }
        uses
    }
}
