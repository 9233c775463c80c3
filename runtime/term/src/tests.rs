//! Checks comparing, hashing, copying and collecting against a plain model of terms.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Bits, Reference};
use crate::heap::{Bounds, Collection, RawHeap, Roots, Scan, ScratchMemory, literal};
use crate::prelude::*;
use crate::{Literal, foreign_reader};

/// The variants stand in the order of terms, so the derived order is that of map keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Model {
    Integer(i128),
    /// Twice the value.
    Float(i16),
    Atom(&'static str),
    Reference(u64),
    Pid(u8),
    /// The length comes first, since tuples are ordered by it.
    Tuple(usize, Vec<Model>),
    Map(usize, Vec<Model>, Vec<Model>),
    Nil,
    Cons(Box<Model>, Box<Model>),
    Bits(Vec<bool>),
}

fn models() -> impl Strategy<Value = Model> {
    let atoms = ["", "a", "abc", "abcd", "abce", "b", "é", "éa", "配"];
    let leaves = prop_oneof![
        (-3..3i128, 0..4u32).prop_map(|(value, size)| Model::Integer(value << (size * 31))),
        (-4..4i16).prop_map(Model::Float),
        proptest::sample::select(atoms.to_vec()).prop_map(Model::Atom),
        (0..3u64).prop_map(Model::Reference),
        (0..3u8).prop_map(Model::Pid),
        Just(Model::Nil),
        proptest::collection::vec(any::<bool>(), 0..20).prop_map(Model::Bits),
        (500..530usize).prop_map(|length| Model::Bits((0..length).map(|at| at % 3 == 0).collect())),
    ];
    leaves.prop_recursive(if cfg!(miri) { 2 } else { 5 }, 60, 4, |inner| {
        let several = proptest::collection::vec(inner.clone(), 0..4);
        prop_oneof![
            several.clone().prop_map(|parts| Model::Tuple(parts.len(), parts)),
            (several, inner.clone()).prop_map(|(heads, tail)| {
                heads.into_iter().fold(tail, |tail, head| Model::Cons(head.into(), tail.into()))
            }),
            proptest::collection::btree_map(inner.clone(), inner, 0..3).prop_map(|map| {
                Model::Map(map.len(), map.keys().cloned().collect(), map.into_values().collect())
            }),
        ]
    })
}

/// `variant` chooses among the layouts that one value can have.
fn build<'p>(heap: Heap<'p>, model: &Model, variant: usize) -> Term<'p> {
    let part = |model| build(heap, model, variant);
    match model {
        Model::Integer(value) => heap.integer(*value),
        Model::Float(halves) => heap.float(f64::from(*halves) / 2.0),
        Model::Atom(text) => Term::intern(text).unwrap(),
        Model::Reference(id) if variant % 2 == 1 => heap.resource(*id, Arc::new(()), 0),
        Model::Reference(id) => heap.reference(Reference { id: *id, owner: Term::NIL }),
        Model::Pid(number) => Term::pid((*number).into()),
        Model::Tuple(_, parts) => heap.tuple_from(parts.iter().map(part)),
        Model::Map(_, keys, values) => {
            heap.map_of(&keys.iter().map(part).zip(values.iter().map(part)).collect::<Vec<_>>())
        }
        Model::Nil => Term::NIL,
        Model::Cons(head, tail) => heap.cons(part(head), part(tail)),
        Model::Bits(bits) => {
            let mut bytes = vec![0xFF; bits.len() / 8 + 3];
            for (index, _) in bits.iter().enumerate().filter(|(_, bit)| !**bit) {
                bytes[(index + variant) / 8] &= !(0x80 >> ((index + variant) % 8));
            }
            match variant % 3 {
                0 => heap.bits(Bits::from_bytes(&bytes).slice(variant, bits.len())),
                1 => heap.sub_bits(heap.binary(&bytes), variant, bits.len()),
                _ => {
                    let whole = heap.bits(Bits::from_bytes(&bytes).slice(0, variant + bits.len()));
                    let context = heap.match_context(whole).unwrap();
                    // SAFETY: the context is new.
                    unsafe { context.as_match_context() }.unwrap().advance(variant);
                    context
                }
            }
        }
    }
}

fn is_model(term: Term<'_>, model: &Model) -> bool {
    scratch_heap!(heap);
    let fresh = build(heap, model, 0);
    term.identical(fresh) && term.to_string() == fresh.to_string()
}

