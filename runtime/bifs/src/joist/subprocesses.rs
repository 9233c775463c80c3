//! Prepares the program to start subprocesses.

use std::sync::Arc;

use joist_sys::process::prepare_launcher;
use joist_vm::actor::port::{self, Port};

use crate::prelude::*;
use crate::support::ports::{self, Channel, CommandResult, PortStats, WhenBusy};

natives! {
    leaf "joist" "prepare_launcher" 0 => |_| Ok(prepare_launcher().is_ok().into());
    leaf "joist" "open_launcher_port" 0 => |env| {
        let launcher = ports::open(env.pid(), b"forker", false, |port| Arc::new(Launcher(port)));
        Ok(launcher.inspect(|it| port::detach(it.0)).is_some().into())
    };
}

/// OTP shows what starts its subprocesses as the first port, so tools expect that there is one.
struct Launcher(Port);

impl Channel for Launcher {
    fn command(&self, _: Term<'_>, _: WhenBusy<'_>) -> CommandResult {
        CommandResult::BadData
    }

    fn close(&self) {}

    fn stats(&self) -> PortStats {
        PortStats::default()
    }
}
