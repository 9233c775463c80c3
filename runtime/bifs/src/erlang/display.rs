//! `display/1` and `display_string/2`, which write to a standard stream without an I/O server.

use crate::erlang::system_info::built_with;
use crate::prelude::*;
use crate::support::output::Stream;

natives! {
    leaf "erlang" "display" 1 => display;
    leaf "erlang" "display_string" 2 => display_string;
}

pub fn display<'p>(_: Env<'p>, term: Term<'p>) -> NativeResult<'p> {
    // OTP ends this line with CR LF, for raw terminals. A program in JIR is built without OTP.
    let end = if built_with(atom!("otp_release")).is_some() { "\r\n" } else { "\n" };
    write_directly(Stream::Output, &format!("{term}{end}"))
}

fn display_string<'p>(_: Env<'p>, device: Term<'p>, text: Term<'p>) -> NativeResult<'p> {
    let from_binary = || String::from_utf8(text.as_binary()?.into_owned()).ok();
    let text = text.list_text().or_else(from_binary).or_badarg()?;
    match device {
        atom!("stdout") | atom!("stdin") => write_directly(Stream::Output, &text),
        atom!("stderr") => write_directly(Stream::Error, &text),
        _ => Err(Failure::Badarg),
    }
}

fn write_directly(stream: Stream, text: &str) -> NativeResult<'static> {
    stream.write_now(text.as_bytes());
    Ok(atom!("true"))
}
