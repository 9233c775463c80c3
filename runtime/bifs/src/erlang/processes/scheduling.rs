//! `yield`, `bump_reductions` and `hibernate`.

use joist_vm::actor::info;
use joist_vm::code::MAX_ARITY;

use crate::prelude::*;

/// OTP accepts one argument more than the maximum arity. That call fails only when the process
/// wakes.
const MAX_HIBERNATE_ARGUMENTS: usize = MAX_ARITY + 1;

natives! {
    suspending "erlang" "yield" 0 => |_| Ok(Step::yield_with(true.into()));
    suspending "erlang" "bump_reductions" 1 => |env, reductions| {
        let left = info::left_of_slice(env).max(0) as usize;
        env.charge(reductions.as_usize().or_badarg()?.min(left + 1));
        Ok(Term::boolean(true).into())
    };
    suspending "erlang" "hibernate" 0 => |_| Ok(Step::hibernate(None));
    suspending "erlang" "hibernate" 3 => hibernate;
}

fn hibernate<'p>(
    _: Env<'p>,
    module: Term<'p>,
    name: Term<'p>,
    arguments: Term<'p>,
) -> StepResult<'p> {
    (module.is_atom() && name.is_atom()).then_some(()).or_badarg()?;
    let mut elements = arguments.iter();
    let count = elements.by_ref().take(MAX_HIBERNATE_ARGUMENTS).count();
    if !elements.rest().is_nil() {
        let is_long = count == MAX_HIBERNATE_ARGUMENTS;
        return Err(if is_long { Failure::SystemLimit } else { Failure::Badarg });
    }
    Ok(Step::hibernate(Some([module, name, arguments])))
}
