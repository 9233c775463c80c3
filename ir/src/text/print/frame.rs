//! Writes a module of the frame form.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{commas, optional_list, quoted};
use crate::frame::{
    Body, Condition, Data, Instruction, Memory, Module, Operand, Symbol, SymbolKind, Terminator,
    Type, Value,
};
use crate::text::VERSION;
use crate::text::keyword::Keyword;

const WORDS_IN_A_LINE: usize = 4;

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "jir {VERSION} frames {}\n", self.word.bits())?;
        for (symbol, data) in &self.symbols {
            write!(out, "{} ", data.linkage.keyword())?;
            match data.kind {
                SymbolKind::Code => out.write_str("code")?,
                SymbolKind::Function(words) => write!(out, "function {words}")?,
                SymbolKind::Data => out.write_str("data")?,
            }
            writeln!(out, " {}", Printer(self).symbol(symbol))?;
        }
        self.bodies.iter().try_for_each(|body| Printer(self).body(out, body))?;
        self.data.iter().try_for_each(|data| Printer(self).data(out, data))
    }
}

#[derive(Clone, Copy)]
struct Printer<'m>(&'m Module);

/// Large words are mostly atoms, headers and masks, which hexadecimal shows best.
fn word(value: i64) -> impl Display {
    from_fn(move |out| match value {
        -0xFFFF..=0xFFFF => write!(out, "{value}"),
        _ => write!(out, "16#{value:X}"),
    })
}

fn displacement(bytes: i32) -> impl Display {
    from_fn(move |out| match bytes {
        0 => Ok(()),
        _ => write!(out, "{bytes:+}"),
    })
}

impl<'m> Printer<'m> {
    fn symbol(self, symbol: Symbol) -> impl Display {
        from_fn(move |out| match self.0.symbols.get(symbol) {
            Some(data) => write!(out, "@{}", quoted(&data.name)),
            None => symbol.fmt(out),
        })
    }

    fn operand(self, operand: Operand) -> impl Display {
        from_fn(move |out| match operand {
            Operand::Value(value) => value.fmt(out),
            Operand::Word(value) => word(value).fmt(out),
            Operand::Float(value) if value.get().is_finite() => value.fmt(out),
            Operand::Float(value) => write!(out, "float_bits 16#{:X}", value.get().to_bits()),
            Operand::Address(symbol, bytes) => {
                write!(out, "{}{}", self.symbol(symbol), displacement(bytes))
            }
        })
    }

    fn operands(self, operands: &'m [Operand]) -> impl Iterator<Item: Display> + Clone {
        operands.iter().map(move |&operand| self.operand(operand))
    }

    fn binary(self, word: &'static str, left: Operand, right: Operand) -> impl Display {
        from_fn(move |out| write!(out, "{word}({}, {})", self.operand(left), self.operand(right)))
    }

    fn condition(self, condition: Condition) -> impl Display {
        self.binary(condition.comparison.keyword(), condition.left, condition.right)
    }

    fn memory(self, memory: Memory) -> impl Display {
        from_fn(move |out| {
            write!(out, "{} {}", memory.width.keyword(), memory.region.keyword())?;
            write!(out, "[{}, {}]", self.operand(memory.base), memory.offset)
        })
    }

    fn body(self, out: &mut Formatter<'_>, body: &'m Body) -> fmt::Result {
        let parameter = |&value: &Value| {
            let float = body.values.get(value) == Some(&Type::Float);
            from_fn(move |out| write!(out, "{value}{}", if float { ": float" } else { "" }))
        };
        writeln!(out, "\nbody {} {{", self.symbol(body.symbol))?;
        for (block, data) in &body.blocks {
            write!(out, "{block}{}", optional_list(data.parameters.iter().map(parameter)))?;
            if data.cold {
                out.write_str(" cold")?;
            }
            if let Some(percent) = data.then_percent {
                write!(out, " odds {percent}")?;
            }
            if let Some(function) = &data.function {
                write!(out, " in {}", quoted(function))?;
            }
            if let Some(line) = &data.line {
                write!(out, " at {}:{}", quoted(&line.file), line.line)?;
            }
            writeln!(out, ":")?;
            for instruction in &data.instructions {
                writeln!(out, "    {}", self.instruction(instruction))?;
            }
            writeln!(out, "    {}", self.terminator(&data.terminator))?;
        }
        writeln!(out, "}}")
    }

    fn instruction(self, instruction: &'m Instruction) -> impl Display {
        from_fn(move |out| match *instruction {
            Instruction::Unary { result, operator, operand } => {
                write!(out, "{result} = {}({})", operator.keyword(), self.operand(operand))
            }
            Instruction::Binary { result, operator, left, right } => {
                write!(out, "{result} = {}", self.binary(operator.keyword(), left, right))
            }
            Instruction::Select { result, condition, then, otherwise } => {
                write!(out, "{result} = select {}", self.condition(condition))?;
                write!(out, " then {} else {}", self.operand(then), self.operand(otherwise))
            }
            Instruction::Load { result, memory } => {
                write!(out, "{result} = load {}", self.memory(memory))
            }
            Instruction::Store { value, memory } => {
                write!(out, "store {} = {}", self.memory(memory), self.operand(value))
            }
            Instruction::CopyPair { to, from } => {
                write!(out, "copy_pair {} = {}", self.memory(to), self.memory(from))
            }
            Instruction::Call { result, function, ref arguments } => {
                let arguments = commas(self.operands(arguments));
                write!(out, "{result} = call {}({arguments})", self.symbol(function))
            }
        })
    }

    fn terminator(self, terminator: &'m Terminator) -> impl Display {
        from_fn(move |out| match *terminator {
            Terminator::Jump { target, ref arguments } => {
                write!(out, "jump {target}{}", optional_list(self.operands(arguments)))
            }
            Terminator::Branch { condition, then, otherwise } => {
                write!(out, "branch {} then {then} else {otherwise}", self.condition(condition))
            }
            Terminator::Checked { result, operator, left, right, next, overflow } => {
                let operation = self.binary(operator.keyword(), left, right);
                write!(out, "{result} = {operation} then {next} else {overflow}")
            }
            Terminator::Switch { value, ref cases, default } => {
                writeln!(out, "switch {} {{", self.operand(value))?;
                for &(case, target) in cases {
                    writeln!(out, "        {} => {target},", word(case as i64))?;
                }
                write!(out, "    }} else {default}")
            }
            Terminator::Transfer(code) => write!(out, "transfer {}", self.operand(code)),
            Terminator::Suspend => out.write_str("suspend"),
            Terminator::Unreachable => out.write_str("unreachable"),
        })
    }

    fn data(self, out: &mut Formatter<'_>, data: &Data) -> fmt::Result {
        let access = if data.writable { " writable" } else { "" };
        write!(out, "\ndata {}{access} {{", self.symbol(data.symbol))?;
        let size = self.0.word.bytes();
        let mut addresses = data.addresses.iter().peekable();
        for (index, bytes) in data.bytes.chunks(size).enumerate() {
            out.write_str(if index % WORDS_IN_A_LINE == 0 { "\n    " } else { " " })?;
            if let Some(address) = addresses.next_if(|next| next.offset as usize == index * size) {
                write!(out, "{},", self.operand(Operand::Address(address.symbol, address.addend)))?;
            } else if bytes.len() == size {
                let value = bytes.iter().rfold(0, |value, &byte| value << 8 | i64::from(byte));
                write!(out, "{},", word(value))?;
            } else {
                write!(out, "<<{}>>,", commas(bytes))?;
            }
        }
        writeln!(out, "\n}}")
    }
}
