//! `spawn` in all its forms, and `spawn_request`.

use joist_vm::actor::monitor::MonitorOptions;
use joist_vm::actor::remote::{self, RemoteSpawn, SpawnReplies};
use joist_vm::actor::spawn::{SpawnOptions, Start, child};
use joist_vm::actor::table::Owned;
use joist_vm::actor::{Priority, info, options, send_from, send_self};
use joist_vm::scheduler;
use joist_vm::trace::sequential::{self, Token};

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
        Ok(start.map_or(atom!("badarg"), |start| spawn_and_reply(parent, start, options)))
    };
    leaf "erts_internal" "dist_spawn_request" 4 => spawn_remote;
    // A local request gets its reply at once, so only one to another node can be outstanding.
    leaf "erlang" "spawn_request_abandon" 1 => |env, id| {
        let request = id.as_reference().zip(remote::distribution());
        let is_abandoned = request.is_some_and(|(id, it)| it.abandon_spawn(env, id.id));
        id.is_reference().then_some(is_abandoned.into()).or_badarg()
    };
}

#[inline]
pub fn start_in<'p>(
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
pub fn add_option<'p>(request: &mut SpawnOptions<'p>, option: Term<'p>) -> Option<()> {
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
    if let Some(token) = sequential::advance(parent) {
        let id = reference.map_or_else(|| parent.new_reference(), |it| parent.reference(it));
        let reply = parent.tuple(&[USUAL_REPLIES.tag, id, atom!("ok"), pid]);
        if let Some(answer) = pass_token(parent, token, (&child, start), reply) {
            answer.report(sequential::RECEIVE, parent.pid().term(), reply);
            sequential::set_counters(parent, answer.serial, answer.serial);
        }
    }
    scheduler::enqueue(child);
    Ok(reference.map_or(pid, |reference| parent.tuple(&[pid, parent.reference(reference)])))
}

/// The request that a sequential trace shows for a spawn.
pub fn traced_request<'p>(
    env: Env<'p>,
    [id, parent, leader]: [Term<'p>; 3],
    call: Term<'p>,
) -> Term<'p> {
    let [module, name, arguments] = call.as_array().expect("a call has three parts");
    let function = env.tuple(&[module, name, Term::count(arguments.iter().count())]);
    let (tag, options) = (atom!("spawn_request"), Term::NIL);
    env.tuple(&[tag, id, parent, leader, function, options, USUAL_REPLIES.tag])
}

/// Gives the token of the child's reply.
#[cold]
fn pass_token<'p>(
    parent: Env<'p>,
    token: Token,
    (child, start): (&Owned, Start<'p>),
    reply: Term<'p>,
) -> Option<Token> {
    let [_, id, _, pid] = reply.as_array()?;
    let origin = [id, parent.pid().term(), parent.group_leader()];
    let request = traced_request(parent, origin, start.term(parent));
    token.report(sequential::SEND, pid, request);
    child.enter(|child| sequential::answer_spawn(child, token, request, reply))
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

const USUAL_REPLIES: SpawnReplies<Term<'static>> =
    SpawnReplies { tag: atom!("spawn_reply"), on_success: true, on_error: true };

/// Gives `None` unless it is a valid option about the replies of `spawn_request`.
fn add_reply_option<'p>(replies: &mut SpawnReplies<Term<'p>>, option: Term<'p>) -> Option<()> {
    (replies.on_success, replies.on_error) = match option.as_array()? {
        [atom!("reply_tag"), tag] => {
            replies.tag = tag;
            return Some(());
        }
        [atom!("reply"), atom!("yes")] => (true, true),
        [atom!("reply"), atom!("no")] => (false, false),
        [atom!("reply"), atom!("error_only")] => (false, true),
        [atom!("reply"), atom!("success_only")] => (true, false),
        _ => return None,
    };
    Some(())
}

/// Answers a request that has failed at once, and gives its reference.
fn refuse<'p>(parent: Env<'p>, replies: SpawnReplies<Term<'p>>, reason: Atom) -> Term<'p> {
    let id = parent.new_reference();
    if replies.on_error {
        send_self(parent, parent.tuple(&[replies.tag, id, atom!("error"), reason]));
    }
    id
}

fn spawn_and_reply<'p>(parent: Env<'p>, start: Start<'p>, options: Term<'p>) -> Term<'p> {
    let (mut request, mut replies, mut is_valid) = (SpawnOptions::default(), USUAL_REPLIES, true);
    let is_list = for_each_option(options, |option| {
        let added = add_reply_option(&mut replies, option);
        is_valid &= added.or_else(|| add_option(&mut request, option)).is_some();
        Some(())
    });
    if is_list.is_none() {
        return atom!("badopt");
    } else if !is_valid {
        return refuse(parent, replies, atom!("badopt"));
    }
    let Some((child, monitor)) = child(parent, start, &request) else {
        return refuse(parent, replies, atom!("system_limit"));
    };
    let id = monitor.map_or_else(|| parent.new_reference(), |it| parent.reference(it));
    let reply = parent.tuple(&[replies.tag, id, atom!("ok"), child.pid().term()]);
    let token = sequential::advance(parent);
    let token = token.and_then(|token| pass_token(parent, token, (&child, start), reply));
    match token {
        _ if !replies.on_success => {}
        None => send_self(parent, reply),
        token => {
            send_from((child.pid().term(), token), parent.pid().term(), reply, false);
            info::handle_pending_signals(parent);
        }
    }
    scheduler::enqueue(child);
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
    let call = call.as_array().filter(|[m, f, arguments]| start_in(*m, *f, *arguments).is_ok());
    let (Some(node), Some(call), Some(_)) = (node.as_atom(), call, options.list_length()) else {
        return Ok(atom!("badarg"));
    };
    let is_request = caller == atom!("spawn_request");
    let (mut own, mut replies, mut is_valid) = (SpawnOptions::default(), USUAL_REPLIES, true);
    let mut passed_on = ListBuilder::new(parent.heap());
    for option in options.iter() {
        match option.as_array().map_or(option, |[name, _]| name) {
            atom!("link") | atom!("monitor") => is_valid &= add_option(&mut own, option).is_some(),
            atom!("reply") | atom!("reply_tag") => {
                is_valid &= is_request && add_reply_option(&mut replies, option).is_some();
            }
            _ => passed_on.push(option),
        }
    }
    let SpawnOptions { link, monitor, .. } = own;
    passed_on.extend(link.map(|_| atom!("link")));
    passed_on.extend(monitor.map(|_| atom!("monitor")));
    let request = RemoteSpawn { node, call, options: passed_on.finish(), link, monitor, replies };
    let id = match (is_valid, is_request) {
        (false, false) => return Ok(atom!("badarg")),
        (false, true) => refuse(parent, replies, atom!("badopt")),
        (true, _) => match remote::distribution().and_then(|it| it.spawn(parent, &request)) {
            Some(reference) => parent.reference(reference),
            None => refuse(parent, replies, atom!("noconnection")),
        },
    };
    Ok(if is_request { id } else { parent.tuple(&[id, monitor.is_some().into()]) })
}
