//! Stack traces.
//!
//! A raw trace holds the class, the fields of a `TopFrame`, and the addresses of call sites,
//! innermost first. One that was given as a list holds only the class and that list.

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_abi::code;
use smallvec::SmallVec;

use super::{Site, TopFrame};
use crate::code::PRELOADED;
use crate::native::NativeName;
use crate::prelude::*;
use crate::process::Process;

pub(crate) type Scope = code::Scope<usize>;

const MAX_DEPTH: usize = 64;
static DEPTH: AtomicUsize = AtomicUsize::new(8);

/// How many frames a trace has at most.
pub fn depth() -> usize {
    DEPTH.load(Relaxed)
}

/// Sets `backtrace_depth`, and gives the old value.
pub fn set_depth(frames: usize) -> usize {
    DEPTH.swap(frames.min(MAX_DEPTH), Relaxed)
}

pub(crate) fn scope(site: &Site) -> &'static Scope {
    // SAFETY: a site holds the address of a static scope.
    unsafe { &*(site.scope as *const Scope) }
}

/// A site, and then those of the calls that were inlined around it.
pub(crate) fn with_callers(address: usize) -> impl Iterator<Item = &'static Site> {
    // SAFETY: these words are each zero or the address of a static site.
    let site = |address: usize| unsafe { (address as *const Site).as_ref() };
    std::iter::successors(site(address), move |inner| site(scope(inner).caller))
}

#[inline]
pub(super) fn without_sites<'p>(heap: Heap<'p>, top: TopFrame<'p>) -> Term<'p> {
    // SAFETY: the only address that a `TopFrame` can hold is that of a static `NativeName`.
    unsafe { heap.raw_trace(&[&[Class::Error.atom(), top.native, top.arguments, top.info]]) }
}

#[inline]
pub(super) fn top(raw: Term<'_>) -> TopFrame<'_> {
    match raw.fields(Kind::RawTrace) {
        Some(&[_, native, arguments, info, ..]) => TopFrame { native, arguments, info },
        _ => TopFrame::PLAIN,
    }
}

pub(super) fn class(raw: Term<'_>) -> Term<'_> {
    raw.fields(Kind::RawTrace).map_or(atom!("error"), |fields| fields[0])
}

/// A raw trace of this class, from a raw trace or a list.
pub(super) fn with_class<'p>(heap: Heap<'p>, trace: Term<'p>, class: Class) -> Term<'p> {
    match trace.fields(Kind::RawTrace) {
        Some(fields) if fields[0] == class.atom() => trace,
        // SAFETY: the addresses are those of another raw trace.
        Some(fields) => unsafe { heap.raw_trace(&[&[class.atom()], &fields[1..]]) },
        // SAFETY: a trace of two words has no address.
        None => unsafe { heap.raw_trace(&[&[class.atom(), trace]]) },
    }
}

/// The call sites of a process's frames, innermost first. Consecutive frames with the same
/// continuation count once.
#[inline(always)]
fn sites(process: &Process) -> impl Iterator<Item = usize> {
    let (mut frames, mut last) = (process.frames(), std::ptr::null());
    std::iter::from_fn(move || {
        loop {
            let frame = frames.next()?;
            let (continuation, site) =
                (std::ptr::from_ref(frame.continuation), frame.continuation.site);
            if continuation == last && is_one_place(site) {
                frames.skip_repeats(frame);
            } else if site != 0 {
                last = continuation;
                return Some(site);
            }
        }
    })
}

/// Whether all the calls that were inlined into a site are the same one in the source.
#[inline]
fn is_one_place(site: usize) -> bool {
    let mut places = with_callers(site).map(place);
    let first = places.next();
    places.all(|place| Some(place) == first)
}

/// Expands sites into source-level calls. Inlining gives a recursive call several sites, which are
/// merged here.
fn calls(sites: impl Iterator<Item = usize>) -> impl Iterator<Item = &'static Site> {
    let mut last = None;
    let marked = sites.flat_map(|site| {
        let is_inlined = with_callers(site).nth(1).is_some();
        with_callers(site).map(move |call| (call, is_inlined))
    });
    marked.filter_map(move |(call, is_inlined)| {
        let is_repeat =
            last.is_some_and(|(at, inlined)| at == place(call) && (inlined || is_inlined));
        last = Some((place(call), is_inlined));
        (!is_repeat).then_some(call)
    })
}

/// Builds a raw trace from the site that raises and the innermost frames.
#[inline]
pub(super) fn capture<'p>(
    env: Env<'p>,
    class: Class,
    top: TopFrame<'p>,
    site: Option<&'static Site>,
) -> Term<'p> {
    let mut noted = SmallVec::<[Term<'p>; 8]>::new();
    noted.extend(site.map(|site| Term::immediate(std::ptr::from_ref(site) as usize)));
    // The wrapper of a native is not shown, and must not take the room of a frame that is.
    let most = depth().max(1) + usize::from(site.is_some_and(is_hidden));
    for site in sites(env.process()).take(most - noted.len()) {
        noted.push(Term::immediate(site));
    }
    // SAFETY: the only addresses are those of a static `NativeName` and of static sites.
    unsafe { env.raw_trace(&[&[class.atom(), top.native, top.arguments, top.info], &noted]) }
}

