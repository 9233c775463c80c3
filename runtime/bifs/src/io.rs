//! The one native of the `io` module.

use crate::prelude::*;

natives! {
    leaf "io" "printable_range" 0 => |_| Ok(atom!("latin1"));
}