/// A heap with a list of roots.
#[derive(Default)]
struct Rooted {
    heap: RawHeap,
    roots: RootWords,
}

#[derive(Default)]
struct RootWords(Vec<usize>);

impl Roots for RootWords {
    fn visit(&mut self, _: Scan, mut visit: impl FnMut(*mut usize)) -> usize {
        self.0.iter_mut().for_each(|word| visit(word));
        self.0.len()
    }

    fn stack_words(&self) -> usize {
        0
    }
}

impl Rooted {
    fn keep(&mut self, make: impl for<'p> FnOnce(Heap<'p>) -> Term<'p>) {
        self.roots.0.push(self.heap.enter(|heap| make(heap).word()));
    }

    fn with<R>(&self, index: usize, read: impl for<'p> FnOnce(Heap<'p>, Term<'p>) -> R) -> R {
        // SAFETY: a root is a live term of this heap.
        self.heap.enter(|heap| read(heap, unsafe { Term::from_word(self.roots.0[index]) }))
    }

    fn collect(&mut self, kind: Collection) {
        let bounds = Bounds { least: 0, most: usize::MAX, fullsweep_after: 5 };
        // SAFETY: no term outlives `keep` or `with` but the roots.
        unsafe { self.heap.collect(kind, bounds, &mut self.roots) };
    }
}

/// A writable bit string of `length` ones.
fn appendable(heap: Heap<'_>, length: usize) -> Term<'_> {
    append_ones(heap, heap.writable_bits(200), length, false)
}

fn append_ones<'p>(heap: Heap<'p>, base: Term<'p>, count: usize, private: bool) -> Term<'p> {
    let fill = |bytes: &mut [u8], first| {
        (first..first + count).for_each(|bit: usize| bytes[bit / 8] |= 0x80 >> (bit % 8));
    };
    // SAFETY: the tests hold no bits of the base while they append.
    unsafe { heap.append_bits(base, count, private, fill) }
}

fn is_all_ones(term: Term<'_>, length: usize) -> bool {
    let ones = vec![0xFF; length.div_ceil(8)];
    term.as_bits().unwrap().compare(Bits::from_bytes(&ones).slice(0, length)).is_eq()
}

fn first_byte(term: Term<'_>) -> *const u8 {
    term.as_bits().unwrap().bytes.as_ptr()
}

const STEPS: Range<usize> = if cfg!(miri) { 4..7 } else { 1..16 };
const MAX_GARBAGE: usize = if cfg!(miri) { 40 } else { 150 };

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: if cfg!(miri) { 3 } else { 256 },
        ..ProptestConfig::default()
    })]

    #[test]
    fn order_equality_and_hash_follow_the_model(
        models in proptest::collection::vec(models(), if cfg!(miri) { 3 } else { 8 }),
        variant in 0..9usize,
    ) {
        scratch_heap!(heap);
        for (one, other) in models.iter().flat_map(|one| models.iter().map(move |it| (one, it))) {
            let (left, right) = (build(heap, one, 0), build(heap, other, variant));
            prop_assert_eq!(left.compare_keys(right), one.cmp(other));
            prop_assert_eq!(left.identical(right), one == other);
            prop_assert_eq!(left.compare(right), right.compare(left).reverse());
            prop_assert!(one != other || left.equals(right));
            prop_assert!(one != other || left.hash_exact() == right.hash_exact());
            prop_assert_eq!(one == other, left.hash_secret(1) == right.hash_secret(1));
        }
    }

    #[test]
    fn copies_outlive_their_originals(model in models(), variant in 0..9usize) {
        scratch_heap!(target);
        let (owned, copy, literal) = RawHeap::new().enter(|source| {
            let original = build(source, &model, variant);
            (OwnedTerm::new(original), target.copy(original), Literal::new(original).leak())
        });
        prop_assert_eq!(target.raw().young_words(), owned.words());
        let relocated = owned.clone().copy_to(target);
        foreign_reader!(reader);
        for term in [reader.read(&owned), copy, literal, relocated] {
            prop_assert!(is_model(term, &model));
        }
        // SAFETY: the literal is never retired.
        let sharing = unsafe { RawHeap::sharing_areas() };
        prop_assert!(sharing.enter(|heap| heap.copy(literal) == literal));
    }

    #[test]
    fn collections_keep_what_roots_hold(
        steps in proptest::collection::vec((models(), 0..9usize, 0..12u8, 0..MAX_GARBAGE), STEPS),
    ) {
        let mut rooted = Rooted::default();
        for (model, variant, action, garbage) in &steps {
            rooted.keep(|heap| {
                heap.list((0..*garbage).map(|_| heap.binary(&[0; 70])));
                let padding = heap.byte_list(&vec![1; *garbage], Term::NIL);
                heap.tuple(&[build(heap, model, *variant), padding])
            });
            match action {
                0 => rooted.collect(Collection::Compact),
                1 => rooted.collect(Collection::Major),
                2..9 => rooted.collect(Collection::Minor),
                _ => {}
            }
        }
        for (index, (model, ..)) in steps.iter().enumerate() {
            let is_kept = rooted.with(index, |_, it| is_model(it.as_tuple().unwrap()[0], model));
            prop_assert!(is_kept);
        }
    }
}

