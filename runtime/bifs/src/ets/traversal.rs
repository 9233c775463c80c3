//! Visits the keys that a match specification could match, in steps between which it can yield.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use joist_term::pace::Pace;
use smallvec::SmallVec;

use super::match_spec::{Program, is_ground, is_variable, subterms};
use super::options::TableType;
use super::store::index::Start;
use super::table::Table;
use crate::prelude::*;

/// The work of matching one object.
const OBJECT_WORK: usize = 8;

pub(super) struct Traversal<'t, 'a> {
    table: &'t Table,
    backwards: bool,
    /// The key pattern of each clause that can match.
    patterns: SmallVec<[Term<'a>; 2]>,
    /// The patterns have no variables, so they are looked up. They are distinct, with the next one
    /// last.
    by_lookup: bool,
    /// The key that was visited last.
    pub cursor: Option<Term<'a>>,
}

impl<'t, 'a> Traversal<'t, 'a> {
    pub(super) fn new(
        table: &'t Table,
        program: &Program<'a>,
        backwards: bool,
        cursor: Option<Term<'a>>,
    ) -> Self {
        let pattern = |head| if is_variable(head) { Some(head) } else { table.key_of(head) };
        let mut patterns: SmallVec<[_; 2]> = program.heads().filter_map(pattern).collect();
        let ordered = table.options.table_type == TableType::OrderedSet;
        let by_lookup = patterns.iter().copied().all(is_ground);
        let backwards = backwards && ordered;
        if by_lookup {
            let order = |left: Term<'_>, right: Term<'_>| match (ordered, backwards) {
                (true, false) => left.compare(right),
                (true, true) => right.compare(left),
                (false, _) => left.compare_keys(right),
            };
            patterns.retain(|key| cursor.is_none_or(|cursor| order(cursor, *key).is_lt()));
            patterns.sort_by(|left, right| order(*right, *left));
            patterns.dedup_by(|left, right| order(*left, *right).is_eq());
        } else if !ordered || patterns.iter().copied().any(is_variable) {
            patterns.clear();
        }
        Self { table, backwards, patterns, by_lookup, cursor }
    }

    /// Visits keys until `visit` breaks or it is time to yield. Returns `false` at the end of the
    /// table.
    pub(super) fn advance(
        &mut self,
        heap: Heap<'a>,
        pace: &Pace,
        mut visit: impl FnMut(Term<'_>, &[OwnedTerm]) -> ControlFlow<()>,
    ) -> Result<bool, Failure<'static>> {
        let store = &self.table.store;
        let mut should_continue = |key: Term<'_>, objects: &[OwnedTerm]| {
            pace.note(OBJECT_WORK * objects.len().max(1));
            visit(key, objects).is_continue() && !pace.is_due()
        };
        if self.by_lookup {
            while let Some(key) = self.patterns.pop() {
                if !self.table.read(key, |objects| should_continue(key, objects))? {
                    self.cursor = Some(key);
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        let all_compare =
            |key: Term<'_>, side| self.patterns.iter().all(|p| compare_to_prefix(key, *p) == side);
        let far_side = if self.backwards { Ordering::Less } else { Ordering::Greater };
        let is_before_gap = |key: Term<'_>| match self.backwards {
            true => !all_compare(key, Ordering::Greater),
            false => all_compare(key, Ordering::Less),
        };
        let is_bounded = !self.patterns.is_empty();
        let start = match self.cursor {
            Some(key) => Start::Past(store.probe(key)),
            None if is_bounded => Start::Gap(&is_before_gap),
            None => Start::Edge,
        };
        let mut stopped_at = None;
        let _ = store.scan(start, self.backwards, |key, objects| {
            if is_bounded && all_compare(key, far_side) {
                return ControlFlow::Break(());
            } else if should_continue(key, objects) {
                return ControlFlow::Continue(());
            }
            stopped_at = Some(heap.copy(key));
            ControlFlow::Break(())
        });
        self.cursor = stopped_at;
        self.table.unless_deleted(stopped_at.is_some())
    }
}

/// Compares a key with the bound prefix of a pattern: the part before its first variable or map.
fn compare_to_prefix<'a>(key: Term<'a>, pattern: Term<'a>) -> Ordering {
    let mut pending = SmallVec::<[_; 4]>::new();
    let mut pairs = std::slice::from_ref(&key).iter().zip(std::slice::from_ref(&pattern));
    loop {
        let Some((&key, &pattern)) = pairs.next() else {
            let Some(outer) = pending.pop() else { return Ordering::Equal };
            pairs = outer;
            continue;
        };
        if is_variable(pattern) || pattern.is_map() {
            return Ordering::Equal;
        } else if let Some((keys, patterns)) = subterms(key).zip(subterms(pattern))
            && keys.len() == patterns.len()
            && key.is_cons() == pattern.is_cons()
        {
            let outer = std::mem::replace(&mut pairs, keys.iter().zip(patterns));
            if outer.len() > 0 {
                pending.push(outer);
            }
        } else if let order @ (Ordering::Less | Ordering::Greater) = key.compare(pattern) {
            return order;
        }
    }
}
