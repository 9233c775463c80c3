//! What a program can ask about its own modules.

use joist_vm::code::program::{Export, Module};
use joist_vm::code::{PRELOADED, program};

use crate::prelude::*;

natives! {
    leaf "erlang" "function_exported" 3 => |_, module, name, arity| {
        let arity = arity.as_small().filter(|_| module.is_atom() && name.is_atom()).or_badarg()?;
        let export = program::module(module).and_then(|module| module.export(name, arity as usize));
        Ok(export.is_some().into())
    };
    leaf "erlang" "module_loaded" 1 => |_, module| {
        Ok(program::module(module.as_atom().or_badarg()?).is_some().into())
    };
    // No module is ever replaced, so none has old code.
    leaf "erlang" "check_old_code" 1 => |_, module| {
        module.is_atom().then_some(atom!("false")).or_badarg()
    };
    leaf "erlang" "pre_loaded" 0 => |env| Ok(env.list(PRELOADED));
    leaf "erlang" "loaded" 0 => |env| {
        Ok(env.list(program::modules().iter().map(|module| module.name())))
    };
    leaf "erlang" "get_module_info" 1 => all_info;
    leaf "erlang" "get_module_info" 2 => |env, module, item| {
        info(env.heap(), program::module(module).or_badarg()?, item).or_badarg()
    };
}

fn all_info<'p>(env: Env<'p>, module: Term<'p>) -> NativeResult<'p> {
    let module = program::module(module).or_badarg()?;
    let items =
        [atom!("module"), atom!("exports"), atom!("attributes"), atom!("compile"), atom!("md5")];
    let pair = |item| Some(env.tuple(&[item, info(env.heap(), module, item)?]));
    Ok(env.list(items.into_iter().filter_map(pair)))
}

fn info<'p>(heap: Heap<'p>, module: &Module, item: Term<'p>) -> Option<Term<'p>> {
    let stored = module
        .info_template()
        .iter()
        .find_map(|pair| pair.as_array().and_then(|[key, value]| (key == item).then_some(value)));
    let encoded = stored.and_then(Term::as_binary).filter(|_| item != atom!("md5"));
    match item {
        _ if encoded.is_some() => {
            crate::erlang::external_format::decode_uncompressed(heap, &encoded?)
        }
        _ if stored.is_some() => stored.map(|template| heap.instantiate(template)),
        atom!("module") => Some(module.name()),
        atom!("exports") | atom!("functions") => Some(exports(heap, module)),
        atom!("attributes") | atom!("compile") | atom!("nifs") => Some(Term::NIL),
        atom!("native_addresses") => Some(Term::NIL),
        atom!("native") => Some(atom!("false")),
        _ => None,
    }
}

/// In the order of terms, with `module_info` last as on OTP.
fn exports<'p>(heap: Heap<'p>, module: &Module) -> Term<'p> {
    let pair = |export: &Export| {
        let function = heap.tuple(&[export.name(), Term::count(export.arity())]);
        (heap.tuple(&[(export.name() == atom!("module_info")).into(), function]), function)
    };
    let mut exports: Vec<_> = module.exports().iter().map(pair).collect();
    joist_term::map::sort_pairs(&mut exports);
    heap.list(exports.into_iter().map(|(_, function)| function))
}
