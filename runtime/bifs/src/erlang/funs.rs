//! Making, examining and applying funs.

use joist_vm::code::{MAX_ARITY, find_entry};

use crate::prelude::*;

natives! {
    suspending "erlang" "apply" 2 => |_, fun, list| Ok(Step::call_fun(fun, list));
    suspending "erlang" "apply" 3 => |_, module, name, list| Ok(Step::apply(module, name, list));
    leaf "erlang" "make_fun" 3 => |env, module, name, arity| {
        let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
        let arity = arity.as_usize().filter(|arity| *arity <= MAX_ARITY).or_badarg()?;
        Ok(env.fun(find_entry(module, name, arity), &[]))
    };
    leaf "erlang" "fun_info" 2 => fun_info;
    leaf "erlang" "fun_info_mfa" 1 => |env, fun| {
        let fun = fun.as_fun().or_badarg()?;
        Ok(env.tuple(&[fun.module(), fun.name(), Term::count(fun.arity())]))
    };
    leaf "erlang" "fun_to_list" 1 => |env, fun| {
        // As on OTP, the list holds UTF-8.
        fun.is_fun().then(|| env.byte_list(fun.to_string().as_bytes(), Term::NIL)).or_badarg()
    };
}

fn fun_info<'p>(env: Env<'p>, fun: Term<'p>, item: Term<'p>) -> NativeResult<'p> {
    let fun = fun.as_fun().or_badarg()?;
    let value = match (item, fun.closure()) {
        (atom!("module"), _) => fun.module(),
        (atom!("name"), _) => fun.name(),
        (atom!("arity"), _) => Term::count(fun.arity()),
        (atom!("env"), _) => env.list(fun.captured.iter().copied()),
        (atom!("type"), None) => atom!("external"),
        (atom!("type"), Some(_)) => atom!("local"),
        (atom!("pid"), Some(_)) => Term::pid(0),
        (atom!("index") | atom!("new_index"), Some(local)) => env.integer(local.index),
        (atom!("uniq"), Some(local)) => env.integer(local.checksum),
        (atom!("new_uniq"), Some(local)) => env.binary(&local.module_md5),
        (atom!("refc"), Some(_)) => Term::small(1),
        (atom!("pid") | atom!("refc") | atom!("index") | atom!("new_index"), None)
        | (atom!("uniq") | atom!("new_uniq"), None) => atom!("undefined"),
        _ => return Err(Failure::Badarg),
    };
    Ok(env.tuple(&[item, value]))
}
