//! Making processes. A child is set up whole, with its link and monitor, before it can run.

use super::link::priority_option;
use super::monitor::{MonitorOptions, Subject};
use super::options::{self, Options};
use super::table::{self, Owned};
use super::{Actor, BAD_OPTION, Pid, Priority, for_each_option, report};
use crate::call::{MAX_ARITY, find_entry};
use crate::prelude::*;
use crate::scheduler;
use crate::term::Reference;

const SPAWN_REDUCTIONS: usize = 10;

/// What a new process does.
#[derive(Clone, Copy)]
enum Job<'p> {
    Fun(Term<'p>),
    Apply { module: Atom, name: Atom, arguments: Term<'p>, arity: usize },
}

impl<'p> Job<'p> {
    #[inline]
    fn new(module: Term<'p>, name: Term<'p>, arguments: Term<'p>) -> Result<Self, Failure<'p>> {
        let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
        let arity = arguments.list_length().or_badarg()?;
        let mut elements = arguments.iter();
        Ok(match (module, name, arity, elements.next(), elements.next()) {
            (atom!("erlang"), atom!("apply"), 2, Some(fun), Some(Term::NIL)) => Self::Fun(fun),
            _ => Self::Apply { module, name, arguments, arity },
        })
    }

    #[inline]
    fn of_fun(fun: Term<'p>) -> Result<Self, Failure<'p>> {
        fun.as_fun().filter(|it| it.arity() == 0).map(|_| Self::Fun(fun)).or_badarg()
    }

    #[inline]
    fn begin(self, child: &mut Process) {
        match self {
            Self::Fun(fun) => child.begin(|child| child.call_fun(child.copy(fun), &[])),
            Self::Apply { module, name, arguments, arity } => {
                child.actor.initial_call = Some(find_entry(module, name, arity.min(MAX_ARITY)));
                child.begin(|child| child.apply(module, name, child.copy(arguments)));
            }
        }
    }
}

#[derive(Default)]
struct Request<'p> {
    /// If there is a link, whether its exit message has priority.
    link: Option<bool>,
    monitor: Option<MonitorOptions<'p>>,
    priority: Priority,
    options: Option<Box<Options>>,
}

impl<'p> Request<'p> {
    #[inline]
    fn accept(&mut self, option: Term<'p>) -> Option<()> {
        match (option, option.as_array()) {
            (atom!("link"), _) => self.link = Some(false),
            (atom!("monitor"), _) => self.monitor = Some(MonitorOptions::default()),
            (_, Some([atom!("link"), list])) => self.link = Some(priority_option(list).ok()?),
            (_, Some([atom!("monitor"), list])) => {
                self.monitor = Some(MonitorOptions::parse(list)?)
            }
            (_, Some([atom!("priority"), level])) => self.priority = Priority::from_term(level)?,
            (_, Some([name, value])) => {
                let options = self.options.get_or_insert_with(|| Box::new(options::defaults()));
                options.set(name, value)?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// A process without a parent, which the caller gives a first step and then to the scheduler.
pub fn orphan(group_leader: Pid) -> Option<Owned> {
    let process = Process::new(Actor { group_leader: group_leader.into(), ..Actor::default() });
    options::changed_defaults().inspect(|options| process.set_options(*options));
    table::admit(process)
}

/// Gives the child, not yet scheduled, and the reference of its monitor.
#[inline]
fn create<'p>(
    parent: &'p Process,
    job: Job<'p>,
    request: &Request<'p>,
) -> Result<(Owned, Option<Reference>), Failure<'p>> {
    parent.charge(SPAWN_REDUCTIONS);
    let mut child = Process::new(Actor {
        parent: Some(parent.pid()),
        group_leader: parent.group_leader().into(),
        priority: request.priority.into(),
        ..Actor::default()
    });
    job.begin(&mut child);
    if let Some(options) = request.options.as_deref().copied().or_else(options::changed_defaults) {
        child.set_options(options);
        // This gives the heap its least size.
        child.wanted_collection().into_iter().for_each(|kind| child.collect(kind));
    }
    let Some(child) = table::admit(child) else {
        report::log_error(parent, "Too many processes~n", &[]);
        return Err(Failure::SystemLimit);
    };
    let pid = child.pid();
    if let Some(priority) = request.link {
        parent.add_link(pid.into(), priority);
        child.add_link(parent.pid().into(), false);
    }
    let reference = request.monitor.map(|options| {
        let reference = parent.add_watch(Subject::Process, Some(pid.into()), pid.term(), options);
        child.actor.relations.borrow_mut().watchers.add(reference.id, parent.pid());
        reference
    });
    Ok((child, reference))
}

#[inline(never)]
fn spawn<'p>(parent: &'p Process, job: Job<'p>, request: &Request<'p>) -> NativeResult<'p> {
    let (child, reference) = create(parent, job, request)?;
    let pid = child.pid().term();
    scheduler::enqueue(child);
    Ok(reference.map_or(pid, |reference| parent.tuple(&[pid, parent.reference(reference)])))
}

fn spawn_linked<'p>(parent: &'p Process, job: Job<'p>) -> NativeResult<'p> {
    spawn(parent, job, &Request { link: Some(false), ..Request::default() })
}

fn spawn_with<'p>(parent: &'p Process, job: Job<'p>, options: Term<'p>) -> NativeResult<'p> {
    let mut request = Request::default();
    for_each_option(options, |option| request.accept(option)).ok_or(BAD_OPTION)?;
    let limits = request.options.as_ref().map(|options| (options.max_heap.words, options.min_heap));
    if limits.is_some_and(|(most, least)| most != 0 && most < least) {
        return Err(BAD_OPTION);
    }
    spawn(parent, job, &request)
}

