//! How characters show on a terminal.

use unicode_width::UnicodeWidthChar;

use crate::prelude::*;
use crate::support::errno;

natives! {
    leaf "prim_tty" "isprint" 1 => |_, code| {
        Ok(matches!(code.as_char().or_badarg()?, ' '..='~').into())
    };
    leaf "prim_tty" "wcwidth" 1 => |env, code| {
        let columns = code.as_char().or_badarg()?.width();
        Ok(columns.map_or_else(|| errno::error(env.heap(), atom!("not_printable")), Term::count))
    };
}
