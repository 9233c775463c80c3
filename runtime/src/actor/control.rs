//! Natives that steer a process: yielding, hibernating, collecting and suspending.

use super::answer::{ask, visit};
use super::{Pid, Wait, for_each_option, is_alive, send, table};
use crate::heap::Collection;
use crate::prelude::*;
use crate::process::Stop;

/// OTP counts one more than a function can take, and leaves that case to fail on waking.
const MOST_HIBERNATE_ARGUMENTS: usize = crate::call::MAX_ARITY + 1;

frame!(static AWAKEN: 3 => |process, _, [module, name, arguments]| {
    process.actor.is_hibernating.set(false);
    process.apply(module, name, arguments)
});

/// Shrinks the process, and has it wait unless there is a message.
fn hibernate(process: &Process) -> Step<'_> {
    process.catch_up();
    let mut mailbox = process.actor.mailbox.borrow_mut();
    if mailbox.len() == 0 {
        mailbox.shrink();
        process.request(Collection::Compact);
        process.actor.wait.set(Wait::Message);
    }
    Step::Pause(Stop::Suspended, atom!("ok"))
}

fn hibernate_into<'p>(
    process: &'p Process,
    module: Term<'p>,
    name: Term<'p>,
    arguments: Term<'p>,
) -> StepResult<'p> {
    (module.is_atom() && name.is_atom()).then_some(()).or_badarg()?;
    let mut elements = arguments.iter();
    let count = elements.by_ref().take(MOST_HIBERNATE_ARGUMENTS).count();
    if !elements.rest().is_nil() {
        let is_long = count == MOST_HIBERNATE_ARGUMENTS;
        return Err(if is_long { Failure::SystemLimit } else { Failure::Badarg });
    }
    process.drop_frames();
    process.push_frame(&AWAKEN, [module, name, arguments]);
    process.actor.is_hibernating.set(true);
    Ok(hibernate(process))
}

fn collection(kind: Term<'_>) -> Option<Collection> {
    match kind {
        atom!("major") => Some(Collection::Major),
        atom!("minor") => Some(Collection::Minor),
        _ => None,
    }
}

/// Sends its message when it is dropped, which a visit to a dead process also is.
struct Notice {
    to: Pid,
    /// The message is these and then the result.
    start: Vec<OwnedTerm>,
    result: Atom,
}

impl Notice {
    fn send(mut self, result: Atom) {
        self.result = result;
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        let parts: Vec<_> = self.start.iter().map(OwnedTerm::term).chain([self.result]).collect();
        send(self.to, Heap::new().tuple(&parts));
    }
}

fn request_system_task<'p>(
    process: &'p Process,
    target: Term<'p>,
    _priority: Term<'p>,
    request: Term<'p>,
) -> NativeResult<'p> {
    let (target, [task, id, detail]) =
        Pid::from_term(target).zip(request.as_array()).or_badarg()?;
    let kind = match task {
        atom!("garbage_collect") => Some(collection(detail).or_badarg()?),
        // No module ever has old code.
        atom!("check_process_code") if detail.is_atom() => None,
        _ => return Err(Failure::Badarg),
    };
    let start = vec![task.into(), id.into()];
    let notice = Notice { to: process.pid(), start, result: false.into() };
    if let Some(kind) = kind {
        visit(target, move |target| {
            target.collect_on_request(kind);
            notice.send(true.into());
        });
    }
    Ok(atom!("ok"))
}

impl Process {
    /// Collects a process that is being visited.
    pub(super) fn collect_on_request(&mut self, kind: Collection) {
        self.collect(kind);
        if self.stop.take() == Some(Stop::HeapLimit) {
            self.pass_heap_limit();
        }
    }

    fn add_suspensions(&self, change: isize) {
        let suspensions = &mut self.actor.rare().suspensions;
        *suspensions = suspensions.saturating_add_signed(change);
        self.actor.is_suspended.set(*suspensions > 0);
    }
}

/// Gives an atom in place of an error, as its caller in OTP expects.
async fn suspend<'p>(
    process: &'p Process,
    target: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let (mut is_once, mut waits, mut tag) = (false, true, None);
    let parsed = for_each_option(options, |option| {
        match (option, option.as_array()) {
            (atom!("unless_suspending"), _) => is_once = true,
            (atom!("asynchronous"), _) => waits = false,
            (_, Some([atom!("asynchronous"), reply])) => (waits, tag) = (false, Some(reply)),
            _ => return None,
        }
        Some(())
    });
    let Some(target) = Pid::from_term(target).filter(|target| *target != process.pid()) else {
        return Ok(atom!("badarg"));
    };
    if parsed.is_none() {
        return Ok(atom!("badopt"));
    }
    let change = {
        let suspending = &mut process.actor.rare().suspending;
        // Dropping the dead at every call would take quadratic time.
        if suspending.len().is_power_of_two() {
            suspending.retain(|pid, _| is_alive(*pid));
        }
        let count = suspending.entry(target).or_default();
        let change = usize::from(!is_once || *count == 0);
        *count += change;
        change as isize
    };
    let to = process.pid();
    let notice = tag.map(|tag| Notice { to, start: vec![tag.into()], result: atom!("badarg") });
    let action = move |target: &mut Process| {
        target.add_suspensions(change);
        notice.into_iter().for_each(|notice| notice.send(atom!("suspended")));
    };
    if !waits {
        visit(target, action);
    } else if ask(process, target, action).await.is_none() {
        return Ok(atom!("badarg"));
    }
    Ok((change == 1).into())
}

