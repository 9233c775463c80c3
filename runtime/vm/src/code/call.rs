//! Calls whose target is known only at run time. Each writes its arguments to the registers, so the
//! [`Step`] that it returns must be taken next.

use joist_term::code::Entry;
use smallvec::SmallVec;

use super::{ExportCell, MAX_ARITY, find_entry};
use crate::exception;
use crate::native::NativeName;
use crate::prelude::*;
use crate::process::label::live_registers;
use crate::services::services;

#[inline]
pub fn call<'p>(env: Env<'p>, entry: &'static Entry, arguments: &[Term<'p>]) -> Step<'p> {
    assert_eq!(live_registers(entry.label()), arguments.len());
    arguments.iter().enumerate().for_each(|(index, value)| env.set_register(index, *value));
    // SAFETY: the arguments are in place.
    unsafe { Step::jump(entry.label()) }
}

#[inline]
pub fn call_fun<'p>(env: Env<'p>, fun: Term<'p>, arguments: &[Term<'p>]) -> StepResult<'p> {
    let Some(callee) = fun.as_fun().filter(|callee| callee.arity() == arguments.len()) else {
        return Err(bad_fun_call(env, fun, env.list(arguments.iter().copied())));
    };
    arguments.iter().enumerate().for_each(|(index, value)| env.set_register(index, *value));
    env.set_register(arguments.len(), fun);
    // SAFETY: the arguments and the fun are in place.
    Ok(unsafe { Step::jump(callee.entry.label()) })
}

/// As `apply/2`.
#[inline]
pub fn apply_fun<'p>(env: Env<'p>, fun: Term<'p>, list: Term<'p>) -> StepResult<'p> {
    call_fun(env, fun, &argument_list(list)?)
}

/// As `apply/3`.
pub fn apply<'p>(env: Env<'p>, module: Term<'p>, name: Term<'p>, list: Term<'p>) -> StepResult<'p> {
    let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
    let arguments = argument_list(list)?;
    if arguments.len() > MAX_ARITY {
        return Err(exception::error_in(env, atom!("undef"), [module, name, list]));
    }
    Ok(call(env, find_entry(module, name, arguments.len()), &arguments))
}

#[cold]
fn bad_fun_call<'p>(env: Env<'p>, fun: Term<'p>, arguments: Term<'p>) -> Failure<'p> {
    let reason = match fun.is_fun() {
        true => [atom!("badarity"), env.tuple(&[fun, arguments])],
        false => [atom!("badfun"), fun],
    };
    exception::error_in_caller(env, env.tuple(&reason))
}

/// # Safety
/// The first `count` registers are live.
pub unsafe fn register_list(env: Env<'_>, count: usize) -> Term<'_> {
    // SAFETY: the caller's promise.
    env.list((0..count).map(|index| unsafe { env.register(index) }))
}

#[inline]
fn argument_list(list: Term<'_>) -> Result<SmallVec<[Term<'_>; 8]>, Failure<'_>> {
    let mut elements = list.iter();
    let arguments = elements.by_ref().collect();
    elements.rest().is_nil().then_some(arguments).or_badarg()
}

services! {
    words "bad_fun_call"(env, fun, arity) => {
        // SAFETY: generated code passes a term, and has the arguments in the registers.
        Err::<(), _>(unsafe { bad_fun_call(env, Term::from_word(fun), register_list(env, arity)) })
    };
    words "find_function"(env, module, name, arity) => {
        // SAFETY: generated code passes terms.
        let [module, name] = [module, name].map(|word| unsafe { Term::from_word(word) });
        match module.as_atom().zip(name.as_atom()) {
            Some((module, name)) => {
                let entry = find_entry(module, name, arity);
                ExportCell::of(entry).map_or(entry, ExportCell::target).address()
            }
            None => {
                // SAFETY: generated code has the arguments in the registers.
                let arguments = unsafe { register_list(env, arity) };
                let apply = &NativeName { module: "erlang", function: "apply" };
                exception::record(env, Failure::Badarg, Some(apply), &[module, name, arguments])
            }
        }
    };
}
