//! Builds a short bit string inline, when all its segments are integers of fixed sizes.

use joist_abi::bits::{Segment, SegmentKind};
use joist_abi::term::Kind;

use super::builder::Builder;
use super::function::FunctionLowering;
use super::instructions::Use;
use super::terms::Typed;
use crate::Constant;
use crate::frame::{Operand, UnaryOperator};

/// An integer segment.
#[derive(Clone, Copy)]
struct Field {
    value: Typed,
    size: u32,
    little: bool,
}

impl FunctionLowering<'_, '_, '_> {
    /// Gives `None`, having written nothing, for a construction with no inline path.
    pub fn lower_build_bits(&mut self, it: Use<'_>) -> Option<Operand> {
        let Constant::Tuple(codes) = self.function.constant(it.instruction.operands[0])? else {
            return None;
        };
        let field = |(code, operands): (&Constant, &[Typed])| {
            let segment = Segment::decode(code.as_integer()?)?;
            let size = operands.get(1)?.known.integer()?.checked_mul(segment.unit.into())?;
            let little = segment.little && size > 8;
            let is_inline = segment.kind == SegmentKind::Integer
                && (1..=self.widest_field()).contains(&size)
                && !(little && size % 8 != 0);
            is_inline.then_some(Field { value: operands[0], size: size as u32, little })
        };
        let fields: Vec<Field> =
            codes.iter().zip(it.operands[1..].chunks(2)).map(field).collect::<Option<_>>()?;
        let size: u32 = fields.iter().map(|field| field.size).sum();
        let width = self.body.options.word.bits();
        if !self.hot || !(1..=width).contains(&size) {
            return None;
        }

        let code = &mut self.body.code;
        let slow = code.cold_block();
        code.require_smalls(&fields.iter().map(|field| field.value).collect::<Vec<_>>(), slow);
        let packed = code.pack(&fields);
        let bytes = code.unary(UnaryOperator::ByteSwap, packed);
        let made = self.body.make_boxed(Kind::HeapBits, &[i64::from(size).into(), bytes]);
        Some(self.or_runtime(made, slow, it))
    }
}

impl Builder {
    /// The fields one after another from the top of a word, with zeros below them.
    fn pack(&mut self, fields: &[Field]) -> Operand {
        let (mut packed, mut used) = (Operand::Word(0), 0);
        for field in fields {
            let unused = self.word.bits() - field.size;
            let value = self.untag_small(field.value.word);
            let mut top = self.shift_left(value, unused);
            if field.little {
                let swapped = self.unary(UnaryOperator::ByteSwap, top);
                top = self.shift_left(swapped, unused);
            }
            let placed = self.shift_right_unsigned(top, used);
            packed = self.or(placed, packed);
            used += field.size;
        }
        packed
    }
}
