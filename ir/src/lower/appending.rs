//! Extends a binary for an append. Each function returns the longer binary and the address of its
//! new bytes.

use joist_abi::bits::Room;
use joist_abi::term::{self, Kind};
use joist_abi::{offset, size};

use super::bit_matching::ViewField;
use super::builder::{condition, equal, not_equal};
use super::function::FunctionLowering;
use super::terms::{Typed, bits, heap_word};
use crate::frame::{Block, Comparison, Operand};
use crate::ssa::Service;

impl FunctionLowering<'_, '_, '_> {
    /// With `is_private`, nothing else refers to the base, so its view is used again.
    pub fn append(
        &mut self,
        base: Typed,
        bytes: Operand,
        is_private: bool,
        slow: Block,
    ) -> (Operand, Operand) {
        let code = &mut self.body.code;
        let (copying, (join, [longer, room])) = (code.block(), code.block_with_parameters());
        code.require_boxed(base, slow);
        let is_writable = code.has_kind(base.word, Kind::WritableBits, Kind::WritableBits);
        code.require(is_writable, copying);

        let [end, data] =
            [ViewField::End, ViewField::Data].map(|part| code.load_view_field(base.word, part));
        let [capacity, used_bits] =
            [offset!(code.word, Room, capacity), offset!(code.word, Room, used_bits)]
                .map(|offset| heap_word(data, offset as i32 - size!(code.word, Room) as i32));
        let (used, odd) = (code.load(used_bits), code.and(end, 7));
        code.require(equal(used, end), copying);
        code.require(equal(odd, 0), copying);
        let old_bytes = code.shift_right_unsigned(end, 3);
        let (new_bytes, capacity) = (code.add(old_bytes, bytes), code.load(capacity));
        code.require(condition(new_bytes, Comparison::BelowOrEqual, capacity), copying);

        let new_end = code.shift_left(new_bytes, 3);
        code.store(used_bits, new_end);
        let extended = if is_private {
            code.store_view_field(base.word, ViewField::End, new_end);
            base.word
        } else {
            let owner = code.load_view_field(base.word, ViewField::Owner);
            self.body.make_boxed(Kind::WritableBits, &[new_end, 0.into(), data, owner])
        };
        let address = self.body.code.add(data, old_bytes);
        self.body.code.jump(join, &[extended, address]);

        self.body.code.switch_to(copying);
        let (copy, address) = self.append_in_runtime(base.word, bytes, is_private, slow);
        self.body.code.continue_at(join, &[copy, address]);
        (longer, room)
    }

    pub fn append_in_runtime(
        &mut self,
        base: Operand,
        bytes: Operand,
        is_private: bool,
        slow: Block,
    ) -> (Operand, Operand) {
        let arguments = [base, bytes, i64::from(is_private).into()];
        let longer = self.body.service(Service::AppendBytes, &arguments);
        self.body.code.require(not_equal(longer, bits(term::NONE)), slow);
        (longer, self.body.code.reserved_bytes_address())
    }
}
