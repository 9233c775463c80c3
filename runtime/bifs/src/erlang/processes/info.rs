//! `processes`, `is_process_alive` and `process_info`. The values of the items come from
//! `joist-vm`.

use joist_term::foreign_reader;
use joist_term::reductions::charge_words;
use joist_vm::actor::request::ask;
use joist_vm::actor::{self, Pid, info, registry, table};

use crate::erlang::halt::write_error;
use crate::prelude::*;
use crate::support::options::for_each_option;

natives! {
    leaf "erlang" "self" 0 => |env| Ok(env.pid().term());
    attempt "erlang" "is_process_alive" 1 => is_alive_attempt;
    task "erlang" "is_process_alive" 1 => is_process_alive;
    leaf "erlang" "processes" 0 => |env| Ok(all_processes(env.heap()));
    // Iterator 0 returns the whole process table as one batch, and any other is at the end.
    leaf "erts_internal" "processes_next" 1 => |env, batch| {
        let end = joist_vm::flags::get().max_processes;
        if batch.as_usize().filter(|batch| *batch <= end).or_badarg()? != 0 {
            return Ok(atom!("none"));
        }
        Ok(env.tuple(&[Term::count(end), all_processes(env.heap())]))
    };
    task "erlang" "process_info" 1 => |env, pid| process_info(env, pid, None);
    task "erlang" "process_info" 2 => |env, pid, items| process_info(env, pid, Some(items));
    task "erts_internal" "process_display" 2 => display;
}

/// The items of `process_info/1`. `registered_name` precedes them if the process has a name.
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

/// The fast path of `is_process_alive`. `None` if a pending signal could still kill the process.
fn is_alive_attempt<'p>(env: Env<'p>, pid: Term<'p>) -> Option<Term<'p>> {
    let pid = Pid::from_term(pid)?;
    if actor::is_idle(pid) || pid == env.pid() {
        return Some(true.into());
    }
    (!actor::is_alive(pid)).then_some(false.into())
}

async fn is_process_alive<'p>(env: Env<'p>, pid: Term<'p>) -> NativeResult<'p> {
    Ok(ask(env, Pid::from_term(pid).or_badarg()?, |_| ()).await.is_some().into())
}

fn all_processes(heap: Heap<'_>) -> Term<'_> {
    heap.charge(table::count());
    heap.list(table::all().into_iter().map(|pid| pid.term()))
}

/// The result of `process_info` for one item, a list of items or, with `None`, the default items.
fn describe<'p: 'h, 'h>(env: Env<'p>, heap: Heap<'h>, items: Option<Term<'_>>) -> Option<Term<'h>> {
    let pair = |item: Term<'_>| Some(heap.tuple(&[heap.copy(item), info::item(env, heap, item)?]));
    let mut pairs = ListBuilder::new(heap);
    match items {
        None => {
            let name = registry::name_of(env).map(|_| atom!("registered_name"));
            pairs.extend(name.into_iter().chain(USUAL_ITEMS).filter_map(pair));
        }
        Some(atom!("registered_name")) if registry::name_of(env).is_none() => {}
        Some(list) if list.is_list() => {
            for_each_option(list, |item| pair(item).map(|pair| pairs.push(pair)))?;
        }
        Some(item) => return pair(item),
    }
    Some(pairs.finish())
}

/// As [`describe`], but builds on a scratch heap, so that the inspected process does not grow.
fn describe_owned(env: Env<'_>, items: Option<Foreign<'_>>) -> Option<OwnedTerm> {
    foreign_reader!(reader);
    scratch_heap!(heap);
    describe(env, heap, items.map(|items| reader.read(items))).map(OwnedTerm::new)
}

async fn process_info<'p>(
    env: Env<'p>,
    pid: Term<'p>,
    items: Option<Term<'p>>,
) -> NativeResult<'p> {
    let pid = Pid::from_term(pid).or_badarg()?;
    if pid == env.pid() {
        info::handle_pending_signals(env);
        let before = env.young_words();
        let answer = describe(env, env.heap(), items);
        charge_words(env.young_words() - before);
        return answer.or_badarg();
    }
    let asked = items.map(OwnedTerm::new);
    match ask(env, pid, move |other| describe_owned(other, asked.as_ref().map(OwnedTerm::term)))
        .await
    {
        Some(answer) => Ok(answer.or_badarg()?.copy_to(env.heap())),
        // Invalid items are `badarg` even for a dead process, so check them against the caller.
        None => describe_owned(env, items.map(Into::into)).map(|_| atom!("undefined")).or_badarg(),
    }
}

/// Returns an error as an atom and does not raise it, as OTP's Erlang wrapper expects.
async fn display<'p>(env: Env<'p>, pid: Term<'p>, kind: Term<'p>) -> NativeResult<'p> {
    if kind != atom!("backtrace") {
        return Ok(atom!("badopt"));
    }
    let info = process_info(env, pid, Some(kind)).await.ok().and_then(Term::as_array);
    let Some(text) = info.and_then(|[_, text]| text.as_binary()) else {
        return Ok(atom!("badarg"));
    };
    write_error(&text);
    Ok(true.into())
}
