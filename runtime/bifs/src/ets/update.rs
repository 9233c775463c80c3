//! `update_counter` and `update_element`, which change an object under its lock.

use std::cell::RefCell;

use joist_term::foreign_reader;
use joist_term::heap::ScratchMemory;
use smallvec::SmallVec;

use super::table::{Access, Table, WRONG_TABLE_TYPE, find};
use super::{BAD_KEY, REDUCTIONS};
use crate::erlang::operators::arithmetic::add;
use crate::prelude::*;

/// Indices and their new values, in the order in which they are set.
type Changes<'a> = SmallVec<[(usize, Term<'a>); 4]>;

natives! {
    leaf "ets" "update_counter" 3 => |env, table, key, operations| {
        update_counter(env, table, key, operations, None)
    };
    leaf "ets" "update_counter" 4 => |env, table, key, operations, default| {
        update_counter(env, table, key, operations, Some(default))
    };
    leaf "ets" "update_element" 3 => |env, table, key, changes| {
        update_element(env, table, key, changes, None)
    };
    leaf "ets" "update_element" 4 => |env, table, key, changes, default| {
        update_element(env, table, key, changes, Some(default))
    };
}

/// Applies the changes that `plan` computes for the key's object, or else for the default. Returns
/// `false` if there is neither.
#[inline(always)]
fn update<'p>(
    env: Env<'p>,
    table: &Table,
    key: Term<'p>,
    default: Option<Term<'p>>,
    changes: &mut Changes<'p>,
    plan: impl FnOnce(&[Term<'_>], &mut Changes<'p>) -> Result<(), Failure<'p>>,
) -> Result<bool, Failure<'p>> {
    if default.is_some_and(|default| table.key_of(default).is_none()) {
        return Err(Failure::BadargBecause(atom!("default")));
    }
    env.charge(REDUCTIONS);
    table.write(key, |mut entry| {
        let is_new = entry.objects().is_empty();
        foreign_reader!(reader);
        let stored = entry.objects().first().map(|object| reader.read(object));
        let Some(old) = stored.or(default).and_then(Term::as_tuple) else { return Ok(false) };
        plan(old, changes)?;
        if !entry.patch(changes) {
            let old = entry.objects().first().map(|object| reader.read(object)).or(default);
            let old = old.and_then(Term::as_tuple).unwrap_or_default();
            let new_key = is_new.then_some((table.options.key_index, key));
            let new = copy_with(old, changes.iter().copied().chain(new_key));
            entry.set(new);
        }
        Ok(true)
    })?
}

/// A tuple of these elements, with those at the given indices replaced.
#[inline]
fn copy_with<'a>(old: &[Term<'a>], changes: impl Iterator<Item = (usize, Term<'a>)>) -> OwnedTerm {
    thread_local!(static SCRATCH: RefCell<ScratchMemory> = RefCell::default());
    SCRATCH.with_borrow_mut(|memory| {
        scratch_heap!(heap in *memory);
        let edit = |copy: &mut [_]| changes.for_each(|(index, value)| copy[index] = value);
        OwnedTerm::new(heap.tuple_edited(&[old], edit))
    })
}

/// The index of an element that may be changed.
#[inline(always)]
fn index_of(table: &Table, position: Term<'_>, arity: usize) -> Result<usize, Failure<'static>> {
    match position.as_small().or_badarg()?.wrapping_sub(1) as usize {
        index if index == table.options.key_index => Err(Failure::BadargBecause(atom!("keypos"))),
        index if index >= arity => Err(Failure::BadargBecause(atom!("position"))),
        index => Ok(index),
    }
}

/// Calls `action` for one operation, or for each of a list.
#[inline(always)]
fn for_each<'p>(
    operations: Term<'p>,
    mut action: impl FnMut(Term<'p>) -> Result<(), Failure<'p>>,
) -> Result<(), Failure<'p>> {
    if !operations.is_list() {
        return action(operations);
    }
    let mut list = operations.iter();
    list.try_for_each(action)?;
    list.rest().is_nil().then_some(()).or_badarg()
}

#[inline(always)]
fn update_counter<'p>(
    env: Env<'p>,
    table: Term<'p>,
    key: Term<'p>,
    operations: Term<'p>,
    default: Option<Term<'p>>,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    if !table.options.table_type.is_set() {
        return Err(WRONG_TABLE_TYPE);
    }
    let after_key = [Term::count(table.options.key_index + 2), operations];
    let plan = |old: &[Term<'_>], changes: &mut Changes<'p>| {
        for_each(operations, |operation| {
            let parts =
                if operations.is_integer() { Some(&after_key[..]) } else { operation.as_tuple() };
            let ([position, amount], limits) =
                parts.and_then(<[_]>::split_first_chunk).or_badarg()?;
            let is_sound = matches!(limits, [] | [_, _]) && limits.iter().all(|it| it.is_integer());
            (is_sound && amount.is_integer()).then_some(()).or_badarg()?;
            let index = index_of(&table, *position, old.len())?;
            let changed = changes.iter().rfind(|(other, _)| *other == index).map(|change| change.1);
            let current = changed.unwrap_or_else(|| env.copy(old[index]));
            current.is_integer().then_some(()).or_badarg()?;
            let sum = add(env.heap(), current, *amount)?;
            changes.push((index, within_limits(sum, *amount, limits)));
            Ok(())
        })
    };
    let mut changes = Changes::new();
    update(env, &table, key, default, &mut changes, plan)?.then_some(()).ok_or(BAD_KEY)?;
    Ok(match operations.is_list() {
        true => env.list(changes.iter().map(|(_, value)| *value)),
        false => changes[0].1,
    })
}

/// `limits` is empty, or a threshold and the value to set when the sum passes it.
#[inline(always)]
fn within_limits<'p>(sum: Term<'p>, amount: Term<'p>, limits: &[Term<'p>]) -> Term<'p> {
    let [threshold, reset] = *limits else { return sum };
    let order = sum.compare(threshold);
    let has_passed =
        if amount.compare(Term::small(0)).is_lt() { order.is_lt() } else { order.is_gt() };
    if has_passed { reset } else { sum }
}

#[inline(always)]
fn update_element<'p>(
    env: Env<'p>,
    table: Term<'p>,
    key: Term<'p>,
    wanted: Term<'p>,
    default: Option<Term<'p>>,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    table.options.table_type.is_set().then_some(()).or_badarg()?;
    let plan = |old: &[Term<'_>], changes: &mut Changes<'p>| {
        for_each(wanted, |change| {
            let [position, value] = change.as_array().or_badarg()?;
            changes.push((index_of(&table, position, old.len())?, value));
            Ok(())
        })
    };
    Ok(update(env, &table, key, default, &mut Changes::new(), plan)?.into())
}
