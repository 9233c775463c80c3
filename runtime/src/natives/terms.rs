//! The natives and services that take any term: comparing, measuring and displaying.

use rustc_hash::FxHashSet;
use std::cmp::Ordering;

use crate::erlang::system_info::built_with;
use crate::heap::literal::is_literal;
use crate::prelude::*;
use crate::support::output::Stream;
use crate::term::layout::is_pointer;

natives! {
    leaf "erlang" "==" 2 => |_, left, right| Ok(left.equals(right).into());
    leaf "erlang" "/=" 2 => |_, left, right| Ok((!left.equals(right)).into());
    leaf "erlang" "=:=" 2 => |_, left, right| Ok(left.identical(right).into());
    leaf "erlang" "=/=" 2 => |_, left, right| Ok((!left.identical(right)).into());
    leaf "erlang" "<" 2 => |_, left, right| Ok(left.compare(right).is_lt().into());
    leaf "erlang" "=<" 2 => |_, left, right| Ok(left.compare(right).is_le().into());
    leaf "erlang" ">" 2 => |_, left, right| Ok(left.compare(right).is_gt().into());
    leaf "erlang" ">=" 2 => |_, left, right| Ok(left.compare(right).is_ge().into());
    leaf "erlang" "min" 2 => |_, left, right| Ok(unless(Ordering::Greater, left, right));
    leaf "erlang" "max" 2 => |_, left, right| Ok(unless(Ordering::Less, left, right));
    leaf "erts_internal" "cmp_term" 2 => |_, left, right| {
        Ok(Term::small(left.compare_keys(right) as isize))
    };
    leaf "erts_debug" "same" 2 => |_, left, right| Ok((left == right).into());
    leaf "erts_debug" "flat_size" 1 => |_, term| Ok(size(term, is_pointer));
    leaf "erts_debug" "size" 1 => |_, term| Ok(shared_size(term, is_pointer));
    leaf "erts_debug" "size_shared" 1 => |_, term| {
        Ok(shared_size(term, |word| is_pointer(word) && !is_literal(word)))
    };
    leaf "erlang" "display" 1 => display;
    leaf "erlang" "display_string" 2 => display_string;
}

services! {
    terms "compare"(process, left, right) => left.compare(right) as isize as usize;
    terms "identical"(process, left, right) => usize::from(left.identical(right));
}

/// The left term, unless it stands in this order to the right one.
#[inline]
fn unless<'p>(order: Ordering, left: Term<'p>, right: Term<'p>) -> Term<'p> {
    if left.compare(right) == order { right } else { left }
}

fn size(term: Term<'_>, counts: impl FnMut(usize) -> bool) -> Term<'static> {
    let words = if term.is_immediate() { 0 } else { term.measure(counts) };
    crate::reductions::charge_words(words);
    Term::count(words)
}

fn shared_size(term: Term<'_>, is_wanted: fn(usize) -> bool) -> Term<'static> {
    let mut seen = FxHashSet::default();
    let mut counts = |word| is_wanted(word) && seen.insert(word);
    if counts(term.word()) { size(term, counts) } else { Term::count(0) }
}

fn display<'p>(_: &'p Process, term: Term<'p>) -> NativeResult<'p> {
    // OTP ends this line as a raw terminal needs it. A program in JIR is built without OTP.
    let end = if built_with(atom!("otp_release")).is_some() { "\r\n" } else { "\n" };
    write_directly(Stream::Output, &format!("{term}{end}"))
}

fn display_string<'p>(_: &'p Process, device: Term<'p>, text: Term<'p>) -> NativeResult<'p> {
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
