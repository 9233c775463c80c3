//! The one native of `error_logger`.

use parking_lot::Mutex;

use crate::prelude::*;

/// The level that warnings have, which only the flag `+W` changes.
static WARNING_LEVEL: Mutex<Atom> = Mutex::new(atom!("warning"));

natives! {
    leaf "error_logger" "warning_map" 0 => |_| Ok(*WARNING_LEVEL.lock());
    leaf "joist" "set_warning_level" 1 => |_, level| {
        *WARNING_LEVEL.lock() = level.as_atom().or_badarg()?;
        Ok(atom!("ok"))
    };
}
