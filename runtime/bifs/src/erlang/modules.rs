//! What a program can ask about its own modules.

use joist_vm::code::{PRELOADED, registry};

use crate::erlang::external_format::decode_uncompressed;
use crate::prelude::*;

natives! {
    leaf "erlang" "function_exported" 3 => |_, module, name, arity| {
        let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
        Ok(registry().is_exported(module, name, arity.as_small().or_badarg()? as usize).into())
    };
    leaf "erlang" "module_loaded" 1 => |_, module| {
        Ok(registry().is_loaded(module.as_atom().or_badarg()?).into())
    };
    leaf "erlang" "check_old_code" 1 => |_, module| {
        Ok(registry().has_old_code(module.as_atom().or_badarg()?).into())
    };
    leaf "erlang" "pre_loaded" 0 => |env| Ok(env.list(PRELOADED));
    leaf "erlang" "loaded" 0 => |env| Ok(env.list(registry().loaded()));
    leaf "erlang" "get_module_info" 1 => all_info;
    leaf "erlang" "get_module_info" 2 => |env, module, item| {
        info(env.heap(), loaded(module)?, item.as_atom().or_badarg()?).or_badarg()
    };
}

fn loaded<'p>(module: Term<'_>) -> Result<Atom, Failure<'p>> {
    module.as_atom().filter(|&module| registry().is_loaded(module)).or_badarg()
}

fn all_info<'p>(env: Env<'p>, module: Term<'p>) -> NativeResult<'p> {
    let module = loaded(module)?;
    let items =
        [atom!("module"), atom!("exports"), atom!("attributes"), atom!("compile"), atom!("md5")];
    let pair = |item| Some(env.tuple(&[item, info(env.heap(), module, item)?]));
    Ok(env.list(items.into_iter().filter_map(pair)))
}

fn info(heap: Heap<'_>, module: Atom, item: Atom) -> Option<Term<'_>> {
    let stored = || registry().info(heap, module, item);
    match item {
        atom!("module") => Some(module),
        atom!("attributes") | atom!("compile") => {
            let list = stored().unwrap_or(Term::NIL);
            list.as_binary().map_or(Some(list), |encoded| decode_uncompressed(heap, &encoded))
        }
        atom!("nifs") => stored().or(Some(Term::NIL)),
        atom!("native_addresses") => Some(Term::NIL),
        atom!("native") => Some(atom!("false")),
        _ => stored(),
    }
}
