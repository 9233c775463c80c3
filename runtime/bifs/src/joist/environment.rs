//! The program's name, the path of its executable, and the locale's encoding.

use std::sync::LazyLock;

use joist_sys::os_string;

use crate::prelude::*;
use crate::support::locale;

natives! {
    leaf "joist" "locale_encoding" 0 => |_| {
        Ok(if locale::is_utf8() { atom!("unicode") } else { atom!("latin1") })
    };
    leaf "joist" "program_name" 0 => |env| {
        let name = std::env::args_os().next().unwrap_or_default();
        Ok(locale::decode(env.heap(), os_string::as_bytes(&name)))
    };
    leaf "joist" "executable" 0 => |env| Ok(locale::decode(env.heap(), &EXECUTABLE));
}

/// Without `/proc`, it falls back to the name that the program was started by.
static EXECUTABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let path = std::env::current_exe()
        .or_else(|_| std::path::absolute(std::env::args_os().next().unwrap_or_default()));
    os_string::into_bytes(path.unwrap_or_default().into_os_string())
});
