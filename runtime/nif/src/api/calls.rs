//! Environments, exceptions, and the pacing of a call.

use joist_vm::code::MAX_ARITY;
use joist_vm::flags;

use super::text::enif_make_atom;
use crate::call::{Function, Target};
use crate::ffi::Held;
use crate::prelude::*;

api! {
    fn enif_alloc_env() -> Held<Environment<'static>> {
        Held::new(Environment::new(Caller::Independent, None))
    }

    fn enif_free_env(env: Held<Environment<'static>>) {
        env.destroy();
    }

    fn enif_clear_env(env: NifEnv) {
        env.clear();
    }

    fn enif_priv_data(env: NifEnv) -> Pointer {
        match (env.library, env.caller) {
            (Some(library), _) => library.private_data(),
            (None, Caller::Unload(data)) => data,
            (None, _) => Pointer(std::ptr::null_mut()),
        }
    }

    fn enif_make_badarg(env: NifEnv) -> Word {
        env.raise(atom!("badarg"))
    }

    fn enif_raise_exception(env: NifEnv, reason: Word) -> Word {
        env.raise(reason.term())
    }

    fn enif_has_pending_exception(env: NifEnv, reason: Out<Word>) -> Flag {
        reason.give(env.exception.get())
    }

    fn enif_is_exception(env: NifEnv, term: Word) -> Flag {
        (term == Word::NO_TERM && env.exception.get().is_some()).into()
    }

    fn enif_consume_timeslice(env: NifEnv, percent: c_int) -> Flag {
        let Caller::Process(process) = env.caller else { return false.into() };
        process.charge(flags::get().reductions.div_ceil(100) * percent.clamp(1, 100) as usize);
        process.has_spent_slice().into()
    }

    fn enif_schedule_nif(
        env: NifEnv,
        name: Text,
        flags: c_uint,
        function: Function,
        count: c_uint,
        arguments: Array<Word>,
    ) -> Word {
        // OTP takes both flags together to mean I/O.
        let both = Target::CPU_BOUND | Target::IO_BOUND;
        let target =
            Target { function, flags: if flags == both { Target::IO_BOUND } else { flags } };
        let is_valid = target.has_valid_flags() && count as usize <= MAX_ARITY;
        if !is_valid || enif_make_atom(env, name) == Word::NO_TERM {
            return enif_make_badarg(env);
        }
        env.scheduled.set(Some((target, env.heap().tuple_from(arguments.terms(count as usize)))));
        Word::NO_TERM
    }
}
