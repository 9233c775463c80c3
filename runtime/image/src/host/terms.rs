//! The functions of `include/joist.h` that make and read terms. Their safety rests on the header's
//! rules: each term came from this interface, and its environment has not been cleared or freed.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;

use joist_abi::term::MAX_TUPLE_ARITY;
use joist_term::heap::RawHeap;
use joist_term::prelude::*;
use joist_term::{NONE, map};

/// A heap that is never collected, so its terms stay where they are.
#[derive(Default)]
pub struct Environment(RawHeap);

impl Environment {
    pub fn heap(&self) -> Heap<'_> {
        // SAFETY: it is never collected, and its terms reach a process only as copies.
        unsafe { Heap::from_raw(&self.0) }
    }
}

type OutParameter<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// A term, or `JOIST_NONE`, from the host.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Word(usize);

impl Word {
    fn term<'a>(self) -> Option<Term<'a>> {
        // SAFETY: only the host passes these words, and `joist.h` requires live terms.
        (self.0 != NONE).then(|| unsafe { Term::from_word(self.0) })
    }
}

/// # Safety
/// Unless `count` is 0 or `start` is null, `start` points to `count` elements.
unsafe fn slice<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    if count == 0 {
        return Some(&[]);
    }
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count) })
}

/// # Safety
/// As for [`slice()`], and each is a live term or `JOIST_NONE`.
pub unsafe fn terms<'a>(start: *const usize, count: usize) -> Option<&'a [Term<'a>]> {
    // SAFETY: the caller's promise.
    unsafe { if slice(start, count)?.contains(&NONE) { None } else { slice(start.cast(), count) } }
}

/// # Safety
/// The pointer is null, or points to a NUL-terminated string.
pub unsafe fn text<'a>(start: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str().ok())?
}

fn make<'a>(
    environment: Option<&'a Environment>,
    make: impl FnOnce(Heap<'a>) -> Option<Term<'a>>,
) -> usize {
    environment.and_then(|environment| make(environment.heap())).map_or(NONE, Term::word)
}

fn store<T>(value: Option<T>, place: OutParameter<'_, T>) -> bool {
    value.map(|value| place.map(|place| place.write(value))).is_some()
}

/// Hands out a slice as a pointer and a count.
fn as_c_array<T>(elements: Option<&[T]>, count: OutParameter<'_, usize>) -> *const T {
    store(elements.map(<[T]>::len), count);
    elements.map_or(null(), <[T]>::as_ptr)
}

/// A copy that lasts as long as the environment.
fn keep_bytes<'a>(environment: Option<&'a Environment>, bytes: &[u8]) -> Option<&'a [u8]> {
    environment?.heap().binary(bytes).as_bits()?.as_bytes()
}

fn keep_terms<'a>(
    environment: Option<&'a Environment>,
    terms: &[Term<'a>],
) -> Option<&'a [Term<'a>]> {
    environment.filter(|_| terms.len() <= MAX_TUPLE_ARITY)?.heap().tuple(terms).as_tuple()
}

fn keep_text(environment: Option<&Environment>, text: Option<&str>) -> *const c_char {
    let ended = text.filter(|text| !text.contains('\0')).map(|text| format!("{text}\0"));
    as_c_array(ended.and_then(|text| keep_bytes(environment, text.as_bytes())), None).cast()
}

#[unsafe(no_mangle)]
extern "C" fn joist_env_new() -> Box<Environment> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn joist_env_clear(environment: Option<&mut Environment>) {
    environment.map(std::mem::take);
}

#[unsafe(no_mangle)]
extern "C" fn joist_env_free(environment: Option<Box<Environment>>) {
    drop(environment);
}

#[unsafe(no_mangle)]
extern "C" fn joist_copy(environment: Option<&Environment>, term: Word) -> usize {
    make(environment, |heap| Some(heap.copy(term.term()?)))
}

#[unsafe(no_mangle)]
extern "C" fn joist_integer(environment: Option<&Environment>, value: i64) -> usize {
    make(environment, |heap| Some(heap.integer(value)))
}

