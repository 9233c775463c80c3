//! The boot module's ways to halt and to restart.

use std::time::Duration;

use joist_vm::native::NativeName;

use crate::erlang::halt::{FLUSH_TIMEOUT, halt_with};
use crate::prelude::*;

natives! {
    leaf "joist" "restart" 0 => |_| crate::erlang::halt::restart();
    leaf "joist" "restore_environment" 0 => |_| {
        crate::support::environment::restore();
        Ok(atom!("ok"))
    };
    leaf "joist" "set_flush_timeout" 1 => |_, milliseconds| {
        let time = milliseconds.as_integer().map(Duration::from_millis).or_badarg()?;
        FLUSH_TIMEOUT.get_or_init(|| time);
        Ok(atom!("ok"))
    };
    // The boot module calls this from its own `erlang:halt/2`, which is what a trace should show.
    leaf "joist" "halt" 2 => |env, status, options| {
        halt_with(env, status, options).map_err(|failure| {
            let name = &NativeName { module: "erlang", function: "halt" };
            joist_vm::exception::record(env, failure, Some(name), &[status, options]);
            Failure::Recorded
        })
    };
}
