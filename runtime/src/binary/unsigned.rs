//! `binary:encode_unsigned` and `decode_unsigned`.

use crate::bits::{field, is_little};
use crate::erlang::binaries::binary;
use crate::number::Integer;
use crate::prelude::*;

natives! {
    leaf "binary" "encode_unsigned" 1 =>
        |process, value| encode_unsigned(process, value, atom!("big"));
    leaf "binary" "encode_unsigned" 2 => encode_unsigned;
    leaf "binary" "decode_unsigned" 1 =>
        |process, term| decode_unsigned(process, term, atom!("big"));
    leaf "binary" "decode_unsigned" 2 => decode_unsigned;
}

fn encode_unsigned<'p>(process: &'p Process, value: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let value = Integer::new(value).filter(|value| !value.negative).or_badarg()?;
    let (length, little) =
        (value.bit_length().max(1).next_multiple_of(8), is_little(order).or_badarg()?);
    Ok(process
        .bits_with(length, |bytes| field::Writer::new(bytes, 0).put_integer(value, length, little)))
}

fn decode_unsigned<'p>(process: &'p Process, term: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let (bits, little) = (binary(term)?, is_little(order).or_badarg()?);
    if bits.length <= 64 {
        let field = field::read(bits, bits.length);
        return Ok(process.integer(if little {
            field::from_little(field, bits.length)
        } else {
            field
        }));
    }
    field::read_long(process, bits, little, false).ok_or(Failure::SystemLimit)
}
