//! Making and examining funs.

use super::{MAX_ARITY, find_entry};
use crate::prelude::*;

natives! {
    leaf "erlang" "make_fun" 3 => |process, module, name, arity| {
        let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
        let arity = arity.as_usize().filter(|arity| *arity <= MAX_ARITY).or_badarg()?;
        Ok(process.fun(find_entry(module, name, arity), &[]))
    };
    leaf "erlang" "fun_info" 2 => fun_info;
    leaf "erlang" "fun_info_mfa" 1 => |process, fun| {
        let fun = fun.as_fun().or_badarg()?;
        Ok(process.tuple(&[fun.module(), fun.name(), Term::count(fun.arity())]))
    };
    leaf "erlang" "fun_to_list" 1 => |process, fun| {
        // As on OTP, the list holds UTF-8.
        fun.is_fun().then(|| process.byte_list(fun.to_string().as_bytes(), Term::NIL)).or_badarg()
    };
}

fn fun_info<'p>(process: &'p Process, fun: Term<'p>, item: Term<'p>) -> NativeResult<'p> {
    let fun = fun.as_fun().or_badarg()?;
    let value = match (item, fun.closure()) {
        (atom!("module"), _) => fun.module(),
        (atom!("name"), _) => fun.name(),
        (atom!("arity"), _) => Term::count(fun.arity()),
        (atom!("env"), _) => process.list(fun.captured.iter().copied()),
        (atom!("type"), None) => atom!("external"),
        (atom!("type"), Some(_)) => atom!("local"),
        (atom!("pid"), Some(_)) => Term::pid(0),
        (atom!("index") | atom!("new_index"), Some(local)) => process.integer(local.index),
        (atom!("uniq"), Some(local)) => process.integer(local.checksum),
        (atom!("new_uniq"), Some(local)) => process.binary(&local.module_md5),
        (atom!("refc"), Some(_)) => Term::small(1),
        (atom!("pid") | atom!("refc") | atom!("index") | atom!("new_index"), None)
        | (atom!("uniq") | atom!("new_uniq"), None) => atom!("undefined"),
        _ => return Err(Failure::Badarg),
    };
    Ok(process.tuple(&[item, value]))
}
