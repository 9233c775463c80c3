//! A table's objects and their locks.
//!
//! Without `write_concurrency` there is one part, and the store's lock is the only one. With it, an
//! operation on one key takes that lock for reading and then locks the key's part. A hashed table
//! then has a fixed number of parts, and an ordered one splits a part when writers contend for it.

mod hash_index;
pub mod index;
mod packing;
mod rank;
mod tree_index;

use std::ops::ControlFlow;
use std::slice::from_ref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use joist_vm::striped::{OptionalLock, Padded, STRIPES, StripedLock};

use self::index::{Entry, Index, Objects, Probe, Start, Totals, elements};
use self::rank::rank;
use super::options::{Concurrency, Options, TableType};
use crate::prelude::*;

const MAX_PARTS: usize = 64;
/// A part is split once writers have had to wait for it this often.
const WAITS_BEFORE_SPLIT: u32 = 16;
const ODD_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

struct Part {
    /// In an ordered table, every part but the first has the least key that belongs in it.
    least_key: OwnedTerm,
    least_rank: u64,
    /// On its own cache line, so that finding a part reads nothing that is written.
    locked: Padded<(OptionalLock<Index>, AtomicU32)>,
}

impl Part {
    fn new(least_key: OwnedTerm, index: Index, is_locking: bool) -> Self {
        let locked = Padded((OptionalLock::new(index, is_locking), AtomicU32::new(0)));
        Self { least_rank: least_key.term().inspect(rank), least_key, locked }
    }

    #[inline(always)]
    fn read<R>(&self, reader: impl FnOnce(&Index) -> R) -> R {
        self.locked.0.0.read(reader)
    }

    fn index_mut(&mut self) -> &mut Index {
        self.locked.0.0.get_mut()
    }
}

pub struct Store {
    parts: StripedLock<Vec<Part>>,
    ordered: bool,
    locks_parts: bool,
    /// Set by tests, so that each write counts as contended.
    pub splits_eagerly: AtomicBool,
    /// The index of the key, if the objects are [packed](packing).
    packed_key: Option<usize>,
    /// Gives each table its own order of hashes, so that filling one from another spreads the keys.
    seed: u64,
}

/// A store that is locked for writing as a whole. Its objects are in the form that is stored.
pub struct Exclusive<'a> {
    store: &'a Store,
    parts: &'a mut [Part],
}

impl Exclusive<'_> {
    #[inline]
    pub fn entry(&mut self, key: Term<'_>) -> Entry<'_> {
        let probe = self.store.probe(key);
        self.parts[self.store.part_of(self.parts, probe)].index_mut().entry(probe)
    }
}

impl Store {
    pub fn new(options: &Options) -> Self {
        static STORES: AtomicU32 = AtomicU32::new(0);
        let ordered = options.table_type == TableType::OrderedSet;
        let locks_parts = options.write_concurrency != Concurrency::Off;
        let count = if locks_parts && !ordered { MAX_PARTS } else { 1 };
        let part =
            |_| Part::new(OwnedTerm::NIL, Index::new(ordered, options.key_index), locks_parts);
        let stripes = if locks_parts || options.read_concurrency { STRIPES } else { 1 };
        let parts = StripedLock::new((0..count).map(part).collect(), stripes);
        let seed = u64::from(STORES.fetch_add(1, Relaxed)).wrapping_mul(ODD_FACTOR);
        let packed_key = options.compressed.then_some(options.key_index);
        Self { parts, ordered, locks_parts, splits_eagerly: false.into(), packed_key, seed }
    }

    /// A copy of an object in the form that is stored, for [`Store::write_stored`].
    #[inline(always)]
    pub fn stored_form(&self, object: Term<'_>) -> OwnedTerm {
        match self.packed_key {
            None => OwnedTerm::new(object),
            Some(key_index) => packing::pack(object.into(), key_index),
        }
    }

