//! Match specifications: `ets:match_spec_compile/1`, running one on a list, and analysis of
//! patterns.
//!
//! A specification is compiled to flat instructions at each use, so that neither compiling nor
//! running it recurses. The result of `match_spec_compile/1` therefore holds only the source.

mod compile;
mod functions;
mod machine;
pub mod trace;

use joist_term::foreign_reader;
use joist_term::pace::Pace;
use joist_vm::paced_natives;
use smallvec::SmallVec;

pub use self::compile::{NOT_A_LIST, Program};
pub use self::machine::Machine;
use crate::prelude::*;

const OBJECT_WORK: usize = 8;

/// The resource behind the result of `ets:match_spec_compile/1`.
struct Compiled(OwnedTerm);

natives! {
    leaf "ets" "match_spec_compile" 1 => |env, spec| {
        (spec.is_cons() && Program::compile(spec).is_ok()).then_some(()).or_badarg()?;
        Ok(compiled(env.heap(), spec))
    };
    leaf "ets" "is_compiled_ms" 1 => |_, term| Ok(source_of(term).is_some().into());
}

paced_natives! {
    pure "ets" "match_spec_run_r" 3 (terms, compiled, results) => run_reversed;
}

/// `spec` must be valid.
pub(super) fn compiled<'p>(heap: Heap<'p>, spec: Term<'_>) -> Term<'p> {
    let source = OwnedTerm::new(spec);
    let bytes = source.words() * size_of::<usize>();
    heap.new_resource(Compiled(source), bytes)
}

/// The source of a compiled specification.
pub(super) fn source_of(compiled: Term<'_>) -> Option<Foreign<'_>> {
    Some(compiled.as_resource::<Compiled>()?.0.term())
}

async fn run_reversed<'p>(
    env: Env<'p>,
    pace: &Pace,
    terms: Term<'p>,
    compiled: Term<'p>,
    mut results: Term<'p>,
) -> NativeResult<'p> {
    foreign_reader!(reader);
    let program =
        Program::compile(reader.read(source_of(compiled).or_badarg()?)).ok().or_badarg()?;
    let mut machine = Machine::new(env, &program);
    let mut terms = terms.iter();
    for term in terms.by_ref() {
        let keep = |result: Term<'_>| if result == term { term } else { env.copy(result) };
        if let Some(result) = machine.run(term.into(), keep) {
            results = env.cons(result, results);
        }
        pace.spend(OBJECT_WORK).await;
    }
    terms.rest().is_nil().then_some(results).or_badarg()
}

/// The number of an atom such as `'$1'`.
#[inline(always)]
fn variable_number(term: Term<'_>) -> Option<usize> {
    term.may_be_atom_starting_with(b'$').then(|| parse_variable(term))?
}

fn parse_variable(term: Term<'_>) -> Option<usize> {
    let digits = term.atom_text()?.strip_prefix('$')?;
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_plain && (digits == "0" || !digits.starts_with('0'))).then(|| digits.parse().ok())?
}

/// Whether a pattern is a variable or `'_'`.
#[inline(always)]
pub(super) fn is_variable(pattern: Term<'_>) -> bool {
    pattern == atom!("_") || variable_number(pattern).is_some()
}

/// Whether a pattern matches only itself. A map also matches those with more keys.
pub(super) fn is_ground(pattern: Term<'_>) -> bool {
    let (mut pending, mut parts) = (SmallVec::<[_; 8]>::new(), std::slice::from_ref(&pattern));
    loop {
        for &part in parts {
            if is_variable(part) || part.is_map() {
                return false;
            } else if let Some(inner) = subterms(part) {
                pending.push(inner);
            }
        }
        let Some(next) = pending.pop() else { return true };
        parts = next;
    }
}

/// The elements of a tuple, or a cell's head and tail.
#[inline(always)]
pub(super) fn subterms<'a>(term: Term<'a>) -> Option<&'a [Term<'a>]> {
    term.as_tuple().or_else(|| term.cell())
}

/// Whether every clause of a valid specification is sure to give an object with the key that it
/// matched.
pub(super) fn keeps_key(spec: Term<'_>, key_index: usize) -> bool {
    spec.iter().all(|clause| {
        let Some([head, _, body]) = clause.as_array() else { return false };
        let Some((result, Term::NIL)) = body.as_cons() else { return false };
        let key = |tuple: Term<'_>| tuple.as_tuple().is_some_and(|tuple| key_index < tuple.len());
        let element = |tuple| Term::as_tuple(tuple).map_or(Term::NIL, |tuple| tuple[key_index]);
        match result.as_tuple() {
            _ if result == atom!("$_") => true,
            Some(&[built]) if key(head) && key(built) => {
                let own_key = [atom!("element"), Term::count(key_index + 1), atom!("$_")];
                element(built).as_array() == Some(own_key)
                    || rebuilds(element(head), element(built))
            }
            Some(&[atom!("const"), given]) if key(head) && key(given) => {
                is_ground(element(head)) && element(head).identical(element(given))
            }
            _ => false,
        }
    })
}

/// Whether an expression is sure to give what a pattern has matched.
fn rebuilds<'a>(pattern: Term<'a>, expression: Term<'a>) -> bool {
    let mut pending = vec![(pattern, expression)];
    while let Some((pattern, expression)) = pending.pop() {
        let is_same = match expression.as_tuple() {
            Some(&[atom!("const"), value]) => is_ground(pattern) && pattern.identical(value),
            Some(&[built]) => match pattern.as_tuple().zip(built.as_tuple()) {
                Some((patterns, parts)) => {
                    pending.extend(patterns.iter().copied().zip(parts.iter().copied()));
                    patterns.len() == parts.len()
                }
                None => false,
            },
            Some(_) => false,
            None => match pattern.as_cons().zip(expression.as_cons()) {
                Some((patterns, parts)) => {
                    pending.extend([(patterns.0, parts.0), (patterns.1, parts.1)]);
                    true
                }
                None => {
                    let is_special = matches!(pattern, atom!("_") | atom!("$_") | atom!("$$"));
                    !is_special && !pattern.is_map() && pattern.identical(expression)
                }
            },
        };
        if !is_same {
            return false;
        }
    }
    true
}
