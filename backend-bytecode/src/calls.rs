//! Calls and tail calls: saving what outlives them, passing arguments, and the continuation.

use joist_ir::bytecode::Import;
use joist_ir::ssa::{self, Callee, Raise, Site, Value};

use crate::control::Attempt;
use crate::emitter::Emitter;
use crate::instruction::{Frame, Instruction, Register, Source};
use crate::places::{Places, sequence};

impl<'f> Emitter<'f, '_> {
    pub fn tail_call(&mut self, callee: &Callee, operands: &[Value], site: Site) {
        let (moves, count) = (self.argument_moves(operands), operands.len() as u32);
        if self.settings.trace {
            let entry = self.own_entry();
            self.push(Instruction::TraceTailCall { entry });
        }
        let instruction = match self.callee_entry(callee) {
            Some(entry) => Instruction::TailCall { entry, moves },
            None => match (callee, self.site(site, Raise::Recorded)) {
                (Callee::Fun, site) => Instruction::TailCallFun { arity: count - 1, site, moves },
                (_, site) => Instruction::TailCallDynamic { arity: count - 2, site, moves },
            },
        };
        self.push(instruction);
    }

    pub fn call(&mut self, call: &ssa::Instruction, callee: &Callee, attempt: Attempt<'f>) {
        // A save may take the slot of an argument, so those are reloaded first.
        let (moves, count) = (self.argument_moves(&call.operands), call.operands.len() as u32);
        let saved = std::mem::take(&mut self.liveness.across_call[call.result]);
        self.save(&saved);

        self.places = Places::resumed(&saved);
        let terms = saved.iter().filter(|&&value| !self.is_float(value));
        let frame = Frame {
            resume: self.resume,
            live: terms.map(|&value| self.slots.of(value) as u32).collect(),
            site: self.site(call.site.expect("a call has a site"), Raise::Recorded),
            handler: attempt.map(|(handler, _)| self.branch_to(handler)),
        };
        self.resume += 1 + u32::from(attempt.is_some());
        let instruction = match (self.callee_entry(callee), callee) {
            (Some(entry), _) => Instruction::Call { entry, moves, frame },
            (_, Callee::Fun) => Instruction::CallFun { arity: count - 1, moves, frame },
            _ => Instruction::CallDynamic { arity: count - 2, moves, frame },
        };
        self.push(instruction);
        self.places.define(call.result, 0);
    }

    fn callee_entry(&mut self, callee: &Callee) -> Option<u32> {
        let import = match self.function.remote_callee(callee) {
            Some(name) => Import::Remote(name.clone()),
            None => Import::Local(callee.name()?.clone()),
        };
        Some(self.imports.index(import))
    }

    fn argument_moves(&mut self, operands: &[Value]) -> Vec<(Register, Source)> {
        let moves = (0..).zip(self.sources(operands)).collect();
        sequence(moves, self.registers)
    }

    fn save(&mut self, values: &[Value]) {
        let (mut saves, mut floats) = (Vec::new(), Vec::new());
        for place in values.iter().map(|&value| self.places.of(value)) {
            match place.register.filter(|_| !place.in_slot) {
                Some(from) if self.is_float(place.value) => {
                    floats.push(Instruction::SaveFloat { to: self.slot(place.value), from });
                }
                Some(from) => saves.push((self.slot(place.value), from)),
                None => {}
            }
        }
        if !(saves.is_empty() && floats.is_empty()) {
            self.push(Instruction::Save { words: self.slots.frame_words as u32, saves });
            floats.into_iter().for_each(|save| self.push(save));
        }
    }
}
