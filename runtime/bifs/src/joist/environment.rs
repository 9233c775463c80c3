//! The program's name, the path of its executable, its options, and the locale's encoding.

use joist_sys::os_string;
use joist_vm::{flags, scheduler};

use crate::prelude::*;
use crate::support::{embedded_files, locale};

natives! {
    leaf "joist" "locale_encoding" 0 => |_| {
        Ok(if locale::is_utf8() { atom!("unicode") } else { atom!("latin1") })
    };
    leaf "joist" "program_name" 0 => |env| {
        let name = std::env::args_os().next().unwrap_or_default();
        Ok(locale::decode(env.heap(), os_string::as_bytes(&name)))
    };
    leaf "joist" "options" 0 => |env| {
        let text = |text: &str| locale::decode(env.heap(), text.as_bytes());
        let pair = |(name, value): &(String, String)| env.tuple(&[text(name), text(value)]);
        Ok(env.list(flags::get().given.iter().map(pair)))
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
    leaf "joist" "executable" 0 => |env| {
        Ok(locale::decode(env.heap(), os_string::as_bytes(embedded_files::ROOT.as_os_str())))
    };
}
