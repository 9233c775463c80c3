//! The natives on lists.

use crate::paced::{Pace, find_in_short, paced_natives};
use crate::prelude::*;

natives! {
    leaf "erlang" "hd" 1 => head;
    leaf "erlang" "tl" 1 => tail;
    leaf "erlang" "length" 1 => length_in_guard;

}

paced_natives! {
    pure "erlang" "length" 1 (list) => length, |process, list| {
        let mut length = 0;
        for_each_short(process, list, |_| length += 1)?;
        Some(Term::count(length))
    };
    pure "erlang" "++" 2 (front, back) => append, append_short;
    pure "erlang" "append" 2 (front, back) => append, append_short;
    pure "lists" "reverse" 2 (list, tail) => reverse, |process, list, mut tail| {
        for_each_short(process, list, |element| tail = process.cons(element, tail))?;
        Some(tail)
    };
    pure "lists" "member" 2 (wanted, list) => member, |process, wanted, list| {
        let found = match wanted.is_immediate() {
            true => find_in_short(process, list, |element| (element == wanted).then_some(())),
            false => find_in_short(process, list, |other| wanted.identical(other).then_some(())),
        };
        Some(found?.is_some().into())
    };
    pure "lists" "keyfind" 3 (key, position, list) => key_find, key_find_short;
    pure "lists" "keymember" 3 (key, position, list) => key_member, |process, key, position, list| {
        Some(key_find_short(process, key, position, list)?.is_boxed().into())
    };
    pure "lists" "keysearch" 3 (key, position, list) => key_search;
}

#[inline(always)]
fn for_each_short<'p>(heap: &Heap, list: Term<'p>, mut visit: impl FnMut(Term<'p>)) -> Option<()> {
    let step = |element| {
        visit(element);
        None::<()>
    };
    find_in_short(heap, list, step).map(drop)
}

#[inline(always)]
fn append_short<'p>(process: &'p Process, front: Term<'p>, back: Term<'p>) -> Option<Term<'p>> {
    if back.is_nil() {
        return for_each_short(process, front, drop).map(|()| front);
    }
    let mut copy = ListBuilder::new(process);
    for_each_short(process, front, |element| copy.push(element))?;
    Some(copy.finish_with(back))
}

pub fn head<'p>(_: &'p Process, list: Term<'p>) -> NativeResult<'p> {
    Ok(list.as_cons().or_badarg()?.0)
}

pub fn tail<'p>(_: &'p Process, list: Term<'p>) -> NativeResult<'p> {
    Ok(list.as_cons().or_badarg()?.1)
}

/// A guard cannot suspend, so it pays afterwards.
pub fn length_in_guard<'p>(process: &'p Process, list: Term<'p>) -> NativeResult<'p> {
    let length = list.list_length().or_badarg()?;
    process.charge(length / 16);
    Ok(Term::count(length))
}

async fn length<'p>(_: &'p Process, pace: &Pace, list: Term<'p>) -> NativeResult<'p> {
    let mut length = 0;
    pace.for_each(list, |_| length += 1).await?;
    Ok(Term::count(length))
}

async fn append<'p>(
    process: &'p Process,
    pace: &Pace,
    front: Term<'p>,
    back: Term<'p>,
) -> NativeResult<'p> {
    if back.is_nil() {
        return pace.for_each(front, drop).await.map(|()| front);
    }
    let mut copy = ListBuilder::new(process);
    pace.for_each(front, |element| copy.push(element)).await?;
    Ok(copy.finish_with(back))
}

async fn reverse<'p>(
    process: &'p Process,
    pace: &Pace,
    list: Term<'p>,
    mut tail: Term<'p>,
) -> NativeResult<'p> {
    pace.for_each(list, |element| tail = process.cons(element, tail)).await?;
    Ok(tail)
}

/// What a search found, or `false` at the end of a proper list.
#[inline(always)]
fn or_false<'p>(outcome: Result<Term<'p>, Term<'p>>) -> NativeResult<'p> {
    outcome.or_else(|tail| tail.is_nil().then_some(false.into()).or_badarg())
}

async fn member<'p>(
    _: &'p Process,
    pace: &Pace,
    wanted: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    or_false(pace.find_in(list, |element| wanted.identical(element).then_some(true.into())).await)
}

async fn key_find<'p>(
    _: &'p Process,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    or_false(pace.find_in(list, with_key(key, position).or_badarg()?).await)
}

#[inline(never)]
fn key_find_short<'p>(
    process: &'p Process,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> Option<Term<'p>> {
    let index = position.as_usize()?.checked_sub(1)?;
    // Each common kind of key has a loop of its own, with no test that it does not need.
    let found = if key.is_small() {
        let is_equal = |other: Term<'_>| other == key || other.is_float() && key.equals(other);
        find_in_short(process, list, with_element(index, is_equal))
    } else if key.is_immediate() {
        find_in_short(process, list, with_element(index, |other| other == key))
    } else {
        find_in_short(process, list, with_key(key, position)?)
    };
    Some(found?.unwrap_or(false.into()))
}

#[inline(always)]
fn with_element<'p>(
    index: usize,
    is_wanted: impl Fn(Term<'p>) -> bool,
) -> impl Fn(Term<'p>) -> Option<Term<'p>> {
    move |tuple| is_wanted(*tuple.as_tuple()?.get(index)?).then_some(tuple)
}

/// Accepts a tuple whose element at `position` equals `key`.
#[inline(always)]
fn with_key<'p>(
    key: Term<'p>,
    position: Term<'p>,
) -> Option<impl Fn(Term<'p>) -> Option<Term<'p>>> {
    let index = position.as_usize()?.checked_sub(1)?;
    // Of the immediates, only an integer equals a term with another word: a float.
    let has_equals = key.is_small() || !key.is_immediate();
    let bits = key.as_bits().map(|bits| bits.length);
    Some(with_element(index, move |other| {
        let may_equal = || match bits {
            Some(_) => other.as_bits().map(|bits| bits.length) == bits,
            None => has_equals && !(other.is_immediate() && key.is_immediate()),
        };
        other == key || may_equal() && key.equals(other)
    }))
}

async fn key_member<'p>(
    process: &'p Process,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    Ok(key_find(process, pace, key, position, list).await?.is_boxed().into())
}

async fn key_search<'p>(
    process: &'p Process,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    let found = key_find(process, pace, key, position, list).await?;
    Ok(if found.is_boxed() { process.tuple(&[atom!("value"), found]) } else { found })
}
