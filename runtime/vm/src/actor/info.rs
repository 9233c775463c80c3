//! What `process_info` can tell about a process.

use std::fmt::Write;

use joist_term::code::Entry;
use joist_term::reductions::charge_words;

use super::link::Link;
use super::mailbox::Message;
use super::monitor::RESOURCES_WATCHING;
use super::{Pid, Wait, dictionary, is_alive, registry, remote};
use crate::exception::trace;
use crate::prelude::*;
use crate::{process, scheduler};

/// A list of pairs.
pub fn properties<'h>(heap: Heap<'h>, pairs: &[(Atom, Term<'h>)]) -> Term<'h> {
    heap.list(pairs.iter().map(|(key, value)| heap.tuple(&[*key, *value])))
}

fn function_of(entry: &Entry) -> [Term<'static>; 3] {
    [entry.module(), entry.name(), Term::count(entry.arity())]
}

/// The reductions left in the caller's slice. Negative if a native has charged more than were left.
pub fn left_of_slice(env: Env<'_>) -> isize {
    env.process().heap.reductions_left() + process::held_back()
}

/// The reductions that the process has spent.
pub fn reductions(env: Env<'_>) -> u64 {
    let slice = scheduler::slice_length() as isize;
    let of_slice = if env.process().is_running() { slice - left_of_slice(env) } else { 0 };
    env.actor().reductions.get().saturating_add_signed(of_slice as i64)
}

/// All the memory that the process holds.
pub fn total_bytes(env: Env<'_>) -> usize {
    charge_words(env.roots().mailbox.borrow().len());
    env.process().memory_bytes() + env.roots().mailbox.borrow().bytes()
}

/// The current stack trace. A process that is stopped at a function's entry has no frame for that
/// function, so it is added here.
fn current_trace<'h>(env: Env<'_>, heap: Heap<'h>, depth: usize) -> Term<'h> {
    match env.process().next_entry().filter(|_| !env.process().is_running() && depth > 0) {
        Some(entry) => {
            let frame = heap.tuple_concat(&[&function_of(entry), &[Term::NIL]]);
            heap.cons(frame, trace::of_process(env.process(), heap, depth - 1))
        }
        None => trace::of_process(env.process(), heap, depth),
    }
}

fn current_location<'h>(env: Env<'_>, heap: Heap<'h>) -> Option<[Term<'h>; 4]> {
    if env.actor().is_hibernating.get() {
        return Some([atom!("erlang"), atom!("hibernate"), Term::small(3), Term::NIL]);
    }
    current_trace(env, heap, 1).as_cons()?.0.as_array()
}

pub(super) fn current_function<'h>(env: Env<'_>, heap: Heap<'h>) -> Term<'h> {
    current_location(env, heap).map_or(atom!("undefined"), |it| heap.tuple(&it[..3]))
}

fn backtrace(env: Env<'_>, heap: Heap<'_>) -> String {
    let mut text = String::new();
    let frames = current_trace(env, heap, usize::MAX).iter().filter_map(Term::as_array);
    for [module, name, arity, _] in frames {
        let place = if text.is_empty() { "Program counter:" } else { "Return addr" };
        // Writing to a string cannot fail.
        let _ = writeln!(text, "{place} ({module}:{name}/{arity})");
    }
    text
}

fn relation_info<'h>(env: Env<'_>, heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let relations = env.actor().relations();
    Some(match item {
        atom!("links") => {
            let links = relations.links.entries().into_iter();
            let active = links.filter(|(_, link)| matches!(link, Link::Active { .. }));
            let local = heap.list(active.map(|(peer, _)| peer.term()));
            let cold = env.actor().cold.get().map(|cold| cold.borrow());
            let ties = cold.as_ref().and_then(|cold| cold.ties.as_ref());
            ties.map_or(local, |ties| ties.links(heap, local))
        }
        atom!("monitors") => {
            let monitors = relations.monitors.entries().into_iter();
            heap.list(monitors.filter_map(|(_, monitor)| {
                Some(heap.tuple(&[monitor.subject?.atom(), monitor.item(heap)]))
            }))
        }
        atom!("monitored_by") => {
            let watcher = |(id, pid): (u64, &Pid)| match *pid {
                Pid::ELSEWHERE => remote::distribution()?.watcher(heap, id),
                local => Some(local.term()),
            };
            let processes = relations.monitored_by.entries().into_iter().filter_map(watcher);
            let resources = RESOURCES_WATCHING.get().map(|list| list(heap, env.pid()));
            heap.list_with_tail(processes, resources.unwrap_or(Term::NIL))
        }
        atom!("priority_messages") => {
            let is_urgent = |link: &Link| *link == Link::Active { priority: true };
            let by_link = relations.links.entries().iter().any(|(_, link)| is_urgent(link));
            let cold = env.actor().cold.get().map(|cold| cold.borrow());
            let by_tie =
                cold.is_some_and(|it| it.ties.as_ref().is_some_and(|it| it.has_priority()));
            (by_link || by_tie || relations.monitors.entries().iter().any(|(_, it)| it.priority))
                .into()
        }
        atom!("suspending") => {
            env.actor().cold.get().map_or(Term::NIL, |cold| {
                let suspending = &cold.borrow().suspending;
                heap.list(suspending.iter().filter(|it| is_alive(*it.0)).map(|(pid, count)| {
                    heap.tuple(&[pid.term(), Term::count(*count), Term::small(0)])
                }))
            })
        }
        _ => return None,
    })
}

