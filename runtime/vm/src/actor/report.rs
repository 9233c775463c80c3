//! What the runtime itself sends to the system logger.

use joist_term::Node;
use parking_lot::Mutex;

use super::{info, registry, send};
use crate::prelude::*;
use crate::time::clock;

/// A pid, a registered name, or `undefined`.
pub static SYSTEM_LOGGER: Mutex<Term<'static>> = Mutex::new(atom!("logger"));

/// As [`SYSTEM_LOGGER`], whose place `logger` takes again when that process has ended.
pub fn system_logger() -> Term<'static> {
    let logger = *SYSTEM_LOGGER.lock();
    let has_ended = super::Pid::from_term(logger).is_some_and(|pid| !super::is_alive(pid));
    if has_ended { atom!("logger") } else { logger }
}

/// Logs an error about a process.
#[cold]
pub fn log_error<'p>(env: Env<'p>, format: &str, arguments: &[Term<'p>]) {
    let Some(logger) = registry::resolve(system_logger()) else { return };
    let origin = [(atom!("emulator"), true.into()), (atom!("tag"), atom!("error"))];
    let metadata = env.map_of(&[
        (atom!("error_logger"), env.map_of(&origin)),
        (atom!("pid"), env.pid().term()),
        (atom!("time"), env.integer(clock::os_system_time() / 1000)),
        (atom!("gl"), env.group_leader()),
    ]);
    let (format, arguments) = (env.string(format), env.list(arguments.iter().copied()));
    send(logger, env.tuple(&[atom!("log"), atom!("error"), format, arguments, metadata]));
}

pub(super) fn crash<'p>(env: Env<'p>, reason: Term<'p>) {
    let (pid, node) = (env.pid().term(), Node::this());
    if node == Node::UNNAMED {
        log_error(env, "Error in process ~p with exit value:~n~p~n", &[pid, reason]);
    } else {
        let format = "Error in process ~p on node ~p with exit value:~n~p~n";
        log_error(env, format, &[pid, node.name, reason]);
    }
}

/// Logs and kills as `max_heap_size` specifies, after a collection has left the process too large.
#[cold]
pub(crate) fn heap_limit_passed(env: Env<'_>) {
    let limit = env.actor().options().max_heap;
    let item = |item| info::item(env, env.heap(), item).unwrap_or(Term::NIL);
    let lines = [
        ("Max Heap Size:", Term::count(limit.words)),
        ("Total Heap Size:", item(atom!("total_heap_size"))),
        ("Kill:", limit.kills.into()),
        ("Error Logger:", limit.logs.into()),
        ("Message Queue Len:", item(atom!("message_queue_len"))),
        ("GC Info:", item(atom!("garbage_collection_info"))),
        ("Stacktrace:", item(atom!("current_stacktrace"))),
    ];
    if limit.logs {
        let line = |label, value| format!("     {label:20}{value}~n");
        let mut format = line("Process:", "~p ") + &line("Context:", "maximum heap size reached");
        format.extend(lines.iter().map(|(label, _)| line(label, "~p")));
        let values = [env.pid().term()].into_iter().chain(lines.map(|(_, value)| value));
        log_error(env, &format, &values.collect::<Vec<_>>());
    }
    if limit.kills {
        env.actor().mark_exiting(atom!("killed").into());
    } else {
        // Raise the limit. Over it every collection is major, too slow for a growing process.
        let process = env.process();
        let size = process.heap.heap_words() + process.stack_words();
        process.max_heap_words.update(|limit| 2 * limit.max(size));
    }
}
