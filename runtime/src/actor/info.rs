//! `process_info`.

use std::fmt::Write;

use joist_abi::code::LabelKind;

use super::answer::ask;
use super::link::Link;
use super::mailbox::Message;
use super::{Pid, Wait, is_alive, registry};
use crate::exception::trace;
use crate::prelude::*;
use crate::program::Entry;
use crate::reductions::charge_words;
use crate::scheduler;

/// What `process_info/1` gives, after the name if there is one.
const USUAL_ITEMS: [Atom; 16] = [
    atom!("current_function"),
    atom!("initial_call"),
    atom!("status"),
    atom!("message_queue_len"),
    atom!("links"),
    atom!("dictionary"),
    atom!("trap_exit"),
    atom!("error_handler"),
    atom!("priority"),
    atom!("group_leader"),
    atom!("total_heap_size"),
    atom!("heap_size"),
    atom!("stack_size"),
    atom!("reductions"),
    atom!("garbage_collection"),
    atom!("suspending"),
];

/// A list of pairs.
pub fn properties<'h>(heap: &'h Heap, pairs: &[(Atom, Term<'h>)]) -> Term<'h> {
    heap.list(pairs.iter().map(|(key, value)| heap.tuple(&[*key, *value])))
}

fn function_of(entry: &Entry) -> [Term<'static>; 3] {
    let arity = Term::count(entry.label.arity_or_handler.into());
    [Term::immediate(entry.module), Term::immediate(entry.name), arity]
}

impl Process {
    /// Natives run with a spill area, and visits without.
    fn is_running(&self) -> bool {
        self.context.spill.get() != 0
    }

    pub fn reductions(&self) -> u64 {
        let slice = scheduler::slice_length() as isize;
        let of_slice = if self.is_running() { slice - self.reductions_left() } else { 0 };
        self.actor.reductions.get().saturating_add_signed(of_slice as i64)
    }

    /// All the memory that the process holds.
    pub fn total_bytes(&self) -> usize {
        charge_words(self.actor.mailbox.borrow().len());
        self.memory_bytes() + self.actor.mailbox.borrow().bytes()
    }

    /// The function that the process was preempted on its way into, and then the frames.
    fn current_trace<'h>(&self, heap: &'h Heap, depth: usize) -> Term<'h> {
        let label = self.resume_at();
        let is_entry =
            [LabelKind::Function as u16, LabelKind::Closure as u16].contains(&label.kind);
        // SAFETY: such a label begins an entry, or else a label of the runtime's, which is as long
        // and has zero for a module.
        let entry = is_entry.then(|| unsafe { &*std::ptr::from_ref(label).cast::<Entry>() });
        match entry.filter(|entry| entry.module != 0 && !self.is_running() && depth > 0) {
            Some(entry) => {
                let frame = heap.object(Kind::Tuple, &[&function_of(entry), &[Term::NIL]]);
                heap.cons(frame, self.stack_trace(heap, depth - 1))
            }
            None => self.stack_trace(heap, depth),
        }
    }

    fn current_location<'h>(&self, heap: &'h Heap) -> Option<[Term<'h>; 4]> {
        if self.actor.is_hibernating.get() {
            return Some([atom!("erlang"), atom!("hibernate"), Term::small(3), Term::NIL]);
        }
        self.current_trace(heap, 1).as_cons()?.0.as_array()
    }

    fn backtrace(&self, heap: &Heap) -> String {
        let mut text = String::new();
        let frames = self.current_trace(heap, usize::MAX).iter().filter_map(Term::as_array);
        for [module, name, arity, _] in frames {
            let place = if text.is_empty() { "Program counter:" } else { "Return addr" };
            // Writing to a string cannot fail.
            let _ = writeln!(text, "{place} ({module}:{name}/{arity})");
        }
        text
    }

    fn relation_info<'h>(&self, heap: &'h Heap, item: Term<'_>) -> Option<Term<'h>> {
        let relations = self.actor.relations.borrow();
        Some(match item {
            atom!("links") => {
                let links = relations.links.entries().into_iter();
                let active = links.filter(|(_, link)| matches!(link, Link::Active { .. }));
                heap.list(active.map(|(peer, _)| peer.term()))
            }
            atom!("monitors") => {
                let watches = relations.watches.entries().into_iter();
                heap.list(watches.filter_map(|(_, watch)| {
                    Some(heap.tuple(&[watch.subject?.atom(), watch.item(heap)]))
                }))
            }
            atom!("monitored_by") => {
                heap.list(relations.watchers.entries().into_iter().map(|(_, pid)| pid.term()))
            }
            atom!("priority_messages") => {
                let is_urgent = |link: &Link| *link == Link::Active { priority: true };
                let by_link = relations.links.entries().iter().any(|(_, link)| is_urgent(link));
                (by_link || relations.watches.entries().iter().any(|(_, it)| it.priority)).into()
            }
            atom!("suspending") => self.actor.rare.get().map_or(Term::NIL, |rare| {
                let suspending = &rare.borrow().suspending;
                heap.list(suspending.iter().filter(|it| is_alive(*it.0)).map(|(pid, count)| {
                    heap.tuple(&[pid.term(), Term::count(*count), Term::small(0)])
                }))
            }),
            _ => return None,
        })
    }

    fn memory_info<'h>(&self, heap: &'h Heap, item: Term<'_>) -> Option<Term<'h>> {
        let (options, count) = (self.options(), Term::count);
        // On OTP the stack lies in the heap's block.
        let stack = self.stack_capacity();
        Some(match item {
            atom!("memory") => count(self.total_bytes()),
            atom!("heap_size") => count(self.young_capacity() + stack),
            atom!("total_heap_size") => count(self.heap_words() + stack),
            atom!("stack_size") => count(self.stack_words()),
            atom!("binary") => heap.list(self.shared_buffers().into_iter().map(|buffer| {
                heap.tuple(&<[usize; 3]>::from(buffer).map(|number| heap.integer(number)))
            })),
            atom!("garbage_collection") => properties(
                heap,
                &[
                    (atom!("max_heap_size"), options.max_heap.term(heap)),
                    (atom!("min_bin_vheap_size"), count(options.min_binary_heap)),
                    (atom!("min_heap_size"), count(options.min_heap)),
                    (atom!("fullsweep_after"), count(options.fullsweep_after)),
                    (atom!("minor_gcs"), count(self.minor_collections())),
                ],
            ),
            atom!("garbage_collection_info") => properties(
                heap,
                &[
                    (atom!("old_heap_block_size"), count(self.old_words())),
                    (atom!("heap_block_size"), count(self.young_capacity() + stack)),
                    (atom!("mbuf_size"), count(0)),
                    (atom!("recent_size"), count(0)),
                    (atom!("stack_size"), count(self.stack_words())),
                    (atom!("old_heap_size"), count(self.old_words())),
                    (atom!("heap_size"), count(self.young_words())),
                    (atom!("bin_vheap_size"), count(0)),
                    (atom!("bin_vheap_block_size"), count(options.min_binary_heap)),
                    (atom!("bin_old_vheap_size"), count(self.outside_words())),
                    (atom!("bin_old_vheap_block_size"), count(options.min_binary_heap)),
                ],
            ),
            atom!("scheduler") => return None,
            _ => return options.get(heap, item),
        })
    }

    /// The value of an item. It may point into the process's own heap as well as into `heap`.
    pub(super) fn info<'h>(&'h self, heap: &'h Heap, item: Term<'_>) -> Option<Term<'h>> {
        let (actor, options) = (&self.actor, self.options());
        let stored = |key| {
            if options.is_sensitive { atom!("undefined") } else { self.dictionary_value(key) }
        };
        if let Some([atom!("dictionary"), key]) = item.as_array() {
            return Some(stored(key));
        }
        Some(match item {
            atom!("dictionary") | atom!("messages") if options.is_sensitive => Term::NIL,
            atom!("dictionary") => self.dictionary_pairs(heap),
            atom!("label") => stored(atom!("$process_label")),
            atom!("messages") => heap.list(actor.mailbox.borrow().iter().map(|it| match it {
                Message::OnHeap(root) => root.get(self),
                Message::OffHeap(owned) => owned.copy_to(heap),
            })),
            atom!("message_queue_len") if options.is_sensitive => Term::small(0),
            atom!("message_queue_len") => Term::count(actor.mailbox.borrow().len()),
            atom!("registered_name") => registry::name_of(self).unwrap_or(Term::NIL),
            atom!("status") if self.is_running() => atom!("running"),
            atom!("status") if actor.is_suspended.get() => atom!("suspended"),
            atom!("status") if actor.wait.get() == Wait::Nothing => atom!("runnable"),
            atom!("status") => atom!("waiting"),
            atom!("current_function") => {
                self.current_location(heap).map_or(atom!("undefined"), |it| heap.tuple(&it[..3]))
            }
            atom!("current_location") => {
                self.current_location(heap).map_or(atom!("undefined"), |it| heap.tuple(&it))
            }
            atom!("current_stacktrace") => self.current_trace(heap, trace::depth()),
            atom!("backtrace") if options.is_sensitive => heap.binary(b""),
            atom!("backtrace") => heap.binary(self.backtrace(heap).as_bytes()),
            atom!("initial_call") => {
                let apply = [atom!("erlang"), atom!("apply"), Term::small(2)];
                heap.tuple(&actor.initial_call.map_or(apply, function_of))
            }
            atom!("catchlevel") => {
                Term::count(self.frames().filter(|frame| frame.handler().is_some()).count() - 1)
            }
            atom!("trap_exit") => actor.traps_exits.get().into(),
            atom!("priority") => actor.priority.get().atom(),
            atom!("error_handler") => options.error_handler,
            atom!("group_leader") => self.group_leader().term(),
            atom!("parent") => actor.parent.map_or(atom!("undefined"), Pid::term),
            atom!("reductions") => heap.integer(self.reductions()),
            // Nothing is ever traced.
            atom!("trace") => Term::small(0),
            atom!("last_calls") if options.saved_calls == 0 => false.into(),
            atom!("last_calls") | atom!("sequential_trace_token") | atom!("magic_ref") => Term::NIL,
            _ => return self.relation_info(heap, item).or_else(|| self.memory_info(heap, item)),
        })
    }

    /// What `process_info` gives for an item or a list of them, or with neither.
    fn describe<'h>(&'h self, heap: &'h Heap, items: Option<Term<'_>>) -> Option<Term<'h>> {
        let pair = |item: Term<'_>| Some(heap.tuple(&[heap.copy(item), self.info(heap, item)?]));
        let mut pairs = ListBuilder::new(heap);
        match items {
            None => {
                let name = registry::name_of(self).map(|_| atom!("registered_name"));
                pairs.extend(name.into_iter().chain(USUAL_ITEMS).filter_map(pair));
            }
            Some(atom!("registered_name")) if registry::name_of(self).is_none() => {}
            Some(list) if list.is_list() => {
                super::for_each_option(list, |item| pair(item).map(|pair| pairs.push(pair)))?;
            }
            Some(item) => return pair(item),
        }
        Some(pairs.finish())
    }
}

