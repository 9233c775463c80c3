//! The bit syntax: matching and construction.

use joist_abi::bits::{ENSURED, LITTLE, SIGNED, Segment, SegmentKind};
use joist_ir::ssa::{Operation, Service, Value};
use joist_ir::{BitString, Constant};

use super::builder::{Builder, Result};
use crate::beam::Operand::{Integer, Label, List, Unsigned};
use crate::beam::{Opcode, Operand};

const BEAM_LITTLE: u32 = 0x02;
const BEAM_SIGNED: u32 = 0x04;
const BEAM_NATIVE: u32 = 0x10;

impl<'a> Builder<'a> {
    /// Flags come as bits or as a list of atoms. Every target is little-endian.
    fn flags(&self, operand: Operand) -> Result<i64> {
        let (little, signed) = match (operand, self.constant(operand)?) {
            (Unsigned(bits), _) => {
                (bits & (BEAM_LITTLE | BEAM_NATIVE) != 0, bits & BEAM_SIGNED != 0)
            }
            (_, Constant::List(flags, _)) => {
                let names = flags.iter().filter_map(Constant::as_atom);
                let has = |name| names.clone().any(|flag| flag.as_str() == name);
                (has("little") || has("native"), has("signed"))
            }
            _ => (false, false),
        };
        Ok((i64::from(little) * LITTLE) | (i64::from(signed) * SIGNED))
    }

    /// A matching service on the context and some terms, which fails to the label unless that is 0.
    fn step(
        &mut self,
        service: Service,
        context: Value,
        rest: &[Operand],
        fail: u32,
    ) -> Result<Value> {
        let mut inputs = vec![context];
        inputs.extend(self.terms(rest)?);
        self.try_service(service, inputs, fail)
    }