#[test]
fn integers_and_floats_compare_exactly() {
    scratch_heap!(heap);
    let order = |integer: i128, float: f64| heap.integer(integer).compare(heap.float(float));
    assert_eq!(order(1, 1.0), Ordering::Equal);
    assert_eq!(order(0, -0.0), Ordering::Equal);
    assert_eq!(order(0, -0.5), Ordering::Greater);
    assert_eq!(order((1 << 53) + 1, (1u64 << 53) as f64), Ordering::Greater);
    assert_eq!(order(1 << 120, (1u128 << 120) as f64), Ordering::Equal);
    assert_eq!(order(-(1 << 120) - 1, -((1u128 << 120) as f64)), Ordering::Less);
    assert_eq!(order(5, -1e300), Ordering::Greater);
    assert!(!heap.float(0.0).identical(heap.float(-0.0)));
}

#[test]
#[cfg_attr(miri, ignore = "slow")]
fn deep_terms_need_no_native_stack() {
    let mut rooted = Rooted::default();
    rooted.keep(|heap| {
        let wrap = |inner, _| heap.tuple(&[heap.list([inner, Term::NIL]), Term::NIL]);
        (0..100_000).fold(Term::NIL, wrap)
    });
    rooted.collect(Collection::Major);
    rooted.with(0, |_, deep| {
        let copy = OwnedTerm::new(deep);
        assert!(copy.term().identical(deep) && copy.term().equals(deep));
        assert_eq!(deep.hash_exact(), copy.term().hash_exact());
        assert_eq!(deep.to_string().len(), 1_000_000 + 2);
    });
}

#[test]
fn a_resource_lives_as_long_as_some_term_refers_to_it() {
    let (value, mut rooted) = (Arc::new(7u8), Rooted::default());
    rooted.keep(|heap| {
        heap.resource(1, value.clone(), 0);
        heap.resource(2, value.clone(), 0)
    });
    rooted.collect(Collection::Minor);
    assert_eq!(Arc::strong_count(&value), 2);
    let owned = rooted.with(0, |_, term| OwnedTerm::new(term));
    drop(rooted);
    assert_eq!(owned.term().inspect(|term| term.as_resource().copied()), Some(7u8));
    drop(owned);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn an_append_never_rewrites_a_byte_that_another_thread_can_read() {
    scratch_heap!(heap);
    let base = appendable(heap, 1001);
    let sent = OwnedTerm::new(base);
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(sent.term().inspect(|term| is_all_ones(term, 1001))));
        let longer = append_ones(heap, base, 3, false);
        assert!(is_all_ones(longer, 1004) && first_byte(longer) != first_byte(base));
        // The copy is not shared, so appends go on in place.
        assert_eq!(first_byte(append_ones(heap, longer, 3, false)), first_byte(longer));
    });
}

#[test]
fn whole_bytes_are_appended_in_place_while_another_thread_takes_parts() {
    scratch_heap!(heap);
    let base = appendable(heap, 1000);
    let sent = OwnedTerm::new(base);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            scratch_heap!(heap);
            assert!(is_all_ones(heap.sub_bits(sent.copy_to(heap), 976, 24), 24));
        });
        assert_eq!(first_byte(append_ones(heap, base, 16, false)), first_byte(base));
    });
}

