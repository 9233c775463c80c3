//! What the code that [`harden`](crate::harden) adds calls.

use joist_vm::prelude::*;

natives! {
    attempt "joist" "poll" 0 => |env| {
        env.charge(1);
        (!env.is_out_of_reductions()).then_some(Term::NIL)
    };
    suspending "joist" "poll" 0 => |_| Ok(Step::yield_with(Term::NIL));
    leaf "joist" "without_context" 1 => |env, term| {
        let rest = term.as_bits().filter(|_| term.is_kind(Kind::MatchContext));
        Ok(rest.map_or(term, |rest| env.sub_bits(term, 0, rest.length)))
    };
}
