//! Feeds the decoder with damaged data.

use joist_term::External;
use joist_term::heap::RawHeap;
use joist_term::pace::without_yielding;

use super::*;

fn encoded(term: Term<'_>, options: Term<'_>) -> Vec<u8> {
    let (pace, options) = (Pace::new(), Options::parse(options).unwrap());
    without_yielding(&pace, encode_with(&pace, term, options)).unwrap().bytes
}

fn decoded<'p>(heap: Heap<'p>, bytes: &[u8]) -> Option<Term<'p>> {
    let pace = Pace::new();
    without_yielding(&pace, decode_whole(heap, &pace, bytes, false)).map(|(term, _)| term)
}

fn sample(heap: Heap<'_>) -> Term<'_> {
    let foreign = External { node: atom!("ok"), creation: 7, numbers: &[1, 2] };
    let lambda = read::Lambda {
        index: 1,
        old_index: 4,
        checksum: 2,
        module_md5: [3; 16],
        arity: 1,
        captured: 1,
    };
    heap.tuple(&[
        heap.list_with_tail([Term::small(-5), heap.integer(1_i128 << 90)], heap.float(1.5)),
        heap.string("text"),
        heap.bits(Bits::from_bytes(b"bits").slice(0, 27)),
        heap.map_of(&(0..34).map(|key| (Term::small(key), Term::NIL)).collect::<Vec<_>>()),
        heap.fun(funs::local(atom!("ok"), lambda, false).unwrap(), &[Term::pid(9)]),
        heap.fun(funs::external(atom!("ok"), atom!("error"), 2, false).unwrap(), &[]),
        crate::support::records::make(
            heap,
            atom!("ok"),
            atom!("ok"),
            true,
            &[atom!("ok")],
            &[Term::port(3)],
        )
        .unwrap(),
        heap.new_reference(),
        heap.external(Kind::ExternalPid, foreign),
        heap.external(Kind::ExternalPort, foreign),
        heap.external(Kind::ExternalReference, foreign),
    ])
}

#[test]
fn damaged_data_is_refused_or_gives_a_sound_term() {
    scratch_heap!(heap);
    let term = sample(heap);
    let old = heap.tuple(&[atom!("minor_version"), Term::small(0)]);
    let mut seed: u64 = 1;
    let mut random = |range: usize| {
        seed = seed * 48271 % 2_147_483_647;
        seed as usize % range
    };
    for options in [None, Some(old), Some(atom!("compressed")), Some(atom!("local"))] {
        let whole = encoded(term, heap.list(options));
        assert!(decoded(heap, &whole).unwrap().identical(term));
        assert!((0..whole.len()).all(|length| decoded(heap, &whole[..length]).is_none()));
        for _ in 0..3000 {
            scratch_heap!(heap);
            let mut damaged = whole.clone();
            for _ in 0..=random(3) {
                let byte = [random(256), 67 + random(55), 255, 0][random(4)];
                damaged[random(whole.len())] = byte as u8;
            }
            if let Some(term) = decoded(heap, &damaged) {
                assert!(decoded(heap, &encoded(term, Term::NIL)).unwrap().identical(term));
            }
        }
    }
}

#[test]
fn the_size_is_that_of_the_encoding() {
    scratch_heap!(heap);
    let numbers = |count| (0..count).map(|it| heap.integer(it * it * it * 97 - 200_i64));
    let map = heap.map_of(&[(atom!("ok"), heap.string("é")), (heap.binary(b"key"), Term::NIL)]);
    let nested = heap.map_of(&[(map, map)]);
    let terms = [
        sample(heap),
        heap.list([map, nested, map, nested, Term::intern(&"é".repeat(200)).unwrap()]),
        heap.byte_list(&[1; 65_535], Term::NIL),
        heap.byte_list(&[1; 65_536], Term::NIL),
        heap.byte_list(&[1; 3], heap.binary(&[2; 100])),
        heap.list(numbers(3000)),
        heap.tuple(&Vec::from_iter(numbers(256))),
        heap.tuple(&Vec::from_iter(numbers(3000))),
    ];
    for term in terms.into_iter().chain([heap.tuple(&terms), Term::NIL]) {
        let (pace, style) = (Pace::new(), Options::parse(Term::NIL).unwrap().style);
        let size = without_yielding(&pace, size::size(&pace, term, style)).unwrap();
        assert_eq!(1 + size as usize, encoded(term, Term::NIL).len());
    }
}

#[test]
fn a_claimed_size_allocates_nothing() {
    let raw = RawHeap::new();
    for tag in [tag::TUPLE, tag::LIST, tag::MAP, tag::BINARY, tag::BIG, tag::COMPRESSED] {
        let bytes = [tag::VERSION, tag::SHORT_TUPLE, 2, tag::BYTE, 1, tag, 0, 255, 0, 0, 1];
        assert!(raw.enter(|heap| decoded(heap, &bytes).is_none()));
    }
    assert_eq!(raw.young_capacity(), 0);
}

#[test]
fn only_well_formed_data_makes_atoms() {
    scratch_heap!(heap);
    let start = [tag::VERSION, tag::SHORT_TUPLE, 3, tag::NIL, tag::SHORT_ATOM, 7];
    let whole = [&start[..], b"unheard", &[tag::BYTE, 1]].concat();
    assert!(decoded(heap, &whole[..whole.len() - 1]).is_none());
    assert_eq!(Term::existing_atom("unheard"), None);
    assert_eq!(decoded(heap, &whole).unwrap().to_string(), "{[],unheard,1}");
}

#[test]
fn a_reference_finds_its_resource_while_that_lives() {
    let bytes = RawHeap::new().enter(|maker| {
        let bytes = encoded(maker.new_resource(5_u8, 0), Term::NIL);
        scratch_heap!(reader);
        assert_eq!(decoded(reader, &bytes).unwrap().as_resource(), Some(&5_u8));
        bytes
    });
    scratch_heap!(reader);
    let plain = decoded(reader, &bytes).unwrap();
    assert!(plain.is_reference() && plain.as_resource::<u8>().is_none());
}

#[test]
#[cfg(target_pointer_width = "64")]
fn every_pid_that_a_process_can_have_comes_back() {
    scratch_heap!(heap);
    for pid in [0, (1 << 28) - 1, 1 << 28, (5 << 28) + 7, u32::MAX as usize - 1].map(Term::pid) {
        let mut bytes = encoded(pid, Term::NIL);
        assert_eq!(decoded(heap, &bytes), Some(pid));
        // The number, the serial and the creation come last. OTP reads only 28 bits of the first.
        let number = bytes.len() - 12;
        assert!(bytes[number] < 0x10);
        bytes[number..].fill(0);
        bytes[number..][..4].copy_from_slice(&(pid.as_pid().unwrap() as u32).to_be_bytes());
        assert_eq!(decoded(heap, &bytes), Some(pid));
    }
}