#[test]
fn a_part_has_the_bits_of_its_whole_at_any_offset() {
    scratch_heap!(heap);
    let bytes: Vec<u8> = (0..80u8).map(|index| index.wrapping_mul(73) ^ 0x5A).collect();
    let step = if cfg!(miri) { 13 } else { 1 };
    for size in [3, 9, 80] {
        let whole = heap.binary(&bytes[..size]);
        for start in (0..(8 * size).min(18)).step_by(step / 2 + 1) {
            for length in (0..=8 * size - start).step_by(step) {
                let part = heap.sub_bits(whole, start, length);
                let expected = heap.bits(Bits::from_bytes(&bytes).slice(start, length));
                assert!(part.identical(expected), "{size} {start} {length}");
                assert!(
                    part.is_kind(Kind::BitsView)
                        || part.span().unwrap().bits().bytes == expected.as_bits().unwrap().bytes
                );
            }
        }
    }
}

#[test]
fn a_private_append_that_outgrows_an_old_buffer_survives_a_minor_collection() {
    let mut rooted = Rooted::default();
    rooted.keep(|heap| appendable(heap, 1500));
    rooted.keep(|heap| heap.byte_list(&[0; 600], Term::NIL));
    rooted.collect(Collection::Major);
    rooted.with(0, |heap, base| assert_eq!(append_ones(heap, base, 500, true), base));
    let kind = rooted.heap.wanted_collection().unwrap_or(Collection::Minor);
    rooted.collect(kind);
    assert!(rooted.with(0, |_, grown| is_all_ones(grown, 2000)));
}

#[test]
fn a_heap_copies_what_it_holds_of_a_retired_literal() {
    // SAFETY: the retired area is held until the heap has copied from it.
    let mut rooted = Rooted { heap: unsafe { RawHeap::sharing_areas() }, ..Rooted::default() };
    scratch_heap!(scratch);
    let original = scratch.tuple(&[scratch.string("kept"), scratch.binary(&[7; 100])]);
    let mut stored = Literal::new(original);
    rooted.keep(|heap| heap.list([stored.share_with(heap)]));
    // SAFETY: as above.
    let retired = unsafe { literal::retire(stored.take_area().into_iter().collect()) };
    assert!(rooted.heap.may_point_into(&retired[0]));

    rooted.collect(Collection::Major);
    let roots = |visit: &mut dyn FnMut(_)| _ = rooted.roots.visit(Scan::Whole, visit);
    // SAFETY: that was a major collection, and these are all the roots.
    assert!(unsafe { rooted.heap.copy_retired(&literal::RetiredRanges::now(), roots) });
    drop(retired);
    rooted.collect(Collection::Major);
    assert!(rooted.with(0, |_, list| list.iter().all(|copy| copy.identical(original))));
}

#[test]
#[should_panic]
fn a_header_is_not_an_immediate() {
    Term::immediate(Kind::Tuple.header(1000) as usize);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "leads to another heap")]
fn a_collection_refuses_a_term_of_another_heap() {
    scratch_heap!(other);
    let (stray, mut rooted) = (other.float(1.0).word(), Rooted::default());
    rooted.roots.0.push(stray);
    rooted.collect(Collection::Major);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "does not lead to a live object")]
fn a_minor_collection_finds_a_pointer_from_old_to_young() {
    let mut rooted = Rooted::default();
    rooted.keep(|heap| heap.tuple(&[heap.byte_list(&[0; 600], Term::NIL)]));
    rooted.collect(Collection::Major);
    // The list dies, and the old generation becomes small enough to be read whole.
    let field = |rooted: &Rooted| crate::repr::layout::address(rooted.roots.0[0]).wrapping_add(1);
    // SAFETY: the tuple has this field.
    unsafe { field(&rooted).write(Term::NIL.word()) };
    rooted.keep(|heap| heap.byte_list(&[0; 4000], Term::NIL).iter().next().unwrap());
    rooted.collect(Collection::Minor);
    // SAFETY: as above. Breaking the rule of generations is the test.
    unsafe { field(&rooted).write(rooted.heap.enter(|heap| heap.float(1.0).word())) };
    rooted.collect(Collection::Minor);
}

#[test]
fn scratch_memory_is_used_again_and_drops_what_its_heaps_held() {
    let (mut memory, value) = (ScratchMemory::default(), Arc::new(7u8));
    let mut first_word = |length| {
        scratch_heap!(heap in memory);
        let word = heap.float(1.0).word();
        heap.charge(3);
        heap.list((0..length).map(|id| heap.resource(id, value.clone(), 0)));
        word
    };
    assert_eq!(first_word(0), first_word(0));
    first_word(1);
    first_word(100);
    assert_eq!((Arc::strong_count(&value), memory.take_reductions()), (1, 12));
}

