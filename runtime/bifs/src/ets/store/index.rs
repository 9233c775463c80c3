//! The objects of one part of a table, by key.
//!
//! An ordered table uses a tree. A hashed table keeps its keys in hash order, normally in a hash
//! index. While the hashes are spread unevenly it moves them to a tree, so no choice of keys takes
//! quadratic time.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use super::hash_index::{HashIndex, Spread};
use super::tree_index::{Place, TreeIndex};
use crate::prelude::*;

/// What `memory` counts for each object besides its term.
const OBJECT_OVERHEAD_WORDS: usize = 6;
const SCAN_BATCH: usize = 16;
/// A hashed table that uses a tree tries the hash index again after this many changes, plus one for
/// every eight keys.
const MIN_CHANGES_BETWEEN_REBUILDS: usize = 256;
/// When keys are inserted in hash order, the load counts as finished with about this many to go.
const LAST_KEYS: u64 = 16;

/// The objects of one key, oldest first. There is at least one.
pub enum Objects {
    One(OwnedTerm),
    /// Boxed, so that the common case stays small.
    Many(Box<Bag>),
}

pub struct Bag(Vec<OwnedTerm>);

impl Objects {
    #[inline(always)]
    pub fn as_slice(&self) -> &[OwnedTerm] {
        match self {
            Self::One(object) => std::slice::from_ref(object),
            Self::Many(bag) => &bag.0,
        }
    }

    #[inline(always)]
    fn as_mut_slice(&mut self) -> &mut [OwnedTerm] {
        match self {
            Self::One(object) => std::slice::from_mut(object),
            Self::Many(bag) => &mut bag.0,
        }
    }

    #[inline(always)]
    fn key(&self, key_index: usize) -> Foreign<'_> {
        elements(&self.as_slice()[0])[key_index]
    }
}

#[inline(always)]
pub fn elements(object: &OwnedTerm) -> &[Foreign<'_>] {
    object.term().as_tuple().unwrap_or_default()
}

/// A key, and its hash or its rank.
#[derive(Clone, Copy)]
pub struct Probe<'k> {
    pub key: Term<'k>,
    pub sort_key: u64,
}

type Visitor<'a> = &'a mut dyn FnMut(Term<'_>, &[OwnedTerm]) -> ControlFlow<()>;

/// Where a scan begins.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Edge,
    Past(Probe<'a>),
    /// In an ordered table, at the gap after the keys that this accepts.
    Gap(&'a dyn Fn(Term<'_>) -> bool),
}

enum Keys {
    Hashed(HashIndex<Objects>),
    Tree(TreeIndex<Objects>),
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub objects: usize,
    pub words: usize,
}

impl Totals {
    #[inline]
    fn add(&mut self, object: &OwnedTerm) {
        self.objects += 1;
        self.words += object.words() + OBJECT_OVERHEAD_WORDS;
    }

    #[inline]
    fn subtract(&mut self, object: &OwnedTerm) {
        self.objects -= 1;
        self.words -= object.words() + OBJECT_OVERHEAD_WORDS;
    }
}

pub struct Index {
    keys: Keys,
    key_index: usize,
    is_ordered: bool,
    /// While a hashed table uses a tree: the changes left before the next rebuild.
    until_rebuild: usize,
    /// Each rebuild on schedule allows one early one.
    may_rebuild_early: bool,
    pub totals: Totals,
}

impl Index {
    pub fn new(ordered: bool, key_index: usize) -> Self {
        let keys =
            if ordered { Keys::Tree(TreeIndex::new()) } else { Keys::Hashed(HashIndex::new()) };
        Self {
            keys,
            key_index,
            is_ordered: ordered,
            until_rebuild: 0,
            may_rebuild_early: true,
            totals: Totals::default(),
        }
    }

    /// Called after a key is inserted or removed.
    #[inline(always)]
    fn note_change(&mut self, sort_key: u64, spread: Spread) {
        let is_tree_of_hashes = !self.is_ordered && matches!(self.keys, Keys::Tree(_));
        if spread == Spread::Uneven || is_tree_of_hashes {
            self.rebuild_if_due(sort_key);
        }
    }

    /// A table may never change after it is loaded, so the last keys of a load trigger an early
    /// rebuild.
    #[inline(never)]
    fn rebuild_if_due(&mut self, sort_key: u64) {
        match &self.keys {
            Keys::Tree(_) if self.until_rebuild > 0 => {
                self.until_rebuild -= 1;
                let from_end = sort_key.min(!sort_key) / LAST_KEYS;
                let is_at_end = from_end < u64::MAX / self.totals.objects.max(1) as u64;
                if is_at_end && std::mem::take(&mut self.may_rebuild_early) {
                    self.rebuild();
                }
            }
            Keys::Tree(_) => {
                self.may_rebuild_early = true;
                self.rebuild();
            }
            Keys::Hashed(_) => self.rebuild(),
        }
    }

