//! `error`, `exit`, `throw` and `raise`.

use joist_vm::exception::{self, trace};

use crate::prelude::*;

natives! {
    leaf "erlang" "error" 1 => |env, reason| Err(exception::error_in_caller(env, reason));
    leaf "erlang" "error" 2 => |env, reason, arguments| {
        error(env, reason, arguments, Term::NIL)
    };
    leaf "erlang" "error" 3 => error;
    leaf "erlang" "nif_error" 1 => |_, reason| Err(Failure::Error(reason));
    leaf "erlang" "nif_error" 2 => |_, reason, _| Err(Failure::Error(reason));
    leaf "erlang" "exit" 1 => |_, reason| Err(Failure::Exit(reason));
    leaf "erlang" "throw" 1 => |_, value| Err(Failure::Throw(value));
    leaf "erlang" "raise" 3 => raise;
}

fn error<'p>(
    env: Env<'p>,
    reason: Term<'p>,
    arguments: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let info = options.iter().find_map(|option| match option.as_array() {
        Some([atom!("error_info"), info]) if info.is_map() => Some(info),
        _ => None,
    });
    Err(exception::error_with_arguments(env, reason, arguments, info))
}

/// Gives `badarg`, and does not raise it, if the class or the trace is malformed.
fn raise<'p>(
    env: Env<'p>,
    class: Term<'p>,
    reason: Term<'p>,
    frames: Term<'p>,
) -> NativeResult<'p> {
    let checked = frames.to_vec().and_then(|frames| {
        frames
            .into_iter()
            .map(|frame| complete_frame(env.heap(), frame))
            .collect::<Option<Vec<_>>>()
    });
    let (Some(class), Some(frames)) = (Class::from_term(class), checked) else {
        return Ok(atom!("badarg"));
    };
    let frames = env.list(frames.into_iter().take(trace::depth().max(1)));
    Err(exception::with_trace(env, class, reason, frames))
}

/// A frame with its location, which may have been left out.
fn complete_frame<'p>(heap: Heap<'p>, frame: Term<'p>) -> Option<Term<'p>> {
    let fields = frame.as_tuple()?;
    let location = match fields {
        [fun, _, location @ ..] if fun.is_fun() => location,
        [module, name, _, location @ ..] if module.is_atom() && name.is_atom() => location,
        _ => return None,
    };
    match location {
        [] => Some(heap.tuple_concat(&[fields, &[Term::NIL]])),
        [location] => location.is_list().then_some(frame),
        _ => None,
    }
}
