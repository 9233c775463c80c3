//! `hd/1`, `tl/1`, `length/1`, `++` and `--`.

mod subtract;

use joist_term::pace::{Pace, in_one_stretch};
use joist_vm::paced_natives;

use crate::prelude::*;

natives! {
    guard "erlang" "hd" 1 => head;
    guard "erlang" "tl" 1 => tail;
    guard "erlang" "length" 1 => length_in_guard;
}

paced_natives! {
    pure "erlang" "length" 1 (list) => length, |env, list| {
        let mut length = 0;
        in_one_stretch(env.heap(), |most| count(&mut length, list, most))?;
        Some(Term::count(length))
    };
    pure "erlang" "++" 2 (front, back) => append, append_short;
    pure "erlang" "append" 2 (front, back) => append, append_short;
}

#[inline(always)]
fn count<'p>(length: &mut usize, list: Term<'p>, most: usize) -> (usize, Term<'p>) {
    let (cells, rest) = list.count_cells(most);
    *length += cells;
    (cells, rest)
}

#[inline(always)]
fn append_short<'p>(env: Env<'p>, front: Term<'p>, back: Term<'p>) -> Option<Term<'p>> {
    if back.is_nil() {
        return in_one_stretch(env.heap(), |most| front.count_cells(most)).map(|()| front);
    }
    let mut copy = ListBuilder::new(env.heap());
    in_one_stretch(env.heap(), |most| copy.push_from(front, most))?;
    Some(copy.finish_with(back))
}

pub fn head<'p>(_: Heap<'p>, list: Term<'p>) -> NativeResult<'p> {
    Ok(list.as_cons().or_badarg()?.0)
}

pub fn tail<'p>(_: Heap<'p>, list: Term<'p>) -> NativeResult<'p> {
    Ok(list.as_cons().or_badarg()?.1)
}

/// A guard cannot yield, so the reductions are charged afterwards.
pub fn length_in_guard<'p>(heap: Heap<'p>, list: Term<'p>) -> NativeResult<'p> {
    let length = list.list_length().or_badarg()?;
    heap.charge(length / 16);
    Ok(Term::count(length))
}

async fn length<'p>(_: Env<'p>, pace: &Pace, list: Term<'p>) -> NativeResult<'p> {
    let mut length = 0;
    pace.in_stretches(list, |list, most| count(&mut length, list, most)).await?;
    Ok(Term::count(length))
}

async fn append<'p>(
    env: Env<'p>,
    pace: &Pace,
    front: Term<'p>,
    back: Term<'p>,
) -> NativeResult<'p> {
    if back.is_nil() {
        return pace.in_stretches(front, Term::count_cells).await.map(|()| front);
    }
    let mut copy = ListBuilder::new(env.heap());
    pace.in_stretches(front, |list, most| copy.push_from(list, most)).await?;
    Ok(copy.finish_with(back))
}
