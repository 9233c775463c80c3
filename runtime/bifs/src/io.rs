//! `io:printable_range/0`, and the flag that sets it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::prelude::*;

static IS_UNICODE: AtomicBool = AtomicBool::new(false);

natives! {
    leaf "io" "printable_range" 0 => |_| {
        Ok(if IS_UNICODE.load(Relaxed) { atom!("unicode") } else { atom!("latin1") })
    };
    leaf "joist" "set_printable_range" 1 => |_, range| {
        matches!(range, atom!("unicode") | atom!("latin1")).then_some(()).or_badarg()?;
        IS_UNICODE.store(range == atom!("unicode"), Relaxed);
        Ok(atom!("ok"))
    };
}
