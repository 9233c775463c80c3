//! Natives for the code that the compiler itself generates.

use joist_vm::code::{program, report_left_out};

use crate::prelude::*;

natives! {
    leaf "joist" "program_data" 0 => |_| Ok(program::data());
    leaf "joist" "report_left_out" 1 => |_, module| {
        report_left_out(module.as_atom().or_badarg()?);
        Ok(atom!("ok"))
    };
    // The front end asks before a dynamic tail call, since a trace must then show the caller.
    leaf "joist" "only_raises" 3 => |_, module, name, list| {
        Ok(only_raises([module, name, list]).into())
    };
}

/// Whether a call of the function, with this list if it is `apply/3`, does nothing but raise.
fn only_raises<'p>(mut call: [Term<'p>; 3]) -> bool {
    loop {
        let [atom!("erlang"), name, arguments] = call else { return false };
        let mut elements = arguments.iter();
        match (name, [(); 3].map(|()| elements.next())) {
            (atom!("apply"), [Some(module), Some(name), Some(list)]) => call = [module, name, list],
            _ => return matches!(name, atom!("error") | atom!("exit") | atom!("throw")),
        }
    }
}