    /// Moves a hash index to a tree, or a tree back if its hashes are spread evenly. That takes
    /// linear time, which is amortised over the changes between two rebuilds.
    fn rebuild(&mut self) {
        let count = match &mut self.keys {
            Keys::Hashed(hashed) => {
                let tree = TreeIndex::build(hashed.take());
                let count = tree.len();
                self.keys = Keys::Tree(tree);
                count
            }
            Keys::Tree(tree) => {
                let count = tree.len();
                if Spread::of(tree.ranks(), count) == Spread::Even {
                    self.keys = Keys::Hashed(HashIndex::build(tree.take(), count));
                }
                count
            }
        };
        self.until_rebuild = MIN_CHANGES_BETWEEN_REBUILDS + count / 8;
        joist_term::reductions::charge_words(4 * count);
    }

    #[inline(always)]
    fn search(&self, Probe { key, sort_key }: Probe<'_>) -> Result<Place, Place> {
        let exactly = |objects: &Objects| match objects.key(self.key_index) {
            other if other.identical(key) => Ordering::Equal,
            other => other.inspect(|other| other.compare_keys(key)),
        };
        match &self.keys {
            Keys::Tree(tree) => tree.search(sort_key, |objects| match self.is_ordered {
                true => objects.key(self.key_index).compare(key),
                false => exactly(objects),
            }),
            Keys::Hashed(hashed) => {
                let place = |index| Place { leaf: 0, index };
                let compare = |objects: &Objects| {
                    objects.as_slice()[0].prefetch();
                    exactly(objects)
                };
                hashed.search(sort_key, compare).map(place).map_err(place)
            }
        }
    }

    #[inline(always)]
    fn at(&self, place: Result<Place, Place>) -> &[OwnedTerm] {
        match (&self.keys, place) {
            (Keys::Tree(tree), Ok(place)) => tree.get(place).as_slice(),
            (Keys::Hashed(hashed), Ok(place)) => {
                hashed.get(place.index).map_or(&[], Objects::as_slice)
            }
            (_, Err(_)) => &[],
        }
    }

    #[inline]
    pub fn get(&self, probe: Probe<'_>) -> &[OwnedTerm] {
        self.at(self.search(probe))
    }

    #[inline]
    pub fn entry(&mut self, probe: Probe<'_>) -> Entry<'_> {
        Entry { place: self.search(probe), sort_key: probe.sort_key, index: self }
    }

    /// Gives `visit` each key with its objects. Only an ordered table can be scanned backwards.
    pub fn scan(&self, start: Start<'_>, backwards: bool, visit: Visitor<'_>) -> ControlFlow<()> {
        let gap = match (start, &self.keys) {
            (Start::Past(probe), _) => match self.search(probe) {
                Ok(place) => Place { index: place.index + usize::from(!backwards), ..place },
                Err(gap) => gap,
            },
            (Start::Gap(is_before), Keys::Tree(tree)) if self.is_ordered => {
                tree.partition_point(|objects| objects.key(self.key_index).inspect(is_before))
            }
            (Start::Edge, Keys::Tree(tree)) if backwards => tree.end(),
            _ => Place::default(),
        };
        match &self.keys {
            Keys::Hashed(hashed) => self.visit_all(hashed.from(gap.index), visit),
            Keys::Tree(tree) if backwards => self.visit_all(tree.back_from(gap), visit),
            Keys::Tree(tree) => self.visit_all(tree.from(gap), visit),
        }
    }

    /// Objects are scattered in memory. Reading several keys before visiting any lets their cache
    /// misses overlap. The batches start small, since many scans need only a few keys.
    fn visit_all<'a>(
        &self,
        mut entries: impl Iterator<Item = &'a Objects>,
        visit: Visitor<'_>,
    ) -> ControlFlow<()> {
        let Some(first) = entries.next() else { return ControlFlow::Continue(()) };
        first.key(self.key_index).inspect(|key| visit(key, first.as_slice()))?;
        let (mut batch, mut size) = ([(Foreign::from(Term::NIL), &[][..]); SCAN_BATCH], 2);
        loop {
            let mut count = 0;
            for (place, objects) in batch[..size].iter_mut().zip(&mut entries) {
                *place = (objects.key(self.key_index), objects.as_slice());
                count += 1;
            }
            batch[..count]
                .iter()
                .try_for_each(|(key, objects)| key.inspect(|key| visit(key, objects)))?;
            if count < size {
                return ControlFlow::Continue(());
            }
            size = SCAN_BATCH.min(2 * size);
        }
    }

    /// How many slots `ets:slot/2` sees.
    pub fn slot_count(&self) -> usize {
        match &self.keys {
            Keys::Hashed(hashed) => hashed.capacity().max(1),
            Keys::Tree(_) if self.is_ordered => self.totals.objects,
            Keys::Tree(tree) => tree.len().max(1),
        }
    }

    pub fn slot(&self, number: usize) -> Vec<&OwnedTerm> {
        match &self.keys {
            Keys::Hashed(hashed) => hashed.bucket(number).flat_map(Objects::as_slice).collect(),
            Keys::Tree(tree) => tree.nth(number).into_iter().flat_map(Objects::as_slice).collect(),
        }
    }