    /// Gives `reader` stored objects in their own form.
    #[inline(always)]
    fn unpacked<R>(&self, objects: &[OwnedTerm], reader: impl FnOnce(&[OwnedTerm]) -> R) -> R {
        let copies = self.packed_key.map(|key_index| unpack_all(objects, key_index));
        reader(copies.as_deref().unwrap_or(objects))
    }

    #[inline(always)]
    pub fn probe<'k>(&self, key: Term<'k>) -> Probe<'k> {
        let sort_key = match self.ordered {
            true => rank(key),
            false => (key.hash_exact() ^ self.seed).wrapping_mul(ODD_FACTOR),
        };
        Probe { key, sort_key }
    }

    #[inline(always)]
    fn part_of(&self, parts: &[Part], probe: Probe<'_>) -> usize {
        if !self.ordered {
            return probe.sort_key as usize & (parts.len() - 1);
        }
        parts[1..].partition_point(|part| {
            let by_rank = part.least_rank.cmp(&probe.sort_key);
            by_rank.then_with(|| part.least_key.term().compare(probe.key)).is_le()
        })
    }

    /// The reader sees objects in the form that is stored, which it can count and copy out.
    #[inline(always)]
    pub fn read_stored<R>(&self, key: Term<'_>, reader: impl FnOnce(&[OwnedTerm]) -> R) -> R {
        let probe = self.probe(key);
        self.parts
            .read(|parts| parts[self.part_of(parts, probe)].read(|index| reader(index.get(probe))))
    }

    #[inline(always)]
    pub fn read<R>(&self, key: Term<'_>, reader: impl FnOnce(&[OwnedTerm]) -> R) -> R {
        self.read_stored(key, |objects| self.unpacked(objects, reader))
    }

    /// A stored object in its own form, on a heap.
    #[inline(always)]
    pub fn copy_out<'p>(&self, heap: Heap<'p>, stored: &OwnedTerm) -> Term<'p> {
        match self.packed_key {
            None => stored.copy_to(heap),
            Some(key_index) => packing::unpack_on(heap, stored, key_index),
        }
    }

    /// As [`Store::copy_out`], for one element.
    #[inline(always)]
    pub fn copy_element<'p>(
        &self,
        heap: Heap<'p>,
        stored: &OwnedTerm,
        index: usize,
    ) -> Option<Term<'p>> {
        if self.packed_key.is_some() || is_most_of(stored, index) {
            return self.copy_out(heap, stored).as_tuple()?.get(index).copied();
        }
        let element = *elements(stored).get(index)?;
        Some(element.as_immediate().unwrap_or_else(|| heap.copy(element)))
    }

    /// The writer sees objects in their own form.
    #[inline(always)]
    pub fn write<R>(&self, key: Term<'_>, writer: impl FnOnce(Entry<'_>) -> R) -> R {
        self.lock_part(key, |index, probe| {
            self.packed_key.inspect(|at| convert(index, probe, &|it| packing::unpack(it, *at)));
            let result = writer(index.entry(probe));
            self.packed_key
                .inspect(|at| convert(index, probe, &|it| packing::pack(it.term(), *at)));
            result
        })
    }

    /// The writer sees objects in the form that is stored, which it can only count and compare.
    #[inline(always)]
    pub fn write_stored<R>(&self, key: Term<'_>, writer: impl FnOnce(Entry<'_>) -> R) -> R {
        self.lock_part(key, |index, probe| writer(index.entry(probe)))
    }

    #[inline(always)]
    fn lock_part<R>(&self, key: Term<'_>, writer: impl FnOnce(&mut Index, Probe<'_>) -> R) -> R {
        let probe = self.probe(key);
        if !self.locks_parts {
            return self.parts.write(|parts| writer(parts[0].index_mut(), probe));
        }
        let mut is_contended = false;
        let result = self.parts.read(|parts| {
            let (lock, waits) = &parts[self.part_of(parts, probe)].locked.0;
            let lock = lock.lock().expect("the parts of this store have locks");
            let may_split = self.ordered && parts.len() < MAX_PARTS;
            is_contended = may_split && self.splits_eagerly.load(Relaxed);
            let mut index = lock.try_write().unwrap_or_else(|| {
                is_contended |= may_split
                    && (waits.fetch_add(1, Relaxed) + 1).is_multiple_of(WAITS_BEFORE_SPLIT);
                lock.write()
            });
            writer(&mut index, probe)
        });
        if is_contended {
            self.split_at(probe);
        }
        result
    }

    #[cold]
    fn split_at(&self, probe: Probe<'_>) {
        self.parts.write(|parts| {
            let number = self.part_of(parts, probe);
            if let Some((least_key, upper)) = parts[number].index_mut().split() {
                parts.insert(number + 1, Part::new(least_key, upper, self.locks_parts));
                // Keys that keep increasing, as in a queue, leave empty parts behind.
                parts.dedup_by(|later, _| later.index_mut().totals.objects == 0);
            }
        });
    }

    pub fn exclusive<R>(&self, writer: impl FnOnce(Exclusive<'_>) -> R) -> R {
        self.parts.write(|parts| writer(Exclusive { store: self, parts }))
    }

    /// Gives `visit` each key with its objects, until it breaks off. A hashed table has only one
    /// direction.
    pub fn scan(
        &self,
        start: Start<'_>,
        backwards: bool,
        mut visit: impl FnMut(Term<'_>, &[OwnedTerm]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let backwards = backwards && self.ordered;
        let mut visit =
            |key: Term<'_>, objects: &[OwnedTerm]| self.unpacked(objects, |all| visit(key, all));
        self.parts.read(|parts| {
            let first = match start {
                Start::Past(probe) => self.part_of(parts, probe),
                Start::Gap(is_before) if self.ordered => {
                    parts[1..].partition_point(|part| part.least_key.term().inspect(is_before))
                }
                _ if backwards => parts.len() - 1,
                _ => 0,
            };
            let mut scan_part = |number: usize| {
                let start = if number == first { start } else { Start::Edge };
                parts[number].read(|index| index.scan(start, backwards, &mut visit))
            };
            match backwards {
                true => (0..=first).rev().try_for_each(&mut scan_part),
                false => (first..parts.len()).try_for_each(&mut scan_part),
            }
        })
    }

    pub fn totals(&self) -> Totals {
        self.parts.read(|parts| {
            let each = parts.iter().map(|part| part.read(|index| index.totals));
            each.fold(Totals::default(), |sum, part| Totals {
                objects: sum.objects + part.objects,
                words: sum.words + part.words,
            })
        })
    }

    pub fn part_count(&self) -> usize {
        self.parts.read(Vec::len)
    }

    /// Gives `visit` the objects of each slot, in the form that is stored.
    pub fn for_each_slot(&self, mut visit: impl FnMut(&[&OwnedTerm])) {
        self.parts.read(|parts| {
            parts.iter().for_each(|part| part.read(|index| index.for_each_slot(&mut visit)));
        });
    }

    /// The objects of a slot, or else how far the number is past the last.
    pub fn slot<'p>(&self, heap: Heap<'p>, mut number: usize) -> Result<Term<'p>, usize> {
        self.parts.read(|parts| {
            let mut look = |index: &Index| {
                if number >= index.slot_count() {
                    number -= index.slot_count();
                    return None;
                }
                let copy = |object| self.unpacked(from_ref(object), |it| it[0].copy_to(heap));
                Some(heap.list(index.slot(number).into_iter().map(copy)))
            };
            parts.iter().find_map(|part| part.read(&mut look)).ok_or(number)
        })
    }

    /// Empties the store atomically.
    pub fn take(&self) -> Contents {
        self.parts.write(|parts| {
            let count = parts.iter_mut().map(|part| part.index_mut().totals.objects).sum();
            let taken: Vec<_> = parts.iter_mut().map(|part| part.index_mut().take()).collect();
            Contents {
                count,
                objects: Some(Box::new(taken.into_iter().flat_map(Index::into_objects))),
            }
        })
    }
}

