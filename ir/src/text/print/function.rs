//! Writes a function of the SSA form. Values and blocks keep their numbers; constants and sites
//! stand where they are used.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{commas, joined, optional_list, quoted};
use crate::ssa::{
    Callee, Edge, Function, Hint, Instruction, Lambda, Operation, Representation, Site, SiteData,
    Terminator, Test, Value, ValueData,
};
use crate::text::keyword::Keyword;

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let first_site = self.blocks.values().find_map(|block| {
            let mut sites = block.all_instructions().filter_map(|instruction| instruction.site);
            sites.next().or(match block.terminator {
                Terminator::TailCall { site, .. } | Terminator::Raise { site, .. } => Some(site),
                _ => None,
            })
        });
        let outermost = first_site.and_then(|site| inlined_calls(self, site).last());
        Printer { function: self, file: outermost.map(|site| &*site.file) }.function(out)
    }
}

/// The site and then each call that it was inlined at.
fn inlined_calls(function: &Function, site: Site) -> impl Iterator<Item = &SiteData> + Clone {
    let caller = |data: &&SiteData| function.sites.get(data.caller?);
    std::iter::successors(function.sites.get(site), caller).take(function.sites.len())
}

#[derive(Clone, Copy)]
struct Printer<'f> {
    function: &'f Function,
    /// The file that sites need not name.
    file: Option<&'f str>,
}

impl<'f> Printer<'f> {
    fn function(self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "function {}", self.function.name)?;
        for (block, data) in &self.function.blocks {
            let parameters = data.parameters.iter().map(|&value| self.parameter(value));
            if block == Function::ENTRY {
                write!(out, "({})", commas(parameters))?;
                if let Some(lambda) = &self.function.lambda {
                    write!(out, " {lambda}")?;
                }
                if let Some(file) = self.file {
                    write!(out, " file {}", quoted(file))?;
                }
                writeln!(out, " {{\n{block}:")?;
            } else {
                writeln!(out, "{block}{}:", optional_list(parameters))?;
            }
            for instruction in &data.instructions {
                writeln!(out, "    {}", self.instruction(instruction))?;
            }
            writeln!(out, "    {}", self.terminator(&data.terminator))?;
        }
        writeln!(out, "}}")
    }

    fn parameter(self, value: Value) -> impl Display {
        from_fn(move |out| match self.function.values.get(value) {
            Some(ValueData::Variable(Representation::Float)) => write!(out, "{value}: float"),
            _ => value.fmt(out),
        })
    }

    fn value(self, value: Value) -> impl Display {
        from_fn(move |out| match self.function.values.get(value) {
            Some(ValueData::Constant(constant)) => constant.fmt(out),
            _ => value.fmt(out),
        })
    }

    fn values(self, values: &'f [Value]) -> impl Iterator<Item: Display> + Clone {
        values.iter().map(move |&value| self.value(value))
    }

    fn operands(self, values: &'f [Value]) -> impl Display {
        from_fn(move |out| write!(out, "({})", commas(self.values(values))))
    }

    fn edge(self, edge: &'f Edge) -> impl Display {
        let arguments = optional_list(self.values(&edge.arguments));
        from_fn(move |out| write!(out, "{}{arguments}", edge.target))
    }

    fn site(self, site: Site) -> impl Display {
        let place = move |site: &'f SiteData| {
            from_fn(move |out| {
                if Some(&*site.file) != self.file {
                    write!(out, "{}:", quoted(&site.file))?;
                }
                write!(out, "{}", site.line)?;
                if site.function != self.function.name {
                    write!(out, " in {}", site.function)?;
                }
                Ok(())
            })
        };
        let places = joined(inlined_calls(self.function, site).map(place), " from ");
        from_fn(move |out| write!(out, " at {places}"))
    }

    fn instruction(self, instruction: &'f Instruction) -> impl Display {
        let Instruction { result, operation, operands, site } = instruction;
        from_fn(move |out| {
            write!(out, "{result} = {operation}{}", self.operands(operands))?;
            site.map_or(Ok(()), |site| self.site(site).fmt(out))
        })
    }

    fn terminator(self, terminator: &'f Terminator) -> impl Display {
        from_fn(move |out| match terminator {
            Terminator::Jump(edge) => write!(out, "jump {}", self.edge(edge)),
            Terminator::Branch { test, operands, then, otherwise } => {
                write!(out, "branch {test}{}", self.operands(operands))?;
                write!(out, " then {} else {}", self.edge(then), self.edge(otherwise))
            }
            Terminator::Switch { value, cases, default } => {
                writeln!(out, "switch {} {{", self.value(*value))?;
                for (constant, edge) in cases {
                    writeln!(out, "        {constant} => {},", self.edge(edge))?;
                }
                write!(out, "    }} else {}", self.edge(default))
            }
            Terminator::Attempt { instruction, next, failure, mode } => {
                let instruction = self.instruction(instruction);
                write!(out, "{instruction} then {next} {} {}", mode.keyword(), self.edge(failure))
            }
            Terminator::Return(value) => write!(out, "return {}", self.value(*value)),
            Terminator::TailCall { callee, operands, site } => {
                write!(out, "tail_{callee}{}{}", self.operands(operands), self.site(*site))
            }
            Terminator::Raise { raise, operands, site, handler } => {
                write!(
                    out,
                    "raise {}{}{}",
                    raise.name(),
                    self.operands(operands),
                    self.site(*site)
                )?;
                handler.as_ref().map_or(Ok(()), |edge| write!(out, " catch {}", self.edge(edge)))
            }
            Terminator::Unreachable => out.write_str("unreachable"),
        })
    }
}