    pub fn for_each_slot(&self, visit: &mut dyn FnMut(&[&OwnedTerm])) {
        joist_term::reductions::charge_words(self.slot_count());
        match &self.keys {
            Keys::Hashed(_) => (0..self.slot_count()).for_each(|number| visit(&self.slot(number))),
            Keys::Tree(tree) => {
                tree.from(Place::default()).for_each(|it| visit(&Vec::from_iter(it.as_slice())));
            }
        }
    }

    /// Takes everything out.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.is_ordered, self.key_index))
    }

    /// Lets the caller free the objects a few at a time.
    pub fn into_objects(self) -> Box<dyn Iterator<Item = (u64, Objects)> + Send> {
        match self.keys {
            Keys::Hashed(mut hashed) => Box::new(hashed.take()),
            Keys::Tree(mut tree) => Box::new(tree.take()),
        }
    }

    /// Takes about the later half of an ordered index, and gives it with its first key.
    pub fn split(&mut self) -> Option<(OwnedTerm, Self)> {
        let Keys::Tree(tree) = &mut self.keys else { return None };
        let upper = tree.split_off_half()?;
        let mut totals = Totals::default();
        for object in upper.from(Place::default()).flat_map(Objects::as_slice) {
            totals.add(object);
            self.totals.subtract(object);
        }
        let first = upper.get(Place::default()).key(self.key_index).into();
        Some((first, Self { keys: Keys::Tree(upper), totals, ..*self }))
    }
}

/// One key of an index that may be changed, whether or not it has objects. The objects that are
/// put in must have that key.
pub struct Entry<'a> {
    index: &'a mut Index,
    place: Result<Place, Place>,
    sort_key: u64,
}

impl Entry<'_> {
    #[inline(always)]
    pub fn objects(&self) -> &[OwnedTerm] {
        self.index.at(self.place)
    }

    #[inline(always)]
    fn parts(&mut self) -> Option<(&mut Objects, &mut Totals)> {
        let objects = match &mut self.index.keys {
            Keys::Hashed(hashed) => hashed.get_mut(self.place.ok()?.index)?,
            Keys::Tree(tree) => tree.get_mut(self.place.ok()?),
        };
        Some((objects, &mut self.index.totals))
    }

    /// Adds an object after those that the key has.
    #[inline]
    pub fn push(mut self, object: OwnedTerm) {
        self.index.totals.add(&object);
        if let Some((objects, _)) = self.parts() {
            match objects {
                Objects::Many(bag) => bag.0.push(object),
                Objects::One(first) => {
                    *objects = Objects::Many(Box::new(Bag(vec![std::mem::take(first), object])));
                }
            }
        } else if let Err(gap) = self.place {
            let mut spread = Spread::Even;
            match &mut self.index.keys {
                Keys::Hashed(hashed) => {
                    spread = hashed.insert(gap.index, self.sort_key, Objects::One(object))
                }
                Keys::Tree(tree) => tree.insert(gap, self.sort_key, Objects::One(object)),
            }
            self.index.note_change(self.sort_key, spread);
        }
    }

    #[inline]
    pub fn replace(&mut self, number: usize, object: OwnedTerm) {
        if let Some((objects, totals)) = self.parts() {
            totals.add(&object);
            totals.subtract(&std::mem::replace(&mut objects.as_mut_slice()[number], object));
        }
    }

    /// Makes this the key's only object, in a table that allows no more.
    #[inline]
    pub fn set(mut self, object: OwnedTerm) {
        if self.place.is_ok() { self.replace(0, object) } else { self.push(object) }
    }

    /// Changes elements of the only object in place, if all old and new values are immediates.
    #[inline]
    pub fn patch(&mut self, changes: &[(usize, Term<'_>)]) -> bool {
        let Some((Objects::One(object), _)) = self.parts() else { return false };
        object.set_immediates(changes)
    }

    /// Removes the objects that `is_unwanted` accepts, and counts them.
    #[inline]
    pub fn remove(mut self, mut is_unwanted: impl FnMut(&OwnedTerm) -> bool) -> usize {
        let Some((objects, totals)) = self.parts() else { return 0 };
        let before = totals.objects;
        let mut stays = |object: &OwnedTerm| {
            let goes = is_unwanted(object);
            if goes {
                totals.subtract(object);
            }
            !goes
        };
        let is_empty = match objects {
            Objects::One(object) => !stays(object),
            Objects::Many(bag) => {
                bag.0.retain(stays);
                bag.0.is_empty()
            }
        };
        if let (true, Ok(place)) = (is_empty, self.place) {
            let mut spread = Spread::Even;
            match &mut self.index.keys {
                Keys::Hashed(hashed) => spread = hashed.remove(place.index),
                Keys::Tree(tree) => drop(tree.remove(place)),
            }
            self.index.note_change(self.sort_key, spread);
        }
        before - self.index.totals.objects
    }
}

#[cfg(test)]
mod tests;
