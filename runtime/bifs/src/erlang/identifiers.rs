//! Unique values, and the texts of pids, ports and references.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::AcqRel;

use joist_term::{Node, Reference};

use crate::distribution::nodes;
use crate::prelude::*;
use crate::support::identifier::{Identifier, MAX_REFERENCE_NUMBERS};
use crate::support::options::for_each_option;

/// Where the integers start that need not be positive, as on a 64-bit OTP.
const MIN_UNIQUE: i64 = -(1 << 59);

pub fn next_unique(heap: Heap<'_>, is_positive: bool) -> Term<'_> {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    // Programs order events by these, so one who draws a number sees all that preceded lesser ones.
    heap.integer(NEXT.fetch_add(1, AcqRel) + if is_positive { 0 } else { MIN_UNIQUE })
}

pub fn unique_integer<'p>(heap: Heap<'p>, options: Term<'p>) -> NativeResult<'p> {
    let known = [atom!("positive"), atom!("monotonic")];
    for_each_option(options, |option| known.contains(&option).then_some(())).or_badarg()?;
    Ok(next_unique(heap, options.iter().any(|option| option == atom!("positive"))))
}

fn to_list<'p>(heap: Heap<'p>, term: Term<'p>, is_right_type: bool) -> NativeResult<'p> {
    term.publish_resource();
    is_right_type.then(|| heap.string(&term.to_string())).or_badarg()
}

/// The node and the other numbers of `Prefix<Node.A.B>`. The node is absent if it is this one.
fn parse(list: Term<'_>, prefix: &str) -> Option<(Option<Node>, Vec<u64>)> {
    let text = list.list_text()?;
    let (node, parts) =
        text.strip_prefix(prefix)?.strip_prefix('<')?.strip_suffix('>')?.split_once('.')?;
    let parse = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
    let node = if node == "0" { None } else { Some(nodes::by_printed_number(parse(node)?)?) };
    Some((node, parts.split('.').map(parse).collect::<Option<_>>()?))
}

/// The numbers come least significant first.
fn external<'p>(heap: Heap<'p>, kind: Kind, node: Node, numbers: &[u64]) -> Option<Term<'p>> {
    let numbers =
        numbers.iter().map(|number| u32::try_from(*number).ok()).collect::<Option<_>>()?;
    Some(Identifier { kind, node: node.name, creation: node.creation, numbers }.as_external(heap))
}

fn parse_port<'p>(heap: Heap<'p>, list: Term<'_>) -> Option<Term<'p>> {
    let (node, numbers) = parse(list, "#Port")?;
    let ([number], largest) =
        (numbers.try_into().ok()?, usize::MAX >> joist_abi::term::BYTE_TAG_BITS);
    match node {
        Some(node) => external(heap, Kind::ExternalPort, node, &[number % (1 << 32), number >> 32]),
        None => usize::try_from(number).ok().filter(|number| *number <= largest).map(Term::port),
    }
}

fn parse_pid<'p>(heap: Heap<'p>, list: Term<'_>) -> Option<Term<'p>> {
    let (node, numbers) = parse(list, "")?;
    let [number, serial] = numbers.try_into().ok()?;
    match node {
        Some(node) => external(heap, Kind::ExternalPid, node, &[number, serial]),
        None => Term::pid_of_parts([number.try_into().ok()?, serial.try_into().ok()?]),
    }
}

fn parse_reference<'p>(heap: Heap<'p>, list: Term<'_>) -> Option<Term<'p>> {
    match parse(list, "#Ref")? {
        (Some(node), mut numbers) if numbers.len() <= MAX_REFERENCE_NUMBERS => {
            numbers.reverse();
            external(heap, Kind::ExternalReference, node, &numbers)
        }
        (Some(_), _) => None,
        (None, it) => Some(heap.revive_reference(Reference::from_printed(it.try_into().ok()?)?)),
    }
}

natives! {
    leaf "erlang" "make_ref" 0 => |env| Ok(env.new_reference());
    leaf "erlang" "unique_integer" 0 => |env| unique_integer(env.heap(), Term::NIL);
    leaf "erlang" "unique_integer" 1 => |env, options| unique_integer(env.heap(), options);
    leaf "erlang" "pid_to_list" 1 => |env, pid| to_list(env.heap(), pid, pid.is_pid());
    leaf "erlang" "port_to_list" 1 => |env, port| to_list(env.heap(), port, port.is_port());
    leaf "erlang" "ref_to_list" 1 => |env, term| to_list(env.heap(), term, term.is_reference());
    leaf "erlang" "list_to_pid" 1 => |env, list| parse_pid(env.heap(), list).or_badarg();
    leaf "erlang" "list_to_port" 1 => |env, list| parse_port(env.heap(), list).or_badarg();
    leaf "erlang" "list_to_ref" 1 => |env, list| parse_reference(env.heap(), list).or_badarg();
}
