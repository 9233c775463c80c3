//! Checks comparing, hashing, copying and collecting against a plain model of terms.

use std::cmp::Ordering;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Bits, Reference};
use crate::heap::Collection;
use crate::prelude::*;
use crate::process::Stop;

/// The variants stand in the order of terms, so the derived order is that of map keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Model {
    Integer(i128),
    /// In halves.
    Float(i16),
    Atom(&'static str),
    Reference(u64),
    Pid(u8),
    /// With its length first.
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
    leaves.prop_recursive(5, 60, 4, |inner| {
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
fn build<'p>(heap: &'p Heap, model: &Model, variant: usize) -> Term<'p> {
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
                    context.as_match_context().unwrap().advance(variant);
                    context
                }
            }
        }
    }
}

fn is_model(term: Term<'_>, model: &Model) -> bool {
    let heap = Heap::new();
    let fresh = build(&heap, model, 0);
    term.identical(fresh) && term.to_string() == fresh.to_string()
}

frame!(static KEEP: 1 => |process, rest, [term]| Ok(process.cons(term, rest).into()));

/// A process that returns the list of the terms in its frames, oldest first.
fn keep(process: &mut Process, make: impl for<'p> FnOnce(&'p Process) -> Term<'p>) {
    process.begin(|process| {
        process.push_frame(&KEEP, [make(process)]);
        Ok(Term::NIL.into())
    });
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn order_equality_and_hash_follow_the_model(
        models in proptest::collection::vec(models(), 8),
        variant in 0..9usize,
    ) {
        let heap = Heap::new();
        for (one, other) in models.iter().flat_map(|one| models.iter().map(move |it| (one, it))) {
            let (left, right) = (build(&heap, one, 0), build(&heap, other, variant));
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
        let (source, target) = (Heap::new(), Heap::new());
        let original = build(&source, &model, variant);
        let (owned, copy) = (OwnedTerm::new(original), target.copy(original));
        let literal = super::Literal::new(original).leak();
        prop_assert_eq!(target.young_words(), owned.words());
        drop(source);
        let relocated = owned.clone().copy_to(&target);
        for term in [owned.term(), copy, literal, relocated] {
            prop_assert!(is_model(term, &model));
        }
        prop_assert_eq!(target.copy(literal), literal);
    }

    #[test]
    fn collections_keep_what_frames_hold(
        steps in proptest::collection::vec((models(), 0..9usize, 0..12u8, 0..150usize), 1..16),
    ) {
        let mut process = Process::new(Default::default());
        let mut expected = Vec::new();
        for (model, variant, action, padding) in &steps {
            keep(&mut process, |process| {
                process.list((0..*padding).map(|_| process.binary(&[0; 70])));
                build(process, model, *variant)
            });
            (0..*padding).for_each(|_| keep(&mut process, |process| process.float(0.5)));
            expected.push(model);
            expected.extend(std::iter::repeat_n(&Model::Float(1), *padding));
            match action {
                0 => process.collect(Collection::Compact),
                1 => process.collect(Collection::Major),
                2..9 => process.collect(Collection::Minor),
                _ => {}
            }
        }
        while process.run(1000) != Stop::Returned {}
        let kept = process.result().to_vec().unwrap();
        prop_assert_eq!(kept.len(), expected.len());
        prop_assert!(kept.iter().zip(expected).all(|(term, model)| is_model(*term, model)));
    }
}

#[test]
fn integers_and_floats_compare_exactly() {
    let heap = Heap::new();
    let order = |integer: i128, float: f64| heap.integer(integer).compare(heap.float(float));
    assert_eq!(order(1, 1.0), Ordering::Equal);
    assert_eq!(order(0, -0.0), Ordering::Equal);
    assert_eq!(order(0, -0.5), Ordering::Greater);
    assert_eq!(order((1 << 53) + 1, 2f64.powi(53)), Ordering::Greater);
    assert_eq!(order(1 << 120, 2f64.powi(120)), Ordering::Equal);
    assert_eq!(order(-(1 << 120) - 1, -(2f64.powi(120))), Ordering::Less);
    assert_eq!(order(5, -1e300), Ordering::Greater);
    assert!(!heap.float(0.0).identical(heap.float(-0.0)));
}

#[test]
fn deep_terms_need_no_native_stack() {
    let mut process = Process::new(Default::default());
    keep(&mut process, |process| {
        let wrap = |inner, _| process.tuple(&[process.list([inner, Term::NIL]), Term::NIL]);
        (0..100_000).fold(Term::NIL, wrap)
    });
    process.collect(Collection::Major);
    assert_eq!(process.run(1000), Stop::Returned);
    let (deep, copy) = (process.result(), OwnedTerm::new(process.result()));
    assert!(deep.identical(copy.term()) && deep.equals(copy.term()));
    assert_eq!(deep.hash_exact(), copy.term().hash_exact());
    assert_eq!(deep.to_string().len(), 1_000_004);
}

#[test]
fn a_resource_lives_as_long_as_some_term_refers_to_it() {
    let value = Arc::new(7u8);
    let mut process = Process::new(Default::default());
    process.resource(1, value.clone(), 0);
    keep(&mut process, |process| process.resource(2, value.clone(), 0));
    process.collect(Collection::Minor);
    assert_eq!(Arc::strong_count(&value), 2);
    assert_eq!(process.run(1000), Stop::Returned);
    let owned = OwnedTerm::new(process.result());
    drop(process);
    assert_eq!(owned.term().iter().next().unwrap().as_resource(), Some(&7u8));
    drop(owned);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_heap_limit_counts_only_what_lives() {
    let mut process = Process::new(Default::default());
    process.set_max_heap_words(Some(10_000));
    keep(&mut process, |process| process.byte_list(&[1; 9000], Term::NIL).iter().next().unwrap());
    assert_eq!(process.run(1000), Stop::Returned);
    keep(&mut process, |process| process.byte_list(&[1; 9000], Term::NIL));
    assert_eq!(process.run(1000), Stop::HeapLimit);
}
