//! `hd/1`, `tl/1`, `length/1`, `++` and `--`.

mod subtract;

use joist_term::pace::{Pace, find_in_short};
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
        for_each_short(env.heap(), list, |_| length += 1)?;
        Some(Term::count(length))
    };
    pure "erlang" "++" 2 (front, back) => append, append_short;
    pure "erlang" "append" 2 (front, back) => append, append_short;
}

#[inline(always)]
pub fn for_each_short<'p>(
    heap: Heap<'_>,
    list: Term<'p>,
    mut visit: impl FnMut(Term<'p>),
) -> Option<()> {
    let step = |element| {
        visit(element);
        None::<()>
    };
    find_in_short(heap, list, step).map(drop)
}

#[inline(always)]
fn append_short<'p>(env: Env<'p>, front: Term<'p>, back: Term<'p>) -> Option<Term<'p>> {
    if back.is_nil() {
        return for_each_short(env.heap(), front, drop).map(|()| front);
    }
    let mut copy = ListBuilder::new(env.heap());
    for_each_short(env.heap(), front, |element| copy.push(element))?;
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
    pace.for_each(list, |_| length += 1).await?;
    Ok(Term::count(length))
}

async fn append<'p>(
    env: Env<'p>,
    pace: &Pace,
    front: Term<'p>,
    back: Term<'p>,
) -> NativeResult<'p> {
    if back.is_nil() {
        return pace.for_each(front, drop).await.map(|()| front);
    }
    let mut copy = ListBuilder::new(env.heap());
    pace.for_each(front, |element| copy.push(element)).await?;
    Ok(copy.finish_with(back))
}
