//! Requests to collect a process.

use joist_term::foreign_reader;
use joist_term::heap::Collection;
use joist_vm::actor::{Pid, request, send};

use crate::prelude::*;

natives! {
    suspending "erts_internal" "garbage_collect" 1 => |env, kind| {
        request::collect_self(env, collection(kind).or_badarg()?);
        Ok(Term::boolean(true).into())
    };
    leaf "erts_internal" "request_system_task" 3 => request_system_task;
}

fn collection(kind: Term<'_>) -> Option<Collection> {
    match kind {
        atom!("major") => Some(Collection::Major),
        atom!("minor") => Some(Collection::Minor),
        _ => None,
    }
}

/// The reply to an asynchronous request. It is sent on drop, so the requester gets the initial
/// `result` if the target has exited.
pub(super) struct AsyncReply {
    pub to: Pid,
    /// The first elements of the reply tuple. `result` is the last.
    pub start: Vec<OwnedTerm>,
    pub result: Atom,
}

impl AsyncReply {
    pub fn send(mut self, result: Atom) {
        self.result = result;
    }
}

impl Drop for AsyncReply {
    fn drop(&mut self) {
        foreign_reader!(reader);
        scratch_heap!(heap);
        let start: Vec<_> = self.start.iter().map(|part| reader.read(part)).collect();
        send(self.to, heap.tuple_concat(&[&start, &[self.result]]));
    }
}

fn request_system_task<'p>(
    env: Env<'p>,
    target: Term<'p>,
    _priority: Term<'p>,
    request: Term<'p>,
) -> NativeResult<'p> {
    let (target, [task, id, detail @ ..]) =
        Pid::from_term(target).zip(request.as_tuple()).or_badarg()?
    else {
        return Err(Failure::Badarg);
    };
    let kind = match (*task, detail) {
        (atom!("garbage_collect"), [kind]) => Some(collection(*kind).or_badarg()?),
        (atom!("system_task_test"), []) => None,
        _ => return Err(Failure::Badarg),
    };
    let start = vec![(*task).into(), (*id).into()];
    let reply = AsyncReply { to: env.pid(), start, result: false.into() };
    match kind {
        Some(kind) => request::collect(target, kind, move || reply.send(true.into())),
        None => request::run_on(target, move |_| reply.send(true.into())),
    }
    Ok(atom!("ok"))
}