    fn string(&mut self, offset: u32, length: usize) -> Result<&'a [u8]> {
        self.variables.spend(length / size_of::<usize>())?;
        self.beam.string(offset, length)
    }

    fn match_literal(&mut self, context: Value, bits: BitString, fail: u32) -> Result {
        let literal = self.function.add_constant(Constant::Bits(bits));
        self.try_service(Service::MatchLiteral, vec![context, literal], fail).map(drop)
    }

    pub(super) fn match_step(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let mut simple = |service, context, rest: &[Operand], fail| {
            let context = self.plain_term(context)?;
            self.step(service, context, rest, fail)
        };
        let (target, result) = match (opcode, operands) {
            (Opcode::BsStartMatch3, &[Label(fail), source, _, target])
            | (Opcode::BsStartMatch4, &[Label(fail), _, source, target]) => {
                let source = self.term(source)?;
                (target, self.step(Service::MatchStart, source, &[], fail)?)
            }
            (Opcode::BsStartMatch4, &[mode, _, source, target]) => {
                let source = self.plain_term(source)?;
                match self.word(mode)? {
                    "resume" => (target, source),
                    _ => (target, self.step(Service::MatchStart, source, &[], 0)?),
                }
            }
            (Opcode::BsGetPosition, &[context, target, _]) => {
                (target, simple(Service::MatchPosition, context, &[], 0)?)
            }
            (Opcode::BsGetTail, &[context, target, _]) => {
                (target, simple(Service::MatchTail, context, &[], 0)?)
            }
            (Opcode::BsSetPosition, &[context, position]) => {
                return simple(Service::MatchSetPosition, context, &[position], 0).map(drop);
            }
            (Opcode::BsTestTail2, &[Label(fail), context, bits]) => {
                return simple(Service::MatchExactly, context, &[bits], fail).map(drop);
            }
            (Opcode::BsTestUnit, &[Label(fail), context, unit @ Unsigned(1..)]) => {
                return simple(Service::MatchAtLeast, context, &[Integer(0), unit], fail).map(drop);
            }
            (Opcode::BsMatchString, &[Label(fail), context, Unsigned(bits), Unsigned(offset)]) => {
                let bytes = self.string(offset, bits.div_ceil(8) as usize)?;
                let context = self.plain_term(context)?;
                return self.match_literal(context, BitString::new(bytes, bits as usize), fail);
            }
            (Opcode::BsMatch, &[Label(fail), context, List(commands)]) => {
                let context = self.plain_term(context)?;
                let mut commands = self.groups::<1>(commands)?.as_flattened();
                while let [name, arguments @ ..] = commands {
                    commands = self.match_command(*name, arguments, context, fail)?;
                }
                return Ok(());
            }
            _ => return Err(self.malformed(opcode)),
        };
        self.set(target, result)
    }

    /// Translates one command of a `bs_match`, and gives the operands after it. The compiler puts
    /// a check of the length before the commands that take fields.
    fn match_command<'o>(
        &mut self,
        name: Operand,
        operands: &'o [Operand],
        context: Value,
        fail: u32,
    ) -> Result<&'o [Operand]> {
        match (self.word(name)?, operands) {
            ("ensure_at_least", &[bits, unit @ Unsigned(1..), ref rest @ ..]) => {
                self.step(Service::MatchAtLeast, context, &[bits, unit], fail)?;
                Ok(rest)
            }
            ("ensure_exactly", &[bits, ref rest @ ..]) => {
                self.step(Service::MatchExactly, context, &[bits], fail)?;
                Ok(rest)
            }
            (kind @ ("integer" | "binary"), &[_, flags, size, unit, target, ref rest @ ..]) => {
                let service =
                    if kind == "integer" { Service::MatchInteger } else { Service::MatchBits };
                let flags = Integer(self.flags(flags)? | ENSURED);
                let field = self.step(service, context, &[size, unit, flags], 0)?;
                self.set(target, field)?;
                Ok(rest)
            }
            ("skip", &[bits, ref rest @ ..]) => {
                self.step(Service::MatchSkip, context, &[bits, Integer(1), Integer(ENSURED)], 0)?;
                Ok(rest)
            }
            ("get_tail", &[_, _, target, ref rest @ ..]) => {
                let tail = self.step(Service::MatchTail, context, &[], 0)?;
                self.set(target, tail)?;
                Ok(rest)
            }
            ("=:=", &[_, Unsigned(bits @ 0..=64), value, ref rest @ ..]) => {
                let value =
                    self.constant(value)?.as_big_integer().and_then(|it| u64::try_from(it).ok());
                let value = value.ok_or_else(|| self.malformed(Opcode::BsMatch))?;
                let bytes = value.unbounded_shl(64 - bits).to_be_bytes();
                self.match_literal(context, BitString::new(&bytes, bits as usize), fail)?;
                Ok(rest)
            }
            _ => Err(self.malformed(Opcode::BsMatch)),
        }
    }

    pub(super) fn match_field(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let &[Label(fail), context, ref rest @ ..] = operands else {
            return Err(self.malformed(opcode));
        };
        let context = self.plain_term(context)?;
        let service = match opcode {
            Opcode::BsGetInteger2 => Service::MatchInteger,
            Opcode::BsGetFloat2 => Service::MatchFloat,
            Opcode::BsGetBinary2 => Service::MatchBits,
            Opcode::BsSkipBits2 => Service::MatchSkip,
            Opcode::BsGetUtf8 | Opcode::BsSkipUtf8 => Service::MatchUtf8,
            Opcode::BsGetUtf16 | Opcode::BsSkipUtf16 => Service::MatchUtf16,
            _ => Service::MatchUtf32,
        };
        let (field, target) = match (service, rest) {
            (Service::MatchSkip, &[size, unit, flags]) => {
                (self.sized_field(service, context, [size, unit, flags], fail)?, None)
            }
            (_, &[_, size, unit, flags, target]) => {
                (self.sized_field(service, context, [size, unit, flags], fail)?, Some(target))
            }
            (Service::MatchUtf8, &[_, _, ref target @ ..]) => {
                (self.step(service, context, &[], fail)?, target.first().copied())
            }
            (_, &[_, flags, ref target @ ..]) => {
                let flags = Integer(self.flags(flags)?);
                (self.step(service, context, &[flags], fail)?, target.first().copied())
            }
            _ => return Err(self.malformed(opcode)),
        };
        target.map_or(Ok(()), |target| self.set(target, field))
    }

    fn sized_field(
        &mut self,
        service: Service,
        context: Value,
        [size, unit, flags]: [Operand; 3],
        fail: u32,
    ) -> Result<Value> {
        let Unsigned(0..=256) = unit else {
            return Err(self.damaged("has a field with a bad unit"));
        };
        if self.word(size)? != "all" || !matches!(service, Service::MatchBits | Service::MatchSkip)
        {
            let flags = Integer(self.flags(flags)?);
            return self.step(service, context, &[size, unit, flags], fail);
        }
        if let Unsigned(2..) = unit {
            self.step(Service::MatchAtLeast, context, &[Integer(0), unit], fail)?;
        }
        let tail = match service {
            Service::MatchBits => self.step(Service::MatchTail, context, &[], 0)?,
            _ => context,
        };
        self.step(Service::MatchSkipTail, context, &[], 0)?;
        Ok(tail)
    }

    pub(super) fn build_bits(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        match (opcode, operands) {
            (Opcode::BsInitWritable, _) => {
                let size = self.arguments(1)?;
                let bits = self.service(Service::WritableBits, size);
                self.set_x(0, bits)
            }
            (Opcode::BsCreateBin, &[Label(fail), _, _, _, target, List(list)]) => {
                let (mut segments, mut inputs) = (Vec::new(), Vec::new());
                for &operands in self.groups(list)? {
                    let (segment, value, size) = self.segment(operands)?;
                    segments.push(Constant::Integer(segment.encode()));
                    inputs.extend([value, size]);
                }
                inputs.insert(0, self.function.add_constant(Constant::tuple(segments)));
                let bits = self.fallible(Operation::Service(Service::BuildBits), inputs, fail)?;
                self.set(target, bits)
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    /// A segment of a construction, with its value and its size.
    fn segment(&mut self, operands: [Operand; 6]) -> Result<(Segment, Value, Value)> {
        let [kind, Unsigned(number), Unsigned(unit @ 0..=256), flags, source, size] = operands
        else {
            return Err(self.malformed(Opcode::BsCreateBin));
        };
        let name = self.word(kind)?;
        let kind = match name {
            "integer" => SegmentKind::Integer,
            "float" => SegmentKind::Float,
            "binary" if self.word(size)? != "all" => SegmentKind::Bits,
            "binary" | "string" => SegmentKind::AllBits,
            "append" => SegmentKind::Append,
            "private_append" => SegmentKind::PrivateAppend,
            "utf8" => SegmentKind::Utf8,
            "utf16" => SegmentKind::Utf16,
            "utf32" => SegmentKind::Utf32,
            _ => return Err(self.malformed(Opcode::BsCreateBin)),
        };
        let value = match (name, source, size) {
            ("string", Unsigned(offset), Integer(length @ 0..=0xFFFF_FFFF)) => {
                let bytes = self.string(offset, length as usize)?;
                self.function.add_constant(Constant::binary(bytes))
            }
            _ => self.term(source)?,
        };
        let size = match kind {
            SegmentKind::Integer | SegmentKind::Float | SegmentKind::Bits => self.term(size)?,
            _ => self.integer(0),
        };
        let little = self.flags(flags)? & LITTLE != 0;
        let number = number.try_into().unwrap_or(u16::MAX);
        Ok((Segment { kind, little, unit: unit as u16, number }, value, size))
    }
}
