//! The boot module's way to halt.

use crate::erlang::halt::halt_with;
use crate::native::NativeName;
use crate::prelude::*;

natives! {
    // The boot module calls this from its own `erlang:halt/2`, which is what a trace should show.
    leaf "joist" "halt" 2 => |process, status, options| {
        halt_with(process, status, options).map_err(|failure| {
            let name = &NativeName { module: "erlang", function: "halt" };
            process.record(failure, Some(name), &[status, options]);
            Failure::Recorded
        })
    };
}
