//! `binary:encode_unsigned` and `decode_unsigned`.

use joist_term::encoding::is_little;
use joist_term::field;
use joist_term::number::Integer;

use crate::erlang::binaries::binary;
use crate::prelude::*;

natives! {
    leaf "binary" "encode_unsigned" 1 =>
        |env, value| encode_unsigned(env, value, atom!("big"));
    leaf "binary" "encode_unsigned" 2 => encode_unsigned;
    leaf "binary" "decode_unsigned" 1 =>
        |env, term| decode_unsigned(env, term, atom!("big"));
    leaf "binary" "decode_unsigned" 2 => decode_unsigned;
}

fn encode_unsigned<'p>(env: Env<'p>, value: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let value = Integer::new(value).filter(|value| !value.negative).or_badarg()?;
    let (length, little) =
        (value.bit_length().max(1).next_multiple_of(8), is_little(order).or_badarg()?);
    Ok(env
        .bits_with(length, |bytes| field::Writer::new(bytes, 0).put_integer(value, length, little)))
}

fn decode_unsigned<'p>(env: Env<'p>, term: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let (bits, little) = (binary(term)?, is_little(order).or_badarg()?);
    if bits.length <= 64 {
        let field = field::read(bits, bits.length);
        return Ok(env.integer(if little {
            field::from_little(field, bits.length)
        } else {
            field
        }));
    }
    field::read_long(env.heap(), bits, little, false).ok_or(Failure::SystemLimit)
}
