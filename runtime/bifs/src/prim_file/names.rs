//! Converts file names between characters and the bytes that the system uses.

use crate::prelude::*;
use crate::support::locale::{encode, is_utf8, try_decode};

natives! {
    leaf "prim_file" "internal_name2native" 1 => |env, name| {
        Ok(env.binary(&encode(name).or_badarg()?))
    };
    leaf "prim_file" "internal_native2name" 1 => |env, name| {
        let decoded = try_decode(env.heap(), &name.as_binary().or_badarg()?);
        Ok(decoded.unwrap_or_else(|| env.tuple(&[atom!("error"), atom!("warning")])))
    };
    leaf "prim_file" "internal_normalize_utf8" 1 => |env, name| {
        Ok(env.string(str::from_utf8(&name.as_binary().or_badarg()?).ok().or_badarg()?))
    };
    leaf "prim_file" "is_translatable" 1 => |_, name| {
        Ok((!is_utf8() || str::from_utf8(&name.as_binary().or_badarg()?).is_ok()).into())
    };
}
