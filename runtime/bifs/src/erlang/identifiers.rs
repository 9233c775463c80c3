//! Unique values, and the texts of pids, ports and references.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::Reference;

use crate::prelude::*;
use crate::support::options::for_each_option;

/// Where the integers start that need not be positive, as on a 64-bit OTP.
const MIN_UNIQUE: i64 = -(1 << 59);

pub fn unique_integer<'p>(heap: Heap<'p>, options: Term<'p>) -> NativeResult<'p> {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    let known = [atom!("positive"), atom!("monotonic")];
    for_each_option(options, |option| known.contains(&option).then_some(())).or_badarg()?;
    let is_positive = options.iter().any(|option| option == atom!("positive"));
    Ok(heap.integer(NEXT.fetch_add(1, Relaxed) + if is_positive { 0 } else { MIN_UNIQUE }))
}

fn to_list<'p>(heap: Heap<'p>, term: Term<'p>, is_right_type: bool) -> NativeResult<'p> {
    term.publish_resource();
    is_right_type.then(|| heap.string(&term.to_string())).or_badarg()
}

/// The numbers of `Prefix<0.A.B>`.
fn numbers<const N: usize>(list: Term<'_>, prefix: &str) -> Option<[u64; N]> {
    let text = list.list_text()?;
    let parts = text.strip_prefix(prefix)?.strip_prefix("<0.")?.strip_suffix('>')?.split('.');
    let parse = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
    parts.map(parse).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn parse_port(list: Term<'_>) -> Option<Term<'static>> {
    let ([number], largest) =
        (numbers(list, "#Port")?, usize::MAX >> joist_abi::term::BYTE_TAG_BITS);
    usize::try_from(number).ok().filter(|number| *number <= largest).map(Term::port)
}

fn parse_pid(list: Term<'_>) -> Option<Term<'static>> {
    let [number, serial] = numbers(list, "")?.map(|part| u32::try_from(part).ok());
    Term::pid_of_parts([number?, serial?])
}

natives! {
    leaf "erlang" "make_ref" 0 => |env| Ok(env.new_reference());
    leaf "erlang" "unique_integer" 0 => |env| unique_integer(env.heap(), Term::NIL);
    leaf "erlang" "unique_integer" 1 => |env, options| unique_integer(env.heap(), options);
    leaf "erlang" "pid_to_list" 1 => |env, pid| to_list(env.heap(), pid, pid.is_pid());
    leaf "erlang" "port_to_list" 1 => |env, port| to_list(env.heap(), port, port.is_port());
    leaf "erlang" "ref_to_list" 1 => |env, term| to_list(env.heap(), term, term.is_reference());
    leaf "erlang" "list_to_pid" 1 => |_, list| parse_pid(list).or_badarg();
    leaf "erlang" "list_to_port" 1 => |_, list| parse_port(list).or_badarg();
    leaf "erlang" "list_to_ref" 1 => |env, list| {
        let reference = numbers(list, "#Ref").and_then(Reference::from_printed);
        Ok(env.revive_reference(reference.or_badarg()?))
    };
}
