//! The `dt_*` functions, which behave as on a VM built without dynamic tracing. OTP's file servers
//! call them.

use crate::prelude::*;

natives! {
    leaf "erlang" "dt_get_tag" 0 => |_| Ok(atom!("undefined"));
    leaf "erlang" "dt_get_tag_data" 0 => |_| Ok(atom!("undefined"));
    leaf "erlang" "dt_put_tag" 1 => |_, _| Ok(atom!("undefined"));
    leaf "erlang" "dt_spread_tag" 1 => |_, _| Ok(atom!("true"));
    leaf "erlang" "dt_restore_tag" 1 => |_, _| Ok(atom!("true"));
    leaf "erlang" "dt_prepend_vm_tag_data" 1 => |_, data| Ok(data);
    leaf "erlang" "dt_append_vm_tag_data" 1 => |_, data| Ok(data);
}
