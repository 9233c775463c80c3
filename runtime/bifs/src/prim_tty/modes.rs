//! Switches the terminal between raw and cooked mode.

use joist_sys::terminal;

use crate::prelude::*;
use crate::support::{errno, signals};

natives! {
    leaf "joist" "set_raw_mode" 1 => set_raw_mode;
    leaf "joist" "is_raw_mode" 0 => |_| Ok(terminal::is_raw().into());
}

fn set_raw_mode<'p>(env: Env<'p>, is_raw: Term<'p>) -> NativeResult<'p> {
    if !is_raw.as_boolean().or_badarg()? {
        return Ok(errno::status(env.heap(), terminal::leave_raw_mode()));
    }
    if !signals::belong_to_host() {
        terminal::guard_against_signals();
    }
    Ok(errno::status(env.heap(), terminal::enter_raw_mode()))
}
