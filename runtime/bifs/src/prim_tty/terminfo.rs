//! What the terminal that `TERM` names can do, from the system's terminfo database.

use std::sync::LazyLock;

use joist_sys::os_string;
use terminfo_lean::expand::{ExpandContext, Parameter};
use terminfo_lean::locate::locate;
use terminfo_lean::parse::{Terminfo, parse};

use crate::prelude::*;
use crate::support::options::for_each_option;
use crate::support::{environment, iodata};

natives! {
    leaf "joist" "has_terminfo" 0 => |_| Ok(ENTRY.is_some().into());
    leaf "joist" "terminfo" 1 => capability;
    leaf "joist" "expand_terminfo" 2 => expand;
}

static ENTRY: LazyLock<Option<Terminfo<'static>>> = LazyLock::new(|| {
    // The flag `-env` may have set it.
    let name = environment::snapshot().remove(&b"TERM"[..])?;
    let file = locate(os_string::from_bytes(name)).ok()?;
    parse(std::fs::read(file).ok()?.leak()).ok()
});

/// A string, a number or `true`, or `false` if the terminal lacks the capability.
fn capability<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    let name = iodata::to_bytes(name).or_badarg()?;
    let (entry, name) = (ENTRY.as_ref().or_badarg()?, str::from_utf8(&name).ok().or_badarg()?);
    let string = entry.strings.get(name).map(|bytes| env.binary(bytes));
    let number = || entry.numbers.get(name).map(|&number| env.integer(number));
    Ok(string.or_else(number).unwrap_or(entry.booleans.contains(name).into()))
}

/// Puts the parameters into a string capability, and leaves out its delays.
fn expand<'p>(env: Env<'p>, template: Term<'p>, numbers: Term<'p>) -> NativeResult<'p> {
    let mut parameters = Vec::new();
    let add =
        |number: Term<'_>| number.as_integer().map(|it| parameters.push(Parameter::Number(it)));
    for_each_option(numbers, add).or_badarg()?;
    let template = iodata::to_bytes(template).or_badarg()?;
    Ok(env.binary(&ExpandContext::new().expand(&template, &parameters).ok().or_badarg()?))
}