#[unsafe(no_mangle)]
extern "C" fn joist_float(environment: Option<&Environment>, value: f64) -> usize {
    make(environment, |heap| value.is_finite().then(|| heap.float(value)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_atom(name: *const c_char) -> usize {
    // A host may make atoms before it starts the runtime.
    crate::startup::install_program();
    // SAFETY: the header asks for a C string.
    unsafe { text(name) }.and_then(|name| Term::intern(name).ok()).map_or(NONE, Term::word)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_binary(
    environment: Option<&Environment>,
    bytes: *const u8,
    size: usize,
) -> usize {
    // SAFETY: the header asks for that many bytes.
    make(environment, |heap| Some(heap.binary(unsafe { slice(bytes, size) }?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_string(
    environment: Option<&Environment>,
    string: *const c_char,
) -> usize {
    // SAFETY: the header asks for a C string.
    make(environment, |heap| Some(heap.string(unsafe { text(string) }?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_tuple(
    environment: Option<&Environment>,
    count: usize,
    elements: *const usize,
) -> usize {
    // SAFETY: the header asks for that many terms.
    let elements = unsafe { terms(elements, count) }.filter(|_| count <= MAX_TUPLE_ARITY);
    make(environment, |heap| Some(heap.tuple(elements?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_list(
    environment: Option<&Environment>,
    count: usize,
    elements: *const usize,
) -> usize {
    // SAFETY: the header asks for that many terms.
    make(environment, |heap| Some(heap.list(unsafe { terms(elements, count) }?.iter().copied())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn joist_map(
    environment: Option<&Environment>,
    count: usize,
    keys: *const usize,
    values: *const usize,
) -> usize {
    // SAFETY: the header asks for that many of each.
    let (keys, values) = unsafe { (terms(keys, count), terms(values, count)) };
    make(environment, |heap| {
        let pairs: Vec<_> = keys?.iter().copied().zip(values?.iter().copied()).collect();
        Some(map::from_pairs(heap, &pairs))
    })
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_integer(term: Word, value: OutParameter<'_, i64>) -> bool {
    store(term.term().and_then(Term::as_integer), value)
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_float(term: Word, value: OutParameter<'_, f64>) -> bool {
    store(term.term().and_then(Term::as_float), value)
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_atom(environment: Option<&Environment>, term: Word) -> *const c_char {
    keep_text(environment, term.term().and_then(Term::atom_text))
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_binary(
    environment: Option<&Environment>,
    term: Word,
    size: OutParameter<'_, usize>,
) -> *const u8 {
    let bits = term.term().and_then(Term::as_bits).filter(|bits| bits.is_binary());
    as_c_array(
        bits.and_then(|bits| bits.as_bytes().or_else(|| keep_bytes(environment, &bits.to_bytes()))),
        size,
    )
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_string(environment: Option<&Environment>, term: Word) -> *const c_char {
    keep_text(environment, term.term().and_then(Term::list_text).as_deref())
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_tuple(term: Word, count: OutParameter<'_, usize>) -> *const usize {
    as_c_array(term.term().and_then(Term::as_tuple), count).cast()
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_list(
    environment: Option<&Environment>,
    term: Word,
    count: OutParameter<'_, usize>,
) -> *const usize {
    let elements = term.term().and_then(Term::to_vec);
    as_c_array(elements.and_then(|elements| keep_terms(environment, &elements)), count).cast()
}

#[unsafe(no_mangle)]
extern "C" fn joist_get_map(
    environment: Option<&Environment>,
    term: Word,
    count: OutParameter<'_, usize>,
) -> *const usize {
    let map = term.term().and_then(Term::as_map);
    let flat = map.map(|map| map.iter().flat_map(<[_; 2]>::from).collect::<Vec<_>>());
    let kept = flat.and_then(|flat| keep_terms(environment, &flat));
    store(kept.map(|kept| kept.len() / 2), count);
    as_c_array(kept, None).cast()
}

#[unsafe(no_mangle)]
extern "C" fn joist_is_identical(left: Word, right: Word) -> bool {
    left.term().zip(right.term()).is_some_and(|(left, right)| left.identical(right))
}

#[unsafe(no_mangle)]
extern "C" fn joist_format(environment: Option<&Environment>, term: Word) -> *const c_char {
    keep_text(environment, term.term().map(|term| term.to_string()).as_deref())
}
