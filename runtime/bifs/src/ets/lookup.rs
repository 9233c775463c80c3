//! `ets:lookup/2`, `lookup_element` and `member/2`.

use super::table::{Access, find};
use super::{BAD_KEY, REDUCTIONS};
use crate::prelude::*;

natives! {
    leaf "ets" "lookup" 2 => |env, table, key| {
        let table = find(env, table, Access::Read)?;
        table.read_stored(key, |objects| {
            env.charge(REDUCTIONS + objects.len());
            let copies = objects.iter().map(|object| table.store.copy_out(env.heap(), object));
            copies.rfold(Term::NIL, |later, object| env.cons(object, later))
        })
    };
    leaf "ets" "member" 2 => |env, table, key| {
        let table = find(env, table, Access::Read)?;
        env.charge(REDUCTIONS);
        Ok(table.read_stored(key, |objects| !objects.is_empty())?.into())
    };
    leaf "ets" "lookup_element" 3 => |env, table, key, position| {
        lookup_element(env, table, key, position)?.ok_or(BAD_KEY)
    };
    leaf "ets" "lookup_element" 4 => |env, table, key, position, default| {
        Ok(lookup_element(env, table, key, position)?.unwrap_or(default))
    };
}

#[inline(always)]
pub(super) fn copies<'p>(heap: Heap<'p>, objects: &[OwnedTerm]) -> Term<'p> {
    heap.charge(REDUCTIONS + objects.len());
    objects.iter().rfold(Term::NIL, |later, object| heap.cons(object.copy_to(heap), later))
}

/// `None` if the key is absent.
#[inline]
fn lookup_element<'p>(
    env: Env<'p>,
    table: Term<'p>,
    key: Term<'p>,
    position: Term<'p>,
) -> Result<Option<Term<'p>>, Failure<'p>> {
    let table = find(env, table, Access::Read)?;
    let index = position.as_usize().and_then(|position| position.checked_sub(1)).or_badarg()?;
    let element =
        |object: &OwnedTerm| table.store.copy_element(env.heap(), object, index).or_badarg();
    table.read_stored(key, |objects| {
        env.charge(REDUCTIONS + objects.len());
        match objects {
            [] => Ok(None),
            [object] if table.options.table_type.is_set() => element(object).map(Some),
            _ => (objects.iter().rev())
                .try_fold(Term::NIL, |later, object| Ok(env.cons(element(object)?, later)))
                .map(Some),
        }
    })?
}
