//! The program's name, the path of its executable, its options, and the locale's encoding.

use std::path::PathBuf;

use joist_sys::os_string;
use joist_vm::actor::options;
use joist_vm::time::clock::{self, Warp};
use joist_vm::{flags, scheduler};

use crate::prelude::*;
use crate::support::{embedded_files, locale};

natives! {
    leaf "joist" "locale_encoding" 0 => |_| {
        Ok(if locale::has_utf8_locale() { atom!("unicode") } else { atom!("latin1") })
    };
    leaf "joist" "reread_locale" 0 => |_| {
        locale::reread();
        Ok(atom!("ok"))
    };
    leaf "joist" "program_name" 0 => |env| {
        Ok(locale::decode(env.heap(), os_string::as_bytes(program_name().as_os_str())))
    };
    leaf "joist" "options" 0 => |env| {
        let text = |text: &str| locale::decode(env.heap(), text.as_bytes());
        let pair = |(name, value): &(String, String)| env.tuple(&[text(name), text(value)]);
        Ok(env.list(flags::get().given.iter().map(pair)))
    };
    leaf "joist" "forbid_busy_wait" 0 => |_| {
        scheduler::forbid_busy_wait();
        Ok(atom!("ok"))
    };
    leaf "joist" "set_schedulers" 1 => |_, count| {
        let count = count.as_usize().filter(|count| (1..=flags::MAX_SCHEDULERS).contains(count));
        scheduler::set_count(count.or_badarg()?);
        Ok(atom!("ok"))
    };
    leaf "joist" "set_max_processes" 1 => |_, count| {
        flags::set_max_processes(count.as_usize().or_badarg()?);
        Ok(atom!("ok"))
    };
    leaf "joist" "set_process_default" 2 => |_, name, value| {
        let mut defaults = options::defaults();
        defaults.set(name, value).or_badarg()?;
        options::set_defaults(defaults);
        Ok(atom!("ok"))
    };
    leaf "joist" "set_time_warp" 1 => |_, mode| {
        clock::set_warp(match mode {
            atom!("multi_time_warp") => Warp::Multi,
            atom!("single_time_warp") => Warp::Single(false),
            atom!("no_time_warp") => Warp::Never,
            _ => return Err(Failure::Badarg),
        });
        Ok(atom!("ok"))
    };
    leaf "joist" "executable" 0 => |env| {
        Ok(locale::decode(env.heap(), os_string::as_bytes(embedded_files::ROOT.as_os_str())))
    };
}

/// A script that was found on `PATH` has the path that it was found at, and so can start itself.
fn program_name() -> PathBuf {
    let name = PathBuf::from(joist_sys::arguments::program_name());
    let folders = std::env::var_os("PATH").filter(|_| name.components().count() == 1);
    let mut found = folders.iter().flat_map(std::env::split_paths).map(|folder| folder.join(&name));
    let is_own =
        |path: &PathBuf| joist_sys::fs::canonical(path).is_ok_and(|it| it == *embedded_files::ROOT);
    found.find(is_own).unwrap_or(name.clone())
}
