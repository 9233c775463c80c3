//! The boot module's way to halt.

use joist_vm::native::NativeName;

use crate::erlang::halt::halt_with;
use crate::prelude::*;

natives! {
    leaf "joist" "restart" 0 => |_| crate::erlang::halt::restart();
    // The boot module calls this from its own `erlang:halt/2`, which is what a trace should show.
    leaf "joist" "halt" 2 => |env, status, options| {
        halt_with(env, status, options).map_err(|failure| {
            let name = &NativeName { module: "erlang", function: "halt" };
            joist_vm::exception::record(env, failure, Some(name), &[status, options]);
            Failure::Recorded
        })
    };
}
