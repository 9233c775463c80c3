//! Reads and writes the process's context and the labels that it points to.

use joist_abi::code::Label;
use joist_abi::context::{Context, INLINE_REGISTERS};
use joist_abi::offset;

use super::builder::Builder;
use crate::frame::{Memory, Operand, Region, Width};

#[derive(Clone, Copy)]
pub(super) enum Field {
    ResumeAt,
    StackTop,
    StackLimit,
    HeapTop,
    HeapLimit,
    FreshStart,
    Budget,
    Spill,
}

fn process_word(base: Operand, offset: i32) -> Memory {
    Memory { base, offset, width: Width::Word, region: Region::Process }
}

impl Builder {
    fn field(&self, field: Field) -> Memory {
        let offset = match field {
            Field::ResumeAt => offset!(self.word, Context, resume_at),
            Field::StackTop => offset!(self.word, Context, stack_top),
            Field::StackLimit => offset!(self.word, Context, stack_limit),
            Field::HeapTop => offset!(self.word, Context, heap_top),
            Field::HeapLimit => offset!(self.word, Context, heap_limit),
            Field::FreshStart => offset!(self.word, Context, fresh_start),
            Field::Budget => offset!(self.word, Context, budget),
            Field::Spill => offset!(self.word, Context, spill),
        };
        process_word(self.process, offset as i32)
    }

    pub fn get(&mut self, field: Field) -> Operand {
        self.load(self.field(field))
    }

    pub fn set(&mut self, field: Field, value: Operand) {
        self.store(self.field(field), value);
    }

    /// Where the registers of the given numbers are.
    fn registers(&mut self, numbers: std::ops::Range<usize>) -> Vec<Memory> {
        let spill = (numbers.end > INLINE_REGISTERS).then(|| self.get(Field::Spill));
        let inline = offset!(self.word, Context, x) as i32;
        let place = |number| match spill {
            Some(spill) if number >= INLINE_REGISTERS => process_word(spill, self.words(number)),
            _ => process_word(self.process, inline + self.words(number)),
        };
        numbers.map(place).collect()
    }

    pub fn get_registers(&mut self, numbers: std::ops::Range<usize>) -> Vec<Operand> {
        self.registers(numbers).into_iter().map(|memory| self.load(memory)).collect()
    }

    /// Puts the values in the registers from `first` on.
    pub fn set_registers(&mut self, first: usize, values: &[Operand]) {
        for (memory, &value) in self.registers(first..first + values.len()).into_iter().zip(values)
        {
            self.store(memory, value);
        }
    }

    /// Lays the values out in the spill area, and returns its address.
    pub fn spill(&mut self, values: &[Operand]) -> Operand {
        let area = self.get(Field::Spill);
        for (index, &value) in values.iter().enumerate() {
            self.store(process_word(area, self.words(index)), value);
        }
        area
    }

    fn label_field(&mut self, label: Operand, offset: usize, width: Width) -> Operand {
        self.load(Memory { base: label, offset: offset as i32, width, region: Region::Static })
    }

    pub fn label_code(&mut self, label: Operand) -> Operand {
        self.label_field(label, offset!(self.word, Label, code), Width::Word)
    }

    pub fn label_resume(&mut self, label: Operand) -> Operand {
        self.label_field(label, offset!(self.word, Label, resume), Width::Bits16)
    }

    pub fn label_arity(&mut self, label: Operand) -> Operand {
        self.label_field(label, offset!(self.word, Label, arity_or_handler), Width::Bits16)
    }
}
