//! The natives of the `lists` module: `reverse/2`, `member/2` and the searches by key.

use joist_term::pace::{Pace, find_in_short, in_one_stretch};
use joist_vm::paced_natives;

use crate::prelude::*;

paced_natives! {
    pure "lists" "reverse" 2 (list, tail) => reverse, |env, list, mut tail| {
        in_one_stretch(env.heap(), |most| env.reverse_onto(&mut tail, list, most))?;
        Some(tail)
    };
    pure "lists" "member" 2 (wanted, list) => member, |env, wanted, list| {
        let found = match wanted.is_immediate() {
            true => find_in_short(env.heap(), list, |element| (element == wanted).then_some(())),
            false => find_in_short(env.heap(), list, |other| wanted.identical(other).then_some(())),
        };
        Some(found?.is_some().into())
    };
    pure "lists" "keyfind" 3 (key, position, list) => key_find, key_find_short;
    pure "lists" "keymember" 3 (key, position, list) => key_member, |env, key, position, list| {
        Some(key_find_short(env, key, position, list)?.is_boxed().into())
    };
    pure "lists" "keysearch" 3 (key, position, list) => key_search;
}

async fn reverse<'p>(
    env: Env<'p>,
    pace: &Pace,
    list: Term<'p>,
    mut tail: Term<'p>,
) -> NativeResult<'p> {
    pace.in_stretches(list, |list, most| env.reverse_onto(&mut tail, list, most)).await?;
    Ok(tail)
}

/// What a search found, or `false` at the end of a proper list.
#[inline(always)]
fn or_false<'p>(outcome: Result<Term<'p>, Term<'p>>) -> NativeResult<'p> {
    outcome.or_else(|tail| tail.is_nil().then_some(false.into()).or_badarg())
}

async fn member<'p>(_: Env<'p>, pace: &Pace, wanted: Term<'p>, list: Term<'p>) -> NativeResult<'p> {
    or_false(pace.find_in(list, |element| wanted.identical(element).then_some(true.into())).await)
}

async fn key_find<'p>(
    _: Env<'p>,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    or_false(pace.find_in(list, with_key(key, position).or_badarg()?).await)
}

#[inline(never)]
fn key_find_short<'p>(
    env: Env<'p>,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> Option<Term<'p>> {
    let index = position.as_usize()?.checked_sub(1)?;
    // Each common kind of key has a loop of its own, with no test that it does not need.
    let found = if key.is_small() {
        let is_equal = |other: Term<'_>| other == key || other.is_float() && key.equals(other);
        find_in_short(env.heap(), list, with_element(index, is_equal))
    } else if key.is_immediate() {
        find_in_short(env.heap(), list, with_element(index, |other| other == key))
    } else {
        find_in_short(env.heap(), list, with_key(key, position)?)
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
    // The only immediate that can equal a different word is an integer, which may equal a float.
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
    env: Env<'p>,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    Ok(key_find(env, pace, key, position, list).await?.is_boxed().into())
}

async fn key_search<'p>(
    env: Env<'p>,
    pace: &Pace,
    key: Term<'p>,
    position: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    let found = key_find(env, pace, key, position, list).await?;
    Ok(if found.is_boxed() { env.tuple(&[atom!("value"), found]) } else { found })
}