impl Display for Lambda {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { captured, index, checksum, module_md5 } = self;
        let md5 = u128::from_be_bytes(*module_md5);
        write!(out, "captures {captured} index {index} checksum {checksum} md5 16#{md5:X}")
    }
}

impl Display for Operation {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::MakeTuple => out.write_str("tuple"),
            Self::MakeCons => out.write_str("cons"),
            Self::MakeFun(name) => write!(out, "make_fun {name}"),
            Self::Element(index) => write!(out, "element {index}"),
            Self::Head => out.write_str("head"),
            Self::Tail => out.write_str("tail"),
            Self::Captured(index) => write!(out, "captured {index}"),
            Self::UpdateTuple { arity, indices, in_place } => {
                let manner = if *in_place { " in_place" } else { "" };
                write!(out, "update_tuple{manner} {arity} [{}]", commas(indices))
            }
            Self::Assume(hint) => write!(out, "assume {hint}"),
            Self::ToFloat => out.write_str("to_float"),
            Self::BoxFloat => out.write_str("box_float"),
            Self::Float(operator) => out.write_str(operator.keyword()),
            Self::Native(name) => write!(out, "native {name}"),
            Self::NativeAttempt(name) => write!(out, "native_attempt {name}"),
            Self::Service(service) => write!(out, "service {}", service.name()),
            Self::CheckExport(name) => write!(out, "check_export {name}"),
            Self::Call(callee) => callee.fmt(out),
        }
    }
}

impl Display for Callee {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(name) => write!(out, "call {name}"),
            Self::Export(name) => write!(out, "call_export {name}"),
            Self::Fun => out.write_str("call_fun"),
            Self::Dynamic => out.write_str("call_dynamic"),
        }
    }
}

impl Display for Hint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]", commas(self.types.iter().map(|test| test.keyword())))?;
        for (word, bound) in [("minimum", self.minimum), ("maximum", self.maximum)] {
            bound.map_or(Ok(()), |bound| write!(out, " {word} {bound}"))?;
        }
        Ok(())
    }
}

impl Display for Test {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Is(test) => out.write_str(test.keyword()),
            Self::TupleOf(arity) => write!(out, "is_tuple_of {arity}"),
            Self::FunOf(arity) => write!(out, "is_function_of {arity}"),
            Self::Less => out.write_str("less"),
            Self::Equal => out.write_str("equal"),
            Self::Identical => out.write_str("identical"),
            Self::FloatLess => out.write_str("float_less"),
        }
    }
}
