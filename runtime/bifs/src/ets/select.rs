//! `ets:select`, `match`, `match_object` and the other natives that run a match specification over
//! a table.

use std::ops::ControlFlow;

use joist_term::pace::Pace;
use joist_vm::paced_natives;

use super::match_spec::{Machine, Program, compiled, keeps_key, source_of};
use super::options::TableType;
use super::store::index::Entry;
use super::table::{Access, Table, WRONG_TABLE_TYPE, find};
use super::traversal::Traversal;
use super::{END_OF_TABLE, TRUE};
use crate::prelude::*;

const BINDINGS: Atom = atom!("$$");
const OBJECT: Atom = atom!("$_");

paced_natives! {
    pure "ets" "select" 2 (table, spec) =>
        |p, pace, table, spec| Query::new(table, spec, false).all(p, pace);
    pure "ets" "select_reverse" 2 (table, spec) =>
        |p, pace, table, spec| Query::new(table, spec, true).all(p, pace);
    pure "ets" "match" 2 (table, head) =>
        |p, pace, table, head| Query::matching(p, table, head, BINDINGS).all(p, pace);
    pure "ets" "match_object" 2 (table, head) =>
        |p, pace, table, head| Query::matching(p, table, head, OBJECT).all(p, pace);

    pure "ets" "select" 3 (table, spec, limit) =>
        |p, pace, table, spec, limit| Query::new(table, spec, false).page(p, pace, limit);
    pure "ets" "select_reverse" 3 (table, spec, limit) =>
        |p, pace, table, spec, limit| Query::new(table, spec, true).page(p, pace, limit);
    pure "ets" "match" 3 (table, head, limit) =>
        |p, pace, table, head, most| Query::matching(p, table, head, BINDINGS).page(p, pace, most);
    pure "ets" "match_object" 3 (table, head, limit) =>
        |p, pace, table, head, most| Query::matching(p, table, head, OBJECT).page(p, pace, most);

    pure "ets" "select" 1 (continuation) => resume;
    pure "ets" "select_reverse" 1 (continuation) => resume;
    pure "ets" "match" 1 (continuation) => resume;
    pure "ets" "match_object" 1 (continuation) => resume;

    pure "ets" "select_count" 2 (table, spec) => count;
    effect "ets" "internal_select_delete" 2 (table, spec) => delete;
    effect "ets" "select_replace" 2 (table, spec) => replace;
}

#[derive(Clone, Copy)]
struct Query<'p> {
    table: Term<'p>,
    spec: Term<'p>,
    /// The compiled form of `spec`, once a continuation has needed it.
    compiled: Option<Term<'p>>,
    backwards: bool,
    cursor: Option<Term<'p>>,
    /// Results that the last page had no room for: one key of a bag can give many.
    surplus: Term<'p>,
}

impl<'p> Query<'p> {
    fn new(table: Term<'p>, spec: Term<'p>, backwards: bool) -> Self {
        Self { table, spec, compiled: None, backwards, cursor: None, surplus: Term::NIL }
    }

    fn matching(env: Env<'p>, table: Term<'p>, head: Term<'p>, result: Atom) -> Self {
        Self::new(table, env.list([env.tuple(&[head, Term::NIL, env.list([result])])]), false)
    }

