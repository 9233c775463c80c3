//! Converts file names between characters and the bytes that the system uses.

use std::sync::OnceLock;

use crate::prelude::*;
use crate::support::locale::{NAMES_ARE_UTF8, encode, is_utf8, try_decode};

/// What a listing does with a name that it cannot decode.
static POLICY: OnceLock<Atom> = OnceLock::new();

natives! {
    leaf "prim_file" "internal_name2native" 1 => |env, name| {
        Ok(env.binary(&encode(name).filter(|_| !name.is_atom()).or_badarg()?))
    };
    leaf "prim_file" "internal_native2name" 1 => |env, name| {
        let decoded = try_decode(env.heap(), &name.as_binary().or_badarg()?);
        let policy = POLICY.get().copied().unwrap_or(atom!("warning"));
        Ok(decoded.unwrap_or_else(|| env.tuple(&[atom!("error"), policy])))
    };
    leaf "joist" "set_name_encoding" 2 => |_, encoding, policy| {
        let _ = POLICY.set(policy.as_atom().or_badarg()?);
        if encoding != atom!("locale") {
            let _ = NAMES_ARE_UTF8.set(encoding == atom!("utf8"));
        }
        Ok(atom!("ok"))
    };
    leaf "prim_file" "is_translatable" 1 => |_, name| {
        Ok((!is_utf8() || str::from_utf8(&name.as_binary().or_badarg()?).is_ok()).into())
    };
}