/// Converts a raw trace to a stack trace list. Any other term is returned unchanged.
pub(crate) fn build<'p>(heap: Heap<'p>, raw: Term<'p>) -> Term<'p> {
    let sites = match raw.fields(Kind::RawTrace) {
        Some([_, list]) => return *list,
        Some([_, _, _, _, sites @ ..]) => sites,
        _ => return raw,
    };
    let mut top = top(raw);
    let native = (!top.native.is_nil()).then(|| native_frame(heap, top));
    if native.is_some() {
        top = TopFrame::PLAIN;
    }
    // The site that raised is not a call, so it is never merged with one.
    let first = sites.first().and_then(|site| with_callers(site.word()).next());
    let outer = first.map(|site| scope(site).caller).into_iter();
    let calls = calls(outer.chain(sites.iter().skip(1).map(|site| site.word())));
    let frames = (first.into_iter().chain(calls))
        .filter(|site| !is_hidden(site))
        .map(|site| frame(heap, site, std::mem::replace(&mut top, TopFrame::PLAIN)));
    heap.list(native.into_iter().chain(frames).take(depth().max(1)))
}

/// Whether a site is in the wrapper around a leaf native, which has no line and no file. OTP has no
/// such frame, so traces omit it.
fn is_hidden(site: &Site) -> bool {
    let file = scope(site).file as *const u8;
    // SAFETY: a scope holds the address of a static name that ends with a zero byte.
    site.line == 0 && !file.is_null() && unsafe { *file } == 0
}

fn place(site: &Site) -> [usize; 4] {
    let scope = scope(site);
    [scope.module, scope.name, scope.arity, site.line as usize]
}

fn frame<'p>(heap: Heap<'p>, site: &Site, top: TopFrame<'p>) -> Term<'p> {
    let scope = scope(site);
    let [module, name] = [scope.module, scope.name].map(Term::immediate);
    let mut location = ListBuilder::new(heap);
    if site.line != 0 && scope.file != 0 && !PRELOADED.contains(&module) {
        // SAFETY: a scope holds the address of a static name that ends with a zero byte.
        let file = unsafe { CStr::from_ptr(scope.file as _) }.to_string_lossy();
        location.push(heap.tuple(&[atom!("file"), heap.string(&file)]));
        location.push(heap.tuple(&[atom!("line"), heap.integer(site.line)]));
    }
    if !top.info.is_nil() {
        location.push(heap.tuple(&[atom!("error_info"), top.info]));
    }
    let arguments = if top.arguments.is_list() { top.arguments } else { Term::count(scope.arity) };
    heap.tuple(&[module, name, arguments, location.finish()])
}

fn native_frame<'p>(heap: Heap<'p>, top: TopFrame<'p>) -> Term<'p> {
    if top.native.is_tuple() {
        return top.native;
    }
    // SAFETY: otherwise the word is the address of a static name.
    let name = unsafe { &*(top.native.word() as *const NativeName) };
    let error_info_module = error_info_module(name.module).map(|module| (atom!("module"), module));
    let info = match (top.info.as_array(), error_info_module) {
        _ if top.info.is_map() => Some(top.info),
        (Some([cause]), Some(module)) => Some(heap.map_of(&[(atom!("cause"), cause), module])),
        (None, Some(module)) if !top.info.is_nil() => Some(heap.map_of(&[module])),
        _ => None,
    };
    let location = heap.list(info.map(|info| heap.tuple(&[atom!("error_info"), info])));
    let [module, function] =
        [name.module, name.function].map(|text| Term::intern(text).unwrap_or(Term::NIL));
    heap.tuple(&[module, function, top.arguments, location])
}

/// The module whose `format_error/2` explains the errors of a module's natives.
fn error_info_module(module: &str) -> Option<Atom> {
    match module {
        "erlang" | "erts_internal" | "atomics" | "counters" | "persistent_term" => {
            Some(atom!("erl_erts_errors"))
        }
        "code" | "os" => Some(atom!("erl_kernel_errors")),
        "binary" | "ets" | "lists" | "maps" | "math" | "re" | "unicode" => {
            Some(atom!("erl_stdlib_errors"))
        }
        _ => None,
    }
}

/// The calls in progress, as `process_info` shows them, built on any heap.
pub(crate) fn of_process<'h>(process: &Process, heap: Heap<'h>, frames: usize) -> Term<'h> {
    heap.list(calls(sites(process)).take(frames).map(|site| frame(heap, site, TopFrame::PLAIN)))
}