    /// Up to `limit` results, and the query that is left unless the table has ended.
    async fn run(
        mut self,
        env: Env<'p>,
        pace: &Pace,
        limit: Option<usize>,
    ) -> Result<(Term<'p>, Option<Self>), Failure<'p>> {
        let table = find(env, self.table, Access::Read)?;
        let mut room = limit.filter(|limit| *limit > 0).or_badarg()?;
        let program = Program::compile(self.spec).ok().or_badarg()?;
        let (mut results, mut surplus) =
            (ListBuilder::new(env.heap()), ListBuilder::new(env.heap()));
        let mut earlier = self.surplus.iter();
        results.extend(earlier.by_ref().take(room).inspect(|_| room -= 1));

        let mut traversal = Traversal::new(&table, &program, self.backwards, self.cursor);
        let (mut machine, mut has_more) = (Machine::new(env, &program), true);
        while room > 0 && has_more {
            pace.spend(0).await;
            has_more = traversal.advance(env.heap(), pace, |_, objects| {
                for result in objects.iter().filter_map(|object| machine.select(object)) {
                    if room > 0 { &mut results } else { &mut surplus }.push(result);
                    room = room.saturating_sub(1);
                }
                if room > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        // As on OTP, only the continuation of an ordered set follows its name to another table.
        if has_more && table.options.table_type != TableType::OrderedSet {
            self.table = table.share().reference(env.heap());
        }
        self.cursor = traversal.cursor;
        self.surplus = surplus.finish_with(earlier.rest());
        Ok((results.finish(), has_more.then_some(self)))
    }

    async fn all(self, env: Env<'p>, pace: &Pace) -> NativeResult<'p> {
        Ok(self.run(env, pace, Some(usize::MAX)).await?.0)
    }

    /// A continuation has the shape that `ets:repair_continuation/2` expects of an ordered set's.
    async fn page(self, env: Env<'p>, pace: &Pace, limit: Term<'p>) -> NativeResult<'p> {
        let (results, rest) = self.run(env, pace, limit.as_usize()).await?;
        let continuation = rest.map_or(END_OF_TABLE, |rest| {
            let Self { table, backwards, cursor, surplus, .. } = rest;
            let spec = rest.compiled.unwrap_or_else(|| compiled(env.heap(), rest.spec));
            let (cursor, zero) = (cursor.unwrap_or(Term::NIL), Term::small(0));
            env.tuple(&[table, cursor, backwards.into(), limit, spec, surplus, zero, zero])
        });
        Ok(if results.is_nil() { END_OF_TABLE } else { env.tuple(&[results, continuation]) })
    }
}

async fn resume<'p>(env: Env<'p>, pace: &Pace, continuation: Term<'p>) -> NativeResult<'p> {
    if continuation == END_OF_TABLE {
        return Ok(END_OF_TABLE);
    }
    find(env, *continuation.as_tuple().and_then(<[_]>::first).or_badarg()?, Access::Read)?;
    let [table, cursor, backwards, limit, compiled, surplus, _, _] =
        continuation.as_array().or_badarg()?;
    let (spec, compiled) = (env.copy(source_of(compiled).or_badarg()?), Some(compiled));
    let backwards = backwards.as_boolean().filter(|_| surplus.is_list()).or_badarg()?;
    Query { table, spec, compiled, backwards, cursor: Some(cursor), surplus }
        .page(env, pace, limit)
        .await
}

async fn count<'p>(env: Env<'p>, pace: &Pace, table: Term<'p>, spec: Term<'p>) -> NativeResult<'p> {
    let table = find(env, table, Access::Read)?;
    let program = Program::compile(spec).ok().or_badarg()?;
    let mut traversal = Traversal::new(&table, &program, false, None);
    let (mut machine, mut count) = (Machine::new(env, &program), 0_usize);
    while traversal.advance(env.heap(), pace, |_, objects| {
        count += objects.iter().filter(|object| machine.accepts(object)).count();
        ControlFlow::Continue(())
    })? {
        pace.spend(0).await;
    }
    Ok(env.integer(count))
}

/// Finds the keys with an object whose result is `wanted`, and calls `change` for each under its
/// write lock. `change` must match again, since the objects may have changed in between.
async fn change_matching<'p>(
    env: Env<'p>,
    pace: &Pace,
    table: &Table,
    program: &Program<'p>,
    wanted: fn(Term<'_>) -> bool,
    change: fn(&mut Machine<'_, 'p>, Entry<'_>) -> usize,
) -> NativeResult<'p> {
    let mut traversal = Traversal::new(table, program, false, None);
    let mut machine = Machine::new(env, program);
    let (mut keys, mut count) = (Vec::new(), 0);
    loop {
        let has_more = traversal.advance(env.heap(), pace, |key, objects| {
            if objects.iter().any(|object| machine.run(object.term(), wanted) == Some(true)) {
                keys.push(env.copy(key));
            }
            ControlFlow::Continue(())
        })?;
        pace.note(keys.len() * 32);
        for key in keys.drain(..) {
            count += table.write(key, |entry| change(&mut machine, entry))?;
        }
        if !has_more {
            return Ok(env.integer(count));
        }
        pace.spend(0).await;
    }
}

async fn delete<'p>(
    env: Env<'p>,
    pace: &Pace,
    table: Term<'p>,
    spec: Term<'p>,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    let program = Program::compile(spec).ok().or_badarg()?;
    let remove = |machine: &mut Machine<'_, 'p>, entry: Entry<'_>| {
        entry.remove(|object| machine.accepts(object))
    };
    change_matching(env, pace, &table, &program, |result| result == TRUE, remove).await
}

async fn replace<'p>(
    env: Env<'p>,
    pace: &Pace,
    table: Term<'p>,
    spec: Term<'p>,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    if table.options.table_type == TableType::Bag {
        return Err(WRONG_TABLE_TYPE);
    }
    let program = Program::compile(spec).ok();
    let program = program.filter(|_| keeps_key(spec, table.options.key_index)).or_badarg()?;
    let rewrite = |machine: &mut Machine<'_, 'p>, mut entry: Entry<'_>| {
        let mut count = 0;
        for number in 0..entry.objects().len() {
            if let Some(new) = machine.run(entry.objects()[number].term(), |new| new.into()) {
                entry.replace(number, new);
                count += 1;
            }
        }
        count
    };
    change_matching(env, pace, &table, &program, |_| true, rewrite).await
}