/// `spawn_request`. With no job it is for another node, which cannot be reached.
fn spawn_and_reply<'p>(parent: &'p Process, job: Option<Job<'p>>, options: Term<'p>) -> Term<'p> {
    let (mut request, mut is_valid) = (Request::default(), true);
    let (mut tag, mut on_success, mut on_error) = (atom!("spawn_reply"), true, true);
    let is_list = for_each_option(options, |option| {
        match option.as_array() {
            Some([atom!("reply_tag"), new]) => tag = new,
            Some([atom!("reply"), atom!("yes")]) => (on_success, on_error) = (true, true),
            Some([atom!("reply"), atom!("no")]) => (on_success, on_error) = (false, false),
            Some([atom!("reply"), atom!("error_only")]) => (on_success, on_error) = (false, true),
            Some([atom!("reply"), atom!("success_only")]) => (on_success, on_error) = (true, false),
            _ => is_valid &= request.accept(option).is_some(),
        }
        Some(())
    });
    if is_list.is_none() {
        return atom!("badopt");
    }
    let created = match job {
        _ if !is_valid => Err(atom!("badopt")),
        None => Err(atom!("noconnection")),
        Some(job) => create(parent, job, &request).map_err(|_| atom!("system_limit")),
    };
    let monitor = created.as_ref().ok().and_then(|created| created.1);
    let id = monitor.map_or_else(|| parent.new_reference(), |it| parent.reference(it));
    let reply = |outcome, detail| parent.send_self(parent.tuple(&[tag, id, outcome, detail]));
    match created {
        Ok((child, _)) => {
            if on_success {
                reply(atom!("ok"), child.pid().term());
            }
            scheduler::enqueue(child);
        }
        Err(reason) if on_error => reply(atom!("error"), reason),
        Err(_) => {}
    }
    id
}

/// A spawn on another node. For `spawn_opt` it also says whether a monitor was asked for.
fn spawn_remote<'p>(
    parent: &'p Process,
    node: Term<'p>,
    call: Term<'p>,
    options: Term<'p>,
    caller: Term<'p>,
) -> NativeResult<'p> {
    let is_call =
        call.as_array().is_some_and(|[m, f, arguments]| Job::new(m, f, arguments).is_ok());
    if !(node.is_atom() && is_call && options.list_length().is_some()) {
        return Ok(atom!("badarg"));
    }
    let id = spawn_and_reply(parent, None, options);
    let mut request = Request::default();
    options.iter().for_each(|option| _ = request.accept(option));
    let monitors = request.monitor.is_some().into();
    Ok(if caller == atom!("spawn_opt") { parent.tuple(&[id, monitors]) } else { id })
}

natives! {
    leaf "erlang" "spawn" 1 => |parent, fun| {
        let is_pair = || fun.as_array().is_some_and(|[m, f]| m.is_atom() && f.is_atom());
        let job = (fun.is_fun() || is_pair()).then_some(Job::Fun(fun));
        spawn(parent, job.or_badarg()?, &Request::default())
    };
    leaf "erlang" "spawn" 3 => |parent, module, name, arguments| {
        spawn(parent, Job::new(module, name, arguments)?, &Request::default())
    };
    leaf "erlang" "spawn_link" 1 => |parent, fun| spawn_linked(parent, Job::of_fun(fun)?);
    leaf "erlang" "spawn_link" 3 => |parent, module, name, arguments| {
        spawn_linked(parent, Job::new(module, name, arguments)?)
    };
    leaf "erlang" "spawn_monitor" 1 => |parent, fun| {
        let request = Request { monitor: Some(MonitorOptions::default()), ..Request::default() };
        spawn(parent, Job::of_fun(fun)?, &request)
    };
    leaf "erlang" "spawn_opt" 4 => |parent, module, name, arguments, options| {
        spawn_with(parent, Job::new(module, name, arguments)?, options)
    };
    leaf "erts_internal" "spawn_request" 4 => |parent, module, name, arguments, options| {
        let job = Job::new(module, name, arguments);
        Ok(job.map_or(atom!("badarg"), |job| spawn_and_reply(parent, Some(job), options)))
    };
    leaf "erts_internal" "dist_spawn_request" 4 => spawn_remote;
    // Every request is answered before it returns, so none is ever outstanding.
    leaf "erlang" "spawn_request_abandon" 1 => |_, id| {
        id.is_reference().then_some(false.into()).or_badarg()
    };
}