fn memory_info<'h>(env: Env<'_>, heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let (options, count) = (env.actor().options(), Term::count);
    // On OTP the stack lies in the heap's block.
    let stack = env.process().stack_capacity();
    Some(match item {
        atom!("memory") => count(total_bytes(env)),
        atom!("heap_size") => count(env.process().heap.young_capacity() + stack),
        atom!("total_heap_size") => count(env.process().heap.heap_words() + stack),
        atom!("stack_size") => count(env.process().stack_words()),
        atom!("binary") => heap.list(
            env.process()
                .heap
                .shared_buffers()
                .into_iter()
                .map(|buffer| heap.tuple(&buffer.map(|number| heap.integer(number)))),
        ),
        atom!("garbage_collection") => properties(
            heap,
            &[
                (atom!("max_heap_size"), options.max_heap.term(heap)),
                (atom!("min_bin_vheap_size"), count(options.min_binary_heap)),
                (atom!("min_heap_size"), count(options.min_heap)),
                (atom!("fullsweep_after"), count(options.fullsweep_after)),
                (atom!("minor_gcs"), count(env.process().heap.minor_collections())),
            ],
        ),
        atom!("garbage_collection_info") => properties(
            heap,
            &[
                (atom!("old_heap_block_size"), count(env.process().heap.old_words())),
                (atom!("heap_block_size"), count(env.process().heap.young_capacity() + stack)),
                (atom!("mbuf_size"), count(0)),
                (atom!("recent_size"), count(0)),
                (atom!("stack_size"), count(env.process().stack_words())),
                (atom!("old_heap_size"), count(env.process().heap.old_words())),
                (atom!("heap_size"), count(env.process().heap.young_words())),
                (atom!("bin_vheap_size"), count(0)),
                (atom!("bin_vheap_block_size"), count(options.min_binary_heap)),
                (atom!("bin_old_vheap_size"), count(env.process().heap.off_heap_words())),
                (atom!("bin_old_vheap_block_size"), count(options.min_binary_heap)),
            ],
        ),
        atom!("scheduler") => return None,
        _ => return options.get(heap, item),
    })
}

/// The value of an item. It may point into the process's own heap as well as into `heap`.
pub fn item<'p: 'h, 'h>(env: Env<'p>, heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let (actor, options) = (env.actor(), env.actor().options());
    let stored = |key| {
        dictionary::get(env, key).filter(|_| !options.is_sensitive).unwrap_or(atom!("undefined"))
    };
    if let Some([atom!("dictionary"), key]) = item.as_array() {
        return Some(stored(key));
    }
    Some(match item {
        atom!("dictionary") | atom!("messages") if options.is_sensitive => Term::NIL,
        atom!("dictionary") => dictionary::pairs(env, heap),
        atom!("label") => stored(atom!("$process_label")),
        atom!("messages") => heap.list(env.roots().mailbox.borrow().iter().map(|it| match it {
            Message::OnHeap(root) => *root,
            Message::OffHeap(owned) => owned.copy_to(heap),
            Message::WithToken(pair) => pair.0.copy_to(heap),
        })),
        atom!("message_queue_len") if options.is_sensitive => Term::small(0),
        atom!("message_queue_len") => Term::count(env.roots().mailbox.borrow().len()),
        atom!("registered_name") => registry::name_of(env).unwrap_or(Term::NIL),
        atom!("status") if env.process().is_running() => atom!("running"),
        atom!("status") if actor.is_suspended.get() => atom!("suspended"),
        atom!("status") if actor.wait.get() == Wait::Nothing => atom!("runnable"),
        atom!("status") => atom!("waiting"),
        atom!("current_function") => current_function(env, heap),
        atom!("current_location") => {
            current_location(env, heap).map_or(atom!("undefined"), |it| heap.tuple(&it))
        }
        atom!("current_stacktrace") => current_trace(env, heap, trace::depth()),
        atom!("backtrace") if options.is_sensitive => heap.binary(b""),
        atom!("backtrace") => heap.binary(backtrace(env, heap).as_bytes()),
        atom!("initial_call") => {
            let apply = [atom!("erlang"), atom!("apply"), Term::small(2)];
            heap.tuple(&actor.initial_call.map_or(apply, function_of))
        }
        atom!("catchlevel") => Term::count(
            env.process().frames().filter(|frame| frame.handler().is_some()).count() - 1,
        ),
        atom!("trap_exit") => actor.traps_exits.get().into(),
        atom!("priority") => actor.priority.get().atom(),
        atom!("error_handler") => options.error_handler,
        atom!("group_leader") => actor.group_leader(heap),
        atom!("parent") => actor.parent(heap).unwrap_or(atom!("undefined")),
        atom!("reductions") => heap.integer(reductions(env)),
        atom!("trace") => Term::count(crate::trace::tracer().map_or(0, |it| it.flag_bits(env))),
        atom!("last_calls") if options.saved_calls == 0 => false.into(),
        atom!("last_calls") | atom!("magic_ref") => Term::NIL,
        atom!("sequential_trace_token") => {
            crate::trace::sequential::token(env).map_or(Term::NIL, |token| token.term(heap))
        }
        _ => return relation_info(env, heap, item).or_else(|| memory_info(env, heap, item)),
    })
}

/// The reductions of the caller's finished slices.
pub fn finished_reductions(env: Env<'_>) -> u64 {
    env.actor().reductions.get()
}

/// Handles the caller's pending signals, so that what it reads about itself is current.
pub fn handle_pending_signals(env: Env<'_>) {
    super::signal::handle_pending(env);
}
