//! `erlang:match_spec_test/3`, which `ets:test_ms/2` calls.

use crate::ets::match_spec::{Machine, NOT_A_LIST, Program};
use crate::prelude::*;

natives! {
    leaf "erlang" "match_spec_test" 3 => test;
}

fn test<'p>(env: Env<'p>, term: Term<'p>, spec: Term<'p>, kind: Term<'p>) -> NativeResult<'p> {
    match kind {
        atom!("table") => {}
        atom!("trace") => {
            return Err(Failure::unsupported(env.heap(), "trace match specifications"));
        }
        _ => return Err(Failure::Badarg),
    }
    let program = if spec.is_nil() { Err(NOT_A_LIST.into()) } else { Program::compile(spec) };
    Ok(match program {
        Ok(program) => {
            let result = Machine::new(env, &program).run(term.into(), |it| env.copy(it));
            env.tuple(&[atom!("ok"), result.unwrap_or(false.into()), Term::NIL, Term::NIL])
        }
        Err(message) => {
            let error = env.tuple(&[atom!("error"), env.string(&message)]);
            env.tuple(&[atom!("error"), env.list([error])])
        }
    })
}
