//! What the runtime itself sends to the system logger.

use parking_lot::Mutex;

use super::{registry, send};
use crate::prelude::*;
use crate::time::clock;

/// A pid, a registered name, or `undefined`.
pub static SYSTEM_LOGGER: Mutex<Term<'static>> = Mutex::new(atom!("logger"));

/// Logs an error about a process.
#[cold]
pub fn log_error<'p>(process: &'p Process, format: &str, arguments: &[Term<'p>]) {
    let logger = *SYSTEM_LOGGER.lock();
    let Some(logger) = registry::resolve(logger) else { return };
    let origin = [(atom!("emulator"), true.into()), (atom!("tag"), atom!("error"))];
    let metadata = process.map_of(&[
        (atom!("error_logger"), process.map_of(&origin)),
        (atom!("pid"), process.pid().term()),
        (atom!("time"), process.integer(clock::os_system_time() / 1000)),
        (atom!("gl"), process.group_leader().term()),
    ]);
    let (format, arguments) = (process.string(format), process.list(arguments.iter().copied()));
    send(logger, process.tuple(&[atom!("log"), atom!("error"), format, arguments, metadata]));
}

pub fn crash<'p>(process: &'p Process, reason: Term<'p>) {
    let format = "Error in process ~p with exit value:~n~p~n";
    log_error(process, format, &[process.pid().term(), reason]);
}

impl Process {
    /// Does what `max_heap_size` says, after a collection has left the process larger than that.
    #[cold]
    pub fn pass_heap_limit(&self) {
        let limit = self.options().max_heap;
        let item = |item| self.info(self, item).unwrap_or(Term::NIL);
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
            let mut format =
                line("Process:", "~p ") + &line("Context:", "maximum heap size reached");
            format.extend(lines.iter().map(|(label, _)| line(label, "~p")));
            let values = [self.pid().term()].into_iter().chain(lines.map(|(_, value)| value));
            log_error(self, &format, &values.collect::<Vec<_>>());
        }
        if limit.kills {
            self.doom(atom!("killed").into());
        } else {
            // Every collection over the limit is a full one, which a growing process cannot afford.
            self.set_max_heap_words(Some(2 * (self.heap_words() + self.stack_words())));
        }
    }
}

natives! {
    // Only an emulator flag maps warnings to another level.
    leaf "error_logger" "warning_map" 0 => |_| Ok(atom!("warning"));
}
