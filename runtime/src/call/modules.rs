//! What a program can ask about its own modules.

use crate::prelude::*;
use crate::program::{self, Export, Module};

/// The modules that OTP builds into its virtual machine, without their line numbers.
pub const PRELOADED: [Atom; 22] = [
    atom!("persistent_term"),
    atom!("counters"),
    atom!("atomics"),
    atom!("erts_dirty_process_signal_handler"),
    atom!("erts_trace_cleaner"),
    atom!("erts_literal_area_collector"),
    atom!("erl_tracer"),
    atom!("erts_internal"),
    atom!("erlang"),
    atom!("erl_prim_loader"),
    atom!("prim_zip"),
    atom!("prim_net"),
    atom!("prim_socket"),
    atom!("socket_registry"),
    atom!("zlib"),
    atom!("prim_file"),
    atom!("prim_inet"),
    atom!("prim_eval"),
    atom!("prim_buffer"),
    atom!("init"),
    atom!("erl_init"),
    atom!("erts_code_purger"),
];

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
    leaf "erlang" "pre_loaded" 0 => |process| Ok(process.list(PRELOADED));
    leaf "erlang" "loaded" 0 => |process| {
        Ok(process.list(program::modules().iter().map(|module| module.name())))
    };
    leaf "erlang" "get_module_info" 1 => all_info;
    leaf "erlang" "get_module_info" 2 => |process, module, item| {
        info(process, program::module(module).or_badarg()?, item).or_badarg()
    };
    leaf "joist" "program_data" 0 => |_| Ok(program::data());
}

fn all_info<'p>(process: &'p Process, module: Term<'p>) -> NativeResult<'p> {
    let module = program::module(module).or_badarg()?;
    let items =
        [atom!("module"), atom!("exports"), atom!("attributes"), atom!("compile"), atom!("md5")];
    let pair = |item| Some(process.tuple(&[item, info(process, module, item)?]));
    Ok(process.list(items.into_iter().filter_map(pair)))
}

fn info<'p>(heap: &'p Heap, module: &Module, item: Term<'p>) -> Option<Term<'p>> {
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
fn exports<'p>(heap: &'p Heap, module: &Module) -> Term<'p> {
    let pair = |export: &Export| {
        let function = heap.tuple(&[export.name(), Term::count(export.arity())]);
        (heap.tuple(&[(export.name() == atom!("module_info")).into(), function]), function)
    };
    let mut exports: Vec<_> = module.exports().iter().map(pair).collect();
    crate::map::sort_pairs(&mut exports);
    heap.list(exports.into_iter().map(|(_, function)| function))
}
