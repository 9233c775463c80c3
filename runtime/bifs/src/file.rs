//! The one native of `file`. The file operations are in `prim_file`.

use crate::prelude::*;
use crate::support::locale::is_utf8;

natives! {
    leaf "file" "native_name_encoding" 0 => |_| {
        Ok(if is_utf8() { atom!("utf8") } else { atom!("latin1") })
    };
}