#[test]
fn the_ids_of_a_heap_rise_on_any_thread_and_differ_from_all_others() {
    let new_id = |heap: &RawHeap| heap.enter(|heap| heap.new_id());
    let heap = RawHeap::new();
    let first = new_id(&heap);
    let (second, heap) = std::thread::spawn(move || (new_id(&heap), heap)).join().unwrap();
    let (other, third) = (new_id(&RawHeap::new()), new_id(&heap));
    assert!(first < second && second < third && third < Reference::next_id());
    assert!(![first, second, third].contains(&other));
}

#[test]
#[cfg_attr(miri, ignore = "slow")]
fn an_old_generation_of_many_pieces_keeps_lists_and_objects_of_every_size() {
    fn make(heap: Heap<'_>, size: usize) -> Term<'_> {
        let pair = |number| heap.tuple(&[Term::count(number), heap.binary(&[number as u8; 70])]);
        let list = heap.list((0..size).map(|it| if it % 50 == 0 { pair(it) } else { Term::NIL }));
        let tail = list.as_cons().map_or(list, |(_, tail)| tail);
        heap.tuple(&[tail, heap.tuple_from((0..size).map(Term::count)), list])
    }
    let (sizes, mut rooted) = ([1, 300, 40_000, 9_000, 33_000, 2, 70_000], Rooted::default());
    for size in sizes {
        rooted.keep(|heap| make(heap, size));
        rooted.collect(Collection::Minor);
    }
    let words = rooted.heap.old_words();
    for kind in [Collection::Major, Collection::Compact] {
        rooted.collect(kind);
        assert_eq!(rooted.heap.old_words(), words);
        for (index, size) in sizes.into_iter().enumerate() {
            assert!(rooted.with(index, |heap, kept| kept.identical(make(heap, size))));
        }
    }
}

#[test]
fn lists_are_copied_and_reversed_across_the_ends_of_blocks() {
    scratch_heap!(heap);
    for (length, most) in [(0, 5), (1, 5), (5, 5), (9, 5), (200, 300)] {
        let list = heap.list((0..length).map(Term::count));
        let (mut copy, mut reversed, count) = (ListBuilder::new(heap), Term::NIL, length.min(most));
        let (taken, rest) = copy.push_from(list, most);
        assert_eq!((taken, rest.list_length()), (count, Some(length - count)));
        assert!(copy.finish_with(rest).identical(list));
        assert_eq!(heap.reverse_onto(&mut reversed, list, most), (taken, rest));
        assert!(reversed.iter().eq((0..count).rev().map(Term::count)));
    }
}

#[test]
fn binaries_of_every_short_length_are_ordered_as_their_bytes() {
    scratch_heap!(heap);
    let step = if cfg!(miri) { 5 } else { 1 };
    let texts = (0..20).step_by(step).flat_map(|length| {
        let changed = move |at| (0..length).map(|it| u8::from(it == at) * 200).collect::<Vec<_>>();
        (0..=length).step_by(step).map(changed)
    });
    let view = |text: &[u8]| heap.match_context(heap.binary(text)).unwrap();
    let all: Vec<_> = texts.map(|text| (heap.binary(&text), view(&text), text)).collect();
    for (left, right) in all.iter().flat_map(|one| all.iter().map(move |it| (one, it))) {
        for other in [right.0, right.1] {
            assert_eq!(left.0.compare(other), left.2.cmp(&right.2));
            assert_eq!(left.0.identical(other), left.2 == right.2);
            let map = heap.map_of(&[(other, Term::NIL)]).as_map().unwrap();
            assert_eq!(map.get(left.0).is_some(), left.2 == right.2);
            assert_eq!(left.0.hash_exact() == other.hash_exact(), left.2 == right.2);
        }
    }
}

#[test]
fn cells_are_counted_however_they_are_spaced() {
    scratch_heap!(heap);
    for gap in [1, 2, 25, 60, 1000] {
        let grow = |list, at: usize| {
            heap.cons(if at.is_multiple_of(gap) { heap.float(1.0) } else { Term::NIL }, list)
        };
        let list = (0..130).fold(Term::small(7), grow);
        for most in [0, 1, 24, 25, 77, 130, 131] {
            let mut elements = list.iter();
            let count = elements.by_ref().take(most).count();
            assert_eq!(list.count_cells(most), (count, elements.rest()));
        }
    }
}
