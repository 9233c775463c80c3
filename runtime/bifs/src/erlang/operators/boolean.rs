//! `not`, `and`, `or` and `xor`, for when they are called as functions.

use crate::prelude::*;

natives! {
    guard "erlang" "not" 1 => not;
    leaf "erlang" "and" 2 => |_, left, right| Ok((boolean(left)? & boolean(right)?).into());
    leaf "erlang" "or" 2 => |_, left, right| Ok((boolean(left)? | boolean(right)?).into());
    guard "erlang" "xor" 2 => xor;
}

#[inline(always)]
fn boolean(term: Term<'_>) -> Result<bool, Failure<'static>> {
    term.as_boolean().or_badarg()
}

pub fn not<'p>(_: Heap<'p>, value: Term<'p>) -> NativeResult<'p> {
    Ok((!boolean(value)?).into())
}

pub fn xor<'p>(_: Heap<'p>, left: Term<'p>, right: Term<'p>) -> NativeResult<'p> {
    Ok((boolean(left)? ^ boolean(right)?).into())
}
