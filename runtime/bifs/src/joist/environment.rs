//! The program's name, the path of its executable, and the locale's encoding.

use joist_sys::os_string;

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
    leaf "joist" "executable" 0 => |env| {
        Ok(locale::decode(env.heap(), os_string::as_bytes(embedded_files::ROOT.as_os_str())))
    };
}
