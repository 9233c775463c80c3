//! The natives on lists.

use crate::paced::{Pace, paced_natives};
use crate::prelude::*;

natives! {
    leaf "erlang" "hd" 1 => head;
    leaf "erlang" "tl" 1 => tail;
    leaf "erlang" "length" 1 => length_in_guard;
}

paced_natives! {
    pure "erlang" "length" 1 (list) => length;
    pure "erlang" "++" 2 (front, back) => append;
    pure "erlang" "append" 2 (front, back) => append;
    pure "lists" "reverse" 2 (list, tail) => reverse;
    pure "lists" "member" 2 (wanted, list) => member;
    pure "lists" "keyfind" 3 (key, position, list) => key_find;
    pure "lists" "keymember" 3 (key, position, list) => key_member;
    pure "lists" "keysearch" 3 (key, position, list) => key_search;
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

#[inline(always)]
async fn length<'p>(_: &'p Process, pace: &Pace, list: Term<'p>) -> NativeResult<'p> {
    let mut length = 0;
    pace.for_each(list, |_| length += 1).await?;
    Ok(Term::count(length))
}

#[inline(always)]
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

#[inline(always)]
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

#[inline(always)]
async fn member<'p>(
    _: &'p Process,
    pace: &Pace,
    wanted: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    or_false(pace.find_in(list, |element| wanted.identical(element).then_some(true.into())).await)
}

#[inline(always)]
async fn key_find<'p>(
    _: &'p Process,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    let index = position.as_usize().and_then(|position| position.checked_sub(1)).or_badarg()?;
    // Of the immediates, only an integer equals a term with another word: a float.
    let by_word = key.is_immediate() && !key.is_small();
    let has_key = |element: Term<'p>| {
        let other = *element.as_tuple()?.get(index)?;
        let is_equal = other == key
            || !(by_word || other.is_immediate() && key.is_immediate()) && key.equals(other);
        is_equal.then_some(element)
    };
    or_false(pace.find_in(list, has_key).await)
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