/// Whether an object is large and its other elements are few and flat. Copying it whole is then
/// quicker than copying this element.
#[inline(always)]
fn is_most_of(object: &OwnedTerm, index: usize) -> bool {
    const FEW: usize = 4;
    let is_flat = |(at, element): (usize, &Foreign<'_>)| {
        let parts = element.as_tuple().unwrap_or(from_ref(element));
        at == index || parts.len() <= FEW && parts.iter().all(|it| it.as_immediate().is_some())
    };
    let all = elements(object);
    object.words() > 4 * FEW * FEW && all.len() <= FEW && all.iter().enumerate().all(is_flat)
}

#[cold]
fn unpack_all(objects: &[OwnedTerm], key_index: usize) -> Vec<OwnedTerm> {
    objects.iter().map(|object| packing::unpack(object, key_index)).collect()
}

/// Gives each object of a key another form.
#[cold]
fn convert(index: &mut Index, probe: Probe<'_>, form: &dyn Fn(&OwnedTerm) -> OwnedTerm) {
    let mut entry = index.entry(probe);
    for number in 0..entry.objects().len() {
        entry.replace(number, form(&entry.objects()[number]));
    }
}

/// The objects taken from a store. Any that are left when this is dropped go to the scheduler's
/// `dispose`, so that freeing them does not delay other processes.
pub struct Contents {
    /// The objects that are left.
    pub count: usize,
    objects: Option<Box<dyn Iterator<Item = (u64, Objects)> + Send>>,
}