async fn process_info<'p>(
    process: &'p Process,
    pid: Term<'p>,
    items: Option<Term<'p>>,
) -> NativeResult<'p> {
    let pid = Pid::from_term(pid).or_badarg()?;
    if pid == process.pid() {
        process.catch_up();
        let before = process.young_words();
        let answer = process.describe(process, items);
        charge_words(process.young_words() - before);
        return answer.or_badarg();
    }
    let asked = items.map(OwnedTerm::new);
    let question = move |other: &mut Process| {
        other.describe(&Heap::new(), asked.as_ref().map(OwnedTerm::term)).map(OwnedTerm::new)
    };
    match ask(process, pid, question).await {
        Some(answer) => Ok(answer.or_badarg()?.copy_to(process)),
        // Wrong items are an error even so, and any process can tell.
        None => process.describe(&Heap::new(), items).map(|_| atom!("undefined")).or_badarg(),
    }
}

/// Gives an atom in place of an error, as its caller in OTP expects.
async fn display<'p>(process: &'p Process, pid: Term<'p>, kind: Term<'p>) -> NativeResult<'p> {
    if kind != atom!("backtrace") {
        return Ok(atom!("badopt"));
    }
    let info = process_info(process, pid, Some(kind)).await.ok().and_then(Term::as_array);
    let Some(text) = info.and_then(|[_, text]| text.as_binary()) else {
        return Ok(atom!("badarg"));
    };
    crate::startup::write_error(&text);
    Ok(true.into())
}

natives! {
    task "erlang" "process_info" 1 => |process, pid| process_info(process, pid, None);
    task "erlang" "process_info" 2 => |process, pid, items| process_info(process, pid, Some(items));
    task "erts_internal" "process_display" 2 => display;
}
