//! The natives that turn numbers into text and back.

use joist_term::number::Integer;

use crate::prelude::*;
use crate::support::float_text::Notation;
use crate::support::integer_text::{ParseError, split_list};
use crate::support::{float_text, integer_text};

pub const TEN: Term<'static> = Term::small(10);

natives! {
    leaf "erlang" "integer_to_list" 1 => |env, value| write_integer(env.heap(), value, TEN, list);
    leaf "erlang" "integer_to_list" 2 =>
        |env, value, radix| write_integer(env.heap(), value, radix, list);
    leaf "erlang" "integer_to_binary" 1 =>
        |env, value| write_integer(env.heap(), value, TEN, Heap::binary);
    leaf "erlang" "integer_to_binary" 2 =>
        |env, value, radix| write_integer(env.heap(), value, radix, Heap::binary);
    leaf "erlang" "list_to_integer" 1 => |env, text| list_to_integer(env, text, TEN);
    leaf "erlang" "list_to_integer" 2 => list_to_integer;
    leaf "erlang" "binary_to_integer" 1 => |env, text| binary_to_integer(env, text, TEN);
    leaf "erlang" "binary_to_integer" 2 => binary_to_integer;
    leaf "erts_internal" "list_to_integer" 2 => integer_prefix;

    leaf "erlang" "float_to_list" 1 =>
        |env, value| write_float(env.heap(), value, Term::NIL, list);
    leaf "erlang" "float_to_list" 2 =>
        |env, value, options| write_float(env.heap(), value, options, list);
    leaf "erlang" "float_to_binary" 1 =>
        |env, value| write_float(env.heap(), value, Term::NIL, Heap::binary);
    leaf "erlang" "float_to_binary" 2 =>
        |env, value, options| write_float(env.heap(), value, options, Heap::binary);
    leaf "erlang" "list_to_float" 1 =>
        |env, text| read_float(env.heap(), text.list_text().or_badarg()?.as_bytes());
    leaf "erlang" "binary_to_float" 1 =>
        |env, text| read_float(env.heap(), &text.as_binary().or_badarg()?);
}

type Output<'p> = fn(Heap<'p>, &[u8]) -> Term<'p>;

fn list<'p>(heap: Heap<'p>, text: &[u8]) -> Term<'p> {
    heap.byte_list(text, Term::NIL)
}

impl From<ParseError> for Failure<'_> {
    fn from(reason: ParseError) -> Self {
        match reason {
            ParseError::NoInteger => Self::Badarg,
            ParseError::TooLarge => Self::SystemLimit,
        }
    }
}

#[inline(always)]
fn write_integer<'p>(
    heap: Heap<'p>,
    value: Term<'p>,
    radix: Term<'p>,
    output: Output<'p>,
) -> NativeResult<'p> {
    let (value, radix) = Integer::new(value).zip(integer_text::radix(radix)).or_badarg()?;
    Ok(integer_text::format(heap, value, radix, |text| output(heap, text)))
}

fn list_to_integer<'p>(env: Env<'p>, list: Term<'p>, radix: Term<'p>) -> NativeResult<'p> {
    let radix = integer_text::radix(radix).or_badarg()?;
    let (text, rest) = split_list(list, radix);
    if rest.is_nil() {
        Ok(integer_text::parse(env.heap(), &text, radix)?)
    } else {
        Err(Failure::Badarg)
    }
}

#[inline]
fn binary_to_integer<'p>(env: Env<'p>, text: Term<'p>, radix: Term<'p>) -> NativeResult<'p> {
    let (text, radix) = text.as_binary().zip(integer_text::radix(radix)).or_badarg()?;
    Ok(integer_text::parse(env.heap(), &text, radix)?)
}

/// Used by `string:to_integer/1`, which raises `system_limit` itself when the result is `big`.
pub fn integer_prefix<'p>(env: Env<'p>, list: Term<'p>, radix: Term<'p>) -> NativeResult<'p> {
    let Some(radix) = integer_text::radix(radix) else { return Ok(atom!("badarg")) };
    let (text, rest) = split_list(list, radix);
    Ok(match integer_text::parse(env.heap(), &text, radix) {
        Ok(value) => env.tuple(&[value, rest]),
        Err(ParseError::TooLarge) => atom!("big"),
        Err(ParseError::NoInteger) if list.is_list() => atom!("no_integer"),
        Err(ParseError::NoInteger) => atom!("not_a_list"),
    })
}

fn write_float<'p>(
    heap: Heap<'p>,
    value: Term<'p>,
    options: Term<'p>,
    output: Output<'p>,
) -> NativeResult<'p> {
    let (value, notation) = value.as_float().zip(notation(options)).or_badarg()?;
    Ok(output(heap, &float_text::format(value, notation).or_badarg()?))
}

fn notation(options: Term<'_>) -> Option<Notation> {
    // A negative precision means the default of C's `printf`.
    const C_PRECISION: usize = 6;
    let (mut notation, mut compact) = (Some(Notation::Scientific(20)), false);
    let mut options = options.iter();
    for option in options.by_ref() {
        match (option, option.as_array()) {
            (atom!("compact"), _) => compact = true,
            (atom!("short"), _) => notation = Some(Notation::Short),
            (_, Some([atom!("decimals"), count])) if count.is_small() => {
                notation = count.as_usize().map(Notation::Decimals);
            }
            (_, Some([atom!("scientific"), count])) if count.is_small() => {
                notation = Some(Notation::Scientific(count.as_usize().unwrap_or(C_PRECISION)));
            }
            _ => return None,
        }
    }
    match notation.filter(|_| options.rest().is_nil())? {
        Notation::Decimals(count) if compact => Some(Notation::Compact(count)),
        notation => Some(notation),
    }
}

/// As in OTP, a zero byte ends the text.
fn read_float<'p>(heap: Heap<'p>, text: &[u8]) -> NativeResult<'p> {
    let is_all = |&(_, length): &(f64, usize)| matches!(text.get(length), None | Some(0));
    Ok(heap.float(float_text::parse_prefix(text).filter(is_all).or_badarg()?.0))
}
