//! The natives of `string`, which read a number from the start of a list.

use crate::erlang::numbers::{TEN, integer_prefix};
use crate::prelude::*;
use crate::support::float_text;
use crate::support::float_text::Text;

natives! {
    leaf "string" "list_to_integer" 1 => decimal_prefix;
    leaf "string" "list_to_float" 1 => float_prefix;
}

/// Used by `string:to_integer/1` in the first releases of OTP 25.
fn decimal_prefix<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
    Ok(match integer_prefix(env, list, TEN)? {
        atom!("big") => env.tuple(&[atom!("error"), atom!("system_limit")]),
        reason if reason.is_atom() => env.tuple(&[atom!("error"), reason]),
        found => found,
    })
}

fn float_prefix<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
    let bytes = list.iter().map_while(Term::as_integer::<u8>);
    let text: Text = bytes.take_while(|byte| b"0123456789+-.,eE".contains(byte)).collect();
    let Some((value, length)) = float_text::parse_prefix(&text) else {
        let reason = if list.is_list() { atom!("no_float") } else { atom!("not_a_list") };
        return Ok(env.tuple(&[atom!("error"), reason]));
    };
    let mut rest = list.iter();
    rest.nth(length - 1);
    Ok(env.tuple(&[env.float(value), rest.rest()]))
}
