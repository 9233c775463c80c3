//! The inline paths of matching a character in UTF-8.

use super::bit_matching::ViewField;
use super::builder::{Builder, condition, equal, not_equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use crate::frame::{Block, Comparison, Operand};
use crate::ssa::Origin;

/// The bits that the surrogates share, and their value.
const SURROGATES: (i64, i64) = (0xF800, 0xD800);

impl FunctionLowering<'_, '_, '_> {
    /// Libraries match characters in so many places that they get only the path for ASCII.
    pub fn match_utf8(&mut self, inst: TypedInstruction<'_>) -> Operand {
        let context = inst.operands[0].word;
        let start = self.field_start(context, 8, inst);
        let has_longer_paths = self.use_long_fast_paths
            && (self.body.origin == Origin::Input || self.heat().is_some());
        let code = &mut self.body.code;
        let (field, slow) = (code.peek(context, start), code.cold_block());
        let (join, [character, size]) = code.block_with_parameters();
        let longer = if has_longer_paths { code.block() } else { slow };
        code.require(condition(0, Comparison::LessOrEqual, field), longer);
        let ascii = code.shift_right_unsigned(field, code.word.bits() - 8);
        code.jump(join, &[ascii, 8.into()]);
        if has_longer_paths {
            let (three, end) = (
                code.block(),
                code.in_block(longer, |code| code.load_view_field(context, ViewField::End)),
            );
            for (bytes, block, other) in [(2, longer, three), (3, three, slow)] {
                code.switch_to(block);
                let (decoded, size) = (code.decode(field, bytes, other), 8 * i64::from(bytes));
                let after = code.add(start, size);
                code.require(condition(after, Comparison::BelowOrEqual, end), slow);
                code.jump(join, &[decoded, size.into()]);
            }
        }
        code.switch_to(join);
        let after = code.add(start, size);
        code.store_view_field(context, ViewField::Start, after);
        let character = code.tag_small(character);
        self.join_runtime_path(character, slow, inst)
    }
}

impl Builder {
    /// The character at the top of a word, if it is a valid one of two or of three bytes.
    fn decode(&mut self, field: Operand, bytes: u32, otherwise: Block) -> Operand {
        let (marks, expected, least) =
            if bytes == 2 { (0xE0C0, 0xC080, 0x80) } else { (0xF0_C0C0, 0xE0_8080, 0x800) };
        let sequence = self.shift_right_unsigned(field, self.word.bits() - 8 * bytes);
        let found = self.and(sequence, marks);
        self.require(equal(found, expected), otherwise);
        let mut character = Operand::Word(0);
        for byte in 0..bytes {
            let payload = self.and(sequence, !marks & (0xFF << (8 * byte)));
            let placed = self.shift_right_unsigned(payload, 2 * byte);
            character = self.or(placed, character);
        }
        self.require(condition(least, Comparison::BelowOrEqual, character), otherwise);
        if bytes == 3 {
            let high = self.and(character, SURROGATES.0);
            self.require(not_equal(high, SURROGATES.1), otherwise);
        }
        character
    }
}