fn resume<'p>(process: &'p Process, target: Term<'p>) -> NativeResult<'p> {
    let target = Pid::from_term(target).filter(|target| is_alive(*target)).or_badarg()?;
    let mut rare = process.actor.rare();
    let count = rare.suspending.get_mut(&target).or_badarg()?;
    *count -= 1;
    if *count == 0 {
        rare.suspending.remove(&target);
    }
    visit(target, |target| target.add_suspensions(-1));
    Ok(true.into())
}

/// Resumes all that an ending process has suspended.
pub(super) fn resume_all(process: &Process) {
    for (target, count) in std::mem::take(&mut process.actor.rare().suspending) {
        visit(target, move |target| target.add_suspensions(-(count as isize)));
    }
}

/// An idle process has handled all its signals, so nothing that is on its way can end it.
fn is_alive_for_sure<'p>(process: &'p Process, pid: Term<'p>) -> Option<Term<'p>> {
    let pid = Pid::from_term(pid)?;
    let is_idle = table::find(pid).is_some_and(|slot| slot.gate.is_idle(pid.0));
    if is_idle || pid == process.pid() {
        return Some(true.into());
    }
    (!is_alive(pid)).then_some(false.into())
}

async fn is_process_alive<'p>(process: &'p Process, pid: Term<'p>) -> NativeResult<'p> {
    Ok(ask(process, Pid::from_term(pid).or_badarg()?, |_| ()).await.is_some().into())
}

async fn set_group_leader<'p>(
    process: &'p Process,
    leader: Term<'p>,
    member: Term<'p>,
) -> NativeResult<'p> {
    if leader.is_kind(Kind::ExternalPid) {
        return Err(Failure::unsupported(process, "a group leader on another node"));
    }
    let (leader, member) = Pid::from_term(leader).zip(Pid::from_term(member)).or_badarg()?;
    let join = move |member: &Process| member.actor.group_leader.set(leader);
    if member == process.pid() {
        join(process);
    } else {
        ask(process, member, move |member| join(member)).await.or_badarg()?;
    }
    Ok(true.into())
}

fn all_processes(heap: &Heap) -> Term<'_> {
    heap.charge(table::count());
    heap.list(table::all().into_iter().map(|pid| pid.term()))
}

natives! {
    leaf "erlang" "self" 0 => |process| Ok(process.pid().term());
    suspending "erlang" "yield" 0 => |_| Ok(Step::Pause(Stop::Preempted, true.into()));
    suspending "erlang" "bump_reductions" 1 => |process, reductions| {
        let left = process.reductions_left().max(0) as usize;
        process.charge(reductions.as_usize().or_badarg()?.min(left + 1));
        Ok(Term::boolean(true).into())
    };
    suspending "erlang" "hibernate" 0 => |process| Ok(hibernate(process));
    suspending "erlang" "hibernate" 3 => hibernate_into;
    suspending "erts_internal" "garbage_collect" 1 => |process, kind| {
        process.request(collection(kind).or_badarg()?);
        Ok(Term::boolean(true).into())
    };
    leaf "erts_internal" "request_system_task" 3 => request_system_task;
    task "erts_internal" "suspend_process" 2 => suspend;
    leaf "erlang" "resume_process" 1 => resume;
    attempt "erlang" "is_process_alive" 1 => is_alive_for_sure;
    task "erlang" "is_process_alive" 1 => is_process_alive;
    leaf "erlang" "group_leader" 0 => |process| Ok(process.group_leader().term());
    task "erlang" "group_leader" 2 => set_group_leader;
    leaf "erlang" "processes" 0 => |process| Ok(all_processes(process));
    // The whole table is one batch, which the iterator numbered 0 gives.
    leaf "erts_internal" "processes_next" 1 => |process, batch| {
        if batch.as_usize().or_badarg()? != 0 {
            return Ok(atom!("none"));
        }
        Ok(process.tuple(&[Term::small(1), all_processes(process)]))
    };
}
