//! `spawn` in all its forms, and `spawn_request`.

use joist_vm::actor::monitor::MonitorOptions;
use joist_vm::actor::spawn::{SpawnOptions, Start, child};
use joist_vm::actor::{Priority, options, send_self};
use joist_vm::scheduler;

use super::link::priority_option;
use super::monitor::monitor_options;
use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};

natives! {
    leaf "erlang" "spawn" 1 => |parent, fun| {
        let is_pair = || fun.as_array().is_some_and(|[m, f]| m.is_atom() && f.is_atom());
        let start = (fun.is_fun() || is_pair()).then_some(Start::Fun(fun));
        spawn(parent, start.or_badarg()?, &SpawnOptions::default())
    };
    leaf "erlang" "spawn" 3 => |parent, module, name, arguments| {
        spawn(parent, start_in(module, name, arguments)?, &SpawnOptions::default())
    };
    leaf "erlang" "spawn_link" 1 => |parent, fun| spawn_linked(parent, start_in_fun(fun)?);
    leaf "erlang" "spawn_link" 3 => |parent, module, name, arguments| {
        spawn_linked(parent, start_in(module, name, arguments)?)
    };
    leaf "erlang" "spawn_monitor" 1 => |parent, fun| {
        let monitor = Some(MonitorOptions::default());
        let request = SpawnOptions { monitor, ..SpawnOptions::default() };
        spawn(parent, start_in_fun(fun)?, &request)
    };
    leaf "erlang" "spawn_opt" 4 => |parent, module, name, arguments, options| {
        spawn_with(parent, start_in(module, name, arguments)?, options)
    };
    leaf "erts_internal" "spawn_request" 4 => |parent, module, name, arguments, options| {
        let start = start_in(module, name, arguments);
        Ok(start.map_or(atom!("badarg"), |start| spawn_and_reply(parent, Some(start), options)))
    };
    leaf "erts_internal" "dist_spawn_request" 4 => spawn_remote;
    // `spawn_request` replies before it returns, so no request is ever outstanding.
    leaf "erlang" "spawn_request_abandon" 1 => |_, id| {
        id.is_reference().then_some(false.into()).or_badarg()
    };
}

#[inline]
fn start_in<'p>(
    module: Term<'p>,
    name: Term<'p>,
    arguments: Term<'p>,
) -> Result<Start<'p>, Failure<'p>> {
    let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
    let arity = arguments.list_length().or_badarg()?;
    let mut elements = arguments.iter();
    Ok(match (module, name, arity, elements.next(), elements.next()) {
        (atom!("erlang"), atom!("apply"), 2, Some(fun), Some(Term::NIL)) => Start::Fun(fun),
        _ => Start::Apply { module, name, arguments, arity },
    })
}

#[inline]
fn start_in_fun(fun: Term<'_>) -> Result<Start<'_>, Failure<'_>> {
    fun.as_fun().filter(|it| it.arity() == 0).map(|_| Start::Fun(fun)).or_badarg()
}

#[inline]
fn add_option<'p>(request: &mut SpawnOptions<'p>, option: Term<'p>) -> Option<()> {
    match (option, option.as_array()) {
        (atom!("link"), _) => request.link = Some(false),
        (atom!("monitor"), _) => request.monitor = Some(MonitorOptions::default()),
        (_, Some([atom!("link"), list])) => request.link = Some(priority_option(list).ok()?),
        (_, Some([atom!("monitor"), list])) => request.monitor = Some(monitor_options(list)?),
        (_, Some([atom!("priority"), level])) => request.priority = Priority::from_term(level)?,
        (_, Some([name, value])) => {
            request
                .options
                .get_or_insert_with(|| Box::new(options::defaults()))
                .set(name, value)?;
        }
        _ => return None,
    }
    Some(())
}

#[inline(never)]
fn spawn<'p>(parent: Env<'p>, start: Start<'p>, request: &SpawnOptions<'p>) -> NativeResult<'p> {
    let (child, reference) = child(parent, start, request).ok_or(Failure::SystemLimit)?;
    let pid = child.pid().term();
    scheduler::enqueue(child);
    Ok(reference.map_or(pid, |reference| parent.tuple(&[pid, parent.reference(reference)])))
}

fn spawn_linked<'p>(parent: Env<'p>, start: Start<'p>) -> NativeResult<'p> {
    spawn(parent, start, &SpawnOptions { link: Some(false), ..SpawnOptions::default() })
}

fn spawn_with<'p>(parent: Env<'p>, start: Start<'p>, options: Term<'p>) -> NativeResult<'p> {
    let mut request = SpawnOptions::default();
    for_each_option(options, |option| add_option(&mut request, option)).ok_or(BAD_OPTION)?;
    let limits = request.options.as_ref().map(|options| (options.max_heap.words, options.min_heap));
    if limits.is_some_and(|(most, least)| most != 0 && most < least) {
        return Err(BAD_OPTION);
    }
    spawn(parent, start, &request)
}

/// `spawn_request`. `start` is `None` for a spawn on another node, which fails with `noconnection`.
fn spawn_and_reply<'p>(parent: Env<'p>, start: Option<Start<'p>>, options: Term<'p>) -> Term<'p> {
    let (mut request, mut is_valid) = (SpawnOptions::default(), true);
    let (mut tag, mut on_success, mut on_error) = (atom!("spawn_reply"), true, true);
    let is_list = for_each_option(options, |option| {
        match option.as_array() {
            Some([atom!("reply_tag"), new]) => tag = new,
            Some([atom!("reply"), atom!("yes")]) => (on_success, on_error) = (true, true),
            Some([atom!("reply"), atom!("no")]) => (on_success, on_error) = (false, false),
            Some([atom!("reply"), atom!("error_only")]) => (on_success, on_error) = (false, true),
            Some([atom!("reply"), atom!("success_only")]) => (on_success, on_error) = (true, false),
            _ => is_valid &= add_option(&mut request, option).is_some(),
        }
        Some(())
    });
    if is_list.is_none() {
        return atom!("badopt");
    }
    let created = match start {
        _ if !is_valid => Err(atom!("badopt")),
        None => Err(atom!("noconnection")),
        Some(start) => child(parent, start, &request).ok_or(atom!("system_limit")),
    };
    let monitor = created.as_ref().ok().and_then(|created| created.1);
    let id = monitor.map_or_else(|| parent.new_reference(), |it| parent.reference(it));
    let reply = |outcome, detail| send_self(parent, parent.tuple(&[tag, id, outcome, detail]));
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

/// A spawn on another node. For `spawn_opt` the result also says whether a monitor was requested.
fn spawn_remote<'p>(
    parent: Env<'p>,
    node: Term<'p>,
    call: Term<'p>,
    options: Term<'p>,
    caller: Term<'p>,
) -> NativeResult<'p> {
    let is_call =
        call.as_array().is_some_and(|[m, f, arguments]| start_in(m, f, arguments).is_ok());
    if !(node.is_atom() && is_call && options.list_length().is_some()) {
        return Ok(atom!("badarg"));
    }
    let id = spawn_and_reply(parent, None, options);
    let mut request = SpawnOptions::default();
    options.iter().for_each(|option| _ = add_option(&mut request, option));
    let monitors = request.monitor.is_some().into();
    Ok(if caller == atom!("spawn_opt") { parent.tuple(&[id, monitors]) } else { id })
}
