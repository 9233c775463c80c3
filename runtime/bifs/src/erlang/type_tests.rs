//! The type tests, such as `is_atom/1`, for when they are called as functions.

use crate::prelude::*;
use crate::support::records::Record;

natives! {
    leaf "erlang" "is_atom" 1 => |_, term| Ok(term.is_atom().into());
    leaf "erlang" "is_binary" 1 => |_, term| Ok(term.is_binary().into());
    leaf "erlang" "is_bitstring" 1 => |_, term| Ok(term.is_bits().into());
    leaf "erlang" "is_boolean" 1 => |_, term| Ok(term.as_boolean().is_some().into());
    leaf "erlang" "is_float" 1 => |_, term| Ok(term.is_float().into());
    leaf "erlang" "is_function" 1 => |_, term| Ok(term.is_fun().into());
    guard "erlang" "is_function" 2 => is_function_of_arity;
    leaf "erlang" "is_integer" 1 => |_, term| Ok(term.is_integer().into());
    guard "erlang" "is_integer" 3 => is_integer_between;
    leaf "erlang" "is_list" 1 => |_, term| Ok(term.is_list().into());
    leaf "erlang" "is_map" 1 => |_, term| Ok(term.is_map().into());
    leaf "erlang" "is_number" 1 => |_, term| Ok(term.is_number().into());
    leaf "erlang" "is_pid" 1 => |_, term| Ok(term.is_pid().into());
    leaf "erlang" "is_port" 1 => |_, term| Ok(term.is_port().into());
    leaf "erlang" "is_record" 1 => |_, term| Ok(term.is_kind(Kind::NativeRecord).into());
    leaf "erlang" "is_record" 2 => is_record_named;
    guard "erlang" "is_record" 3 => is_record;
    leaf "erlang" "is_reference" 1 => |_, term| Ok(term.is_reference().into());
    leaf "erlang" "is_tuple" 1 => |_, term| Ok(term.is_tuple().into());
}

pub fn is_function_of_arity<'p>(_: Heap<'p>, term: Term<'p>, arity: Term<'p>) -> NativeResult<'p> {
    if arity.as_usize().is_none() && !arity.is_kind(Kind::PositiveBig) {
        return Err(Failure::Badarg);
    }
    Ok(term.as_fun().is_some_and(|fun| Some(fun.arity()) == arity.as_usize()).into())
}

pub fn is_integer_between<'p>(
    _: Heap<'p>,
    term: Term<'p>,
    low: Term<'p>,
    high: Term<'p>,
) -> NativeResult<'p> {
    if !low.is_integer() || !high.is_integer() {
        return Err(Failure::Badarg);
    }
    Ok((term.is_integer() && low.compare(term).is_le() && term.compare(high).is_le()).into())
}

fn is_record_named<'p>(_: Env<'p>, term: Term<'p>, name: Term<'p>) -> NativeResult<'p> {
    let name = name.as_atom().or_badarg()?;
    let tag = term.as_tuple().and_then(|elements| elements.first().copied());
    Ok((tag.or_else(|| Some(Record::from_term(term)?.name)) == Some(name)).into())
}

/// Takes the tag and the size of a tuple, or the module and the name of a native record.
pub fn is_record<'p>(
    _: Heap<'p>,
    term: Term<'p>,
    first: Term<'p>,
    second: Term<'p>,
) -> NativeResult<'p> {
    let first = first.as_atom().or_badarg()?;
    if second.is_atom() {
        let names = Record::from_term(term).map(|record| (record.module, record.name));
        return Ok((names == Some((first, second))).into());
    }
    let size = second.as_small().or_badarg()?;
    let elements = term.as_tuple().unwrap_or_default();
    Ok((elements.len() as isize == size && elements.first() == Some(&first)).into())
}