impl Contents {
    /// Frees the objects of one key, and gives their number.
    pub fn free_next(&mut self) -> Option<usize> {
        let freed = self.objects.as_mut()?.next()?.1.as_slice().len();
        self.count -= freed;
        Some(freed)
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        joist_vm::scheduler::dispose(self.objects.take(), self.count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(store: &Store, start: Start<'_>, backwards: bool) -> Vec<isize> {
        let mut keys = Vec::new();
        let _ = store.scan(start, backwards, |key, _| {
            keys.extend(key.as_small());
            ControlFlow::Continue(())
        });
        keys
    }

    /// Contention depends on timing, so the test splits the parts itself.
    #[test]
    fn an_ordered_store_reads_the_same_after_splits() {
        scratch_heap!(heap);
        let concurrent = heap.tuple(&[atom!("write_concurrency"), true.into()]);
        let (options, _) = Options::parse(heap.list([atom!("ordered_set"), concurrent])).unwrap();
        let store = Store::new(&options);
        for key in (0..1000).map(Term::small) {
            store.write(key, |entry| entry.push(heap.tuple(&[key]).into()));
        }
        let split_at = |key| store.split_at(store.probe(Term::small(key)));
        [0, 0, 999, 300].into_iter().for_each(split_at);
        assert_eq!(store.parts.read(Vec::len), 5);
        for key in (200..800).map(Term::small) {
            assert_eq!(store.write(key, |entry| entry.remove(|_| true)), 1);
        }
        split_at(0);
        assert_eq!((store.parts.read(Vec::len), store.totals().objects), (3, 400));

        let left = || (0..200).chain(800..1000);
        for pivot in [-1, 0, 63, 126, 199, 500, 800, 999, 1000] {
            let past = Start::Past(store.probe(Term::small(pivot)));
            let is_before = |key: Term<'_>| key.as_small() < Some(pivot);
            let gap = Start::Gap(&is_before);
            assert!(left().filter(|key| *key > pivot).eq(keys(&store, past, false)));
            assert!(left().filter(|key| *key >= pivot).eq(keys(&store, gap, false)));
            for start in [past, gap] {
                assert!(left().rev().filter(|key| *key < pivot).eq(keys(&store, start, true)));
            }
        }
    }
}
