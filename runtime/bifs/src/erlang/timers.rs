//! `send_after`, `start_timer`, `read_timer` and `cancel_timer`.

use joist_term::Reference;
use joist_vm::time::clock::MILLISECOND;
use joist_vm::time::{clock, timers};

use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};

const SLACK_MILLISECONDS: i64 = 1000;

/// The values of options that each pair a name with a boolean. They start as `values`.
fn switches<const N: usize>(
    options: Term<'_>,
    names: [Atom; N],
    mut values: [bool; N],
) -> Option<[bool; N]> {
    for_each_option(options, |option| {
        let [name, value] = option.as_array()?;
        values[names.iter().position(|known| *known == name)?] = value.as_boolean()?;
        Some(())
    })?;
    Some(values)
}

fn deadline(time: Term<'_>, is_absolute: bool) -> Option<u64> {
    let time = time.as_integer::<i64>()?;
    let deadline = if is_absolute {
        let since_start = time.checked_sub(clock::MONOTONIC_START / MILLISECOND as i64)?;
        // The slack lets a program that has only just started name a time in the past.
        (since_start >= -SLACK_MILLISECONDS)
            .then_some(since_start.max(0) as u64)?
            .checked_mul(MILLISECOND)?
    } else {
        u64::try_from(time).ok()?.checked_mul(MILLISECOND)?.checked_add(clock::now())?
    };
    (deadline <= clock::END).then_some(deadline)
}

fn start<'p>(
    env: Env<'p>,
    [time, to, options]: [Term<'p>; 3],
    message: impl FnOnce(Term<'p>) -> Term<'p>,
) -> NativeResult<'p> {
    let [is_absolute] = switches(options, [atom!("abs")], [false]).ok_or(BAD_OPTION)?;
    let deadline = deadline(time, is_absolute).ok_or(Failure::BadargBecause(atom!("time")))?;
    let to = to.as_immediate().filter(|to| to.is_atom() || to.is_pid()).or_badarg()?;
    let id = env.new_id();
    let reference = env.reference(Reference { id, owner: Term::NIL });
    timers::start(id, deadline, to, message(reference).into());
    env.charge(10);
    Ok(reference)
}

fn send_after<'p>(
    env: Env<'p>,
    time: Term<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    start(env, [time, to, options], |_| message)
}

fn start_timer<'p>(
    env: Env<'p>,
    time: Term<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    start(env, [time, to, options], |timer| env.tuple(&[atom!("timeout"), timer, message]))
}

/// The milliseconds left to the deadline that `find` gives, or `false`.
fn time_left<'p>(env: Env<'p>, timer: Term<'p>, find: fn(u64) -> Option<u64>) -> NativeResult<'p> {
    timer.is_reference().then_some(()).or_badarg()?;
    Ok(timer.as_reference().and_then(|timer| find(timer.id)).map_or(false.into(), |deadline| {
        env.integer(deadline.saturating_sub(clock::now()).div_ceil(MILLISECOND))
    }))
}

fn reply<'p>(env: Env<'p>, message: [Term<'p>; 3]) -> Term<'p> {
    joist_vm::actor::send_self(env, env.tuple(&message));
    atom!("ok")
}

fn read_timer<'p>(env: Env<'p>, timer: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let [is_async] = switches(options, [atom!("async")], [false]).or_badarg()?;
    let left = time_left(env, timer, timers::read)?;
    Ok(if is_async { reply(env, [atom!("read_timer"), timer, left]) } else { left })
}

fn cancel_timer<'p>(env: Env<'p>, timer: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let names = [atom!("async"), atom!("info")];
    let [is_async, informs] = switches(options, names, [false, true]).or_badarg()?;
    let left = time_left(env, timer, timers::cancel)?;
    Ok(match (informs, is_async) {
        (false, _) => atom!("ok"),
        (true, true) => reply(env, [atom!("cancel_timer"), timer, left]),
        (true, false) => left,
    })
}

natives! {
    leaf "erlang" "send_after" 3 => |env, time, to, message| {
        send_after(env, time, to, message, Term::NIL)
    };
    leaf "erlang" "send_after" 4 => send_after;
    leaf "erlang" "start_timer" 3 => |env, time, to, message| {
        start_timer(env, time, to, message, Term::NIL)
    };
    leaf "erlang" "start_timer" 4 => start_timer;
    leaf "erlang" "read_timer" 1 => |env, timer| read_timer(env, timer, Term::NIL);
    leaf "erlang" "read_timer" 2 => read_timer;
    leaf "erlang" "cancel_timer" 1 => |env, timer| cancel_timer(env, timer, Term::NIL);
    leaf "erlang" "cancel_timer" 2 => cancel_timer;
}
