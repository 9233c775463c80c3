//! Preparing code, making it current, and deleting it.

use joist_frontend::{Beam, Container};
use joist_vm::actor::report::log_error;
use joist_vm::code::program;
use joist_vm::prelude::*;
use joist_vm::scheduler::run_blocking;
use parking_lot::Mutex;

use super::module_to_change;
use crate::code::{Code, carried_file};
use crate::imports::intern_atoms;
use crate::{modules, probes};

/// A smaller file that the program carries is read on the scheduler, in about a slice.
const QUICK_BYTES: usize = 4 << 10;

natives! {
    // OTP's own inflates the file first, with no limit.
    task "erlang" "prepare_loading" 2 => prepare_loading;
    task "erts_internal" "prepare_loading" 2 => prepare_loading;
    leaf "erlang" "has_prepared_code_on_load" 1 => |_, prepared| {
        Ok(prepared.as_resource::<Prepared>().or_badarg()?.has_on_load.into())
    };
    leaf "erlang" "finish_loading" 1 => finish_loading;
    suspending "erlang" "call_on_load_function" 1 => |env, module| {
        let pending = modules::read(module_to_change(env, module)?, |it| it.pending.clone());
        let entry = pending.and_then(|code| Some(code.function(code.on_load()?, 0))).or_badarg()?;
        Ok(Step::call_fun(env.fun(entry, &[]), Term::NIL))
    };
    leaf "joist" "accept_pending_code" 1 => |env, module| {
        let module = module_to_change(env, module)?;
        let is_accepted = modules::change(|table| {
            let versions = table.of(module);
            let has_room = versions.current.is_none() || versions.old.is_none();
            let code = versions.pending.take_if(|_| has_room && versions.purging.is_none());
            code.map(|code| versions.replace(module, Some(code))).is_some()
        });
        is_accepted.then(|| probes::note_replaced(module));
        Ok(is_accepted.into())
    };
    leaf "joist" "is_unused" 1 => |env, module| {
        Ok(modules::is_unused(module_to_change(env, module)?).into())
    };
    leaf "erlang" "delete_module" 1 => delete_module;
    leaf "erts_internal" "beamfile_chunk" 2 => |env, file, name| {
        let name = name.list_text().filter(|name| name.len() == 4).or_badarg()?;
        let chunk = |file: Container| Some(env.binary(file.chunk(&name)?));
        Ok(container(file)?.and_then(chunk).unwrap_or(atom!("undefined")))
    };
    leaf "erts_internal" "beamfile_module_md5" 1 => |env, file| {
        let file = container(file)?.filter(|file| file.chunk("Code").is_some());
        Ok(file.map_or(atom!("undefined"), |file| env.binary(&file.md5())))
    };
}

fn container<'p>(file: Term<'_>) -> Result<Option<Container>, Failure<'p>> {
    Ok(Container::parse(file.as_binary().or_badarg()?.into_owned()).ok())
}

struct Prepared {
    module: Atom,
    has_on_load: bool,
    /// Taken when it is loaded.
    source: Mutex<Option<Source>>,
}

enum Source {
    Carried(&'static program::Module, Option<Box<Beam>>),
    Verified(Box<Code>),
}

async fn prepare_loading<'p>(env: Env<'p>, module: Term<'p>, file: Term<'p>) -> NativeResult<'p> {
    let module = module_to_change(env, module)?;
    let bytes = file.as_binary().or_badarg()?.into_owned();
    let size = bytes.len();
    let is_own = program::module(module).is_some() && carried_file(module) == Some(&bytes);
    let outcome = match is_own && size <= QUICK_BYTES {
        true => prepare(module, bytes, is_own),
        false => run_blocking(env, move || prepare(module, bytes, is_own)).await,
    };
    env.work(size.min(QUICK_BYTES)).await;
    Ok(match outcome {
        Ok(prepared) => {
            // Now, since the code server goes on to ask whether the module is loaded.
            if modules::is_unused(module) {
                modules::change(|table| table.of(module).forget_if_unused(module));
            }
            env.new_resource(prepared, size)
        }
        Err(problem) => {
            let format = "Error loading module ~w:~n  the file ~ts~n";
            log_error(env, format, &[module, env.string(&problem)]);
            env.tuple(&[atom!("error"), atom!("badfile")])
        }
    })
}

/// `is_own` if the bytes are those that the program carries. The error reads on from "the file".
fn prepare(module: Atom, bytes: Vec<u8>, is_own: bool) -> Result<Prepared, String> {
    let beam = if is_own { Beam::parse(bytes) } else { Beam::parse_untrusted(bytes) };
    let beam = beam.map_err(|problem| problem.to_string())?;
    if Some(beam.name().as_str()) != module.atom_text() {
        return Err(format!("holds the module {}", beam.name()));
    }
    let carried = program::module(module).filter(|it| it.digest() == beam.container().digest());
    let has_on_load = !carried.is_some_and(program::Module::is_system)
        && beam.on_load().map_err(|problem| problem.to_string())?.is_some();
    let source = match carried {
        Some(carried) => {
            intern_atoms(&beam)?;
            // The digest leaves parts out, and in another copy those may be damaged.
            Source::Carried(carried, is_own.then(|| beam.into()))
        }
        None => Source::Verified(Code::verified(module, beam)?.into()),
    };
    Ok(Prepared { module, has_on_load, source: Some(source).into() })
}

fn is_fixed(module: Atom) -> bool {
    program::module(module).is_some_and(|module| module.is_fixed() && module.is_loaded())
}

fn finish_loading<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
    let all = list.to_vec().or_badarg()?.into_iter().map(Term::as_resource::<Prepared>);
    let all: Vec<_> = all.collect::<Option<_>>().or_badarg()?;
    if all.len() > 1 && all.iter().any(|prepared| prepared.has_on_load) {
        return Err(Failure::SystemLimit);
    }
    let refuse = |reason, is_at_fault: &mut dyn FnMut(Atom) -> bool| {
        let modules = all.iter().map(|prepared| prepared.module);
        let modules: Vec<Atom> = modules.filter(|&module| is_at_fault(module)).collect();
        (!modules.is_empty()).then(|| env.tuple(&[reason, env.list_of_slice(&modules, Term::NIL)]))
    };
    let outcome = modules::change(|table| {
        if all.iter().any(|prepared| prepared.source.lock().is_none()) {
            return Err(Failure::Badarg);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let refusal = refuse(atom!("duplicated"), &mut |module| !seen.insert(module))
            .or_else(|| refuse(atom!("joist_cannot_replace"), &mut is_fixed))
            .or_else(|| {
                refuse(atom!("not_purged"), &mut |module| {
                    let versions = table.of(module);
                    (versions.current.is_some() && versions.old.is_some())
                        || versions.pending.is_some()
                })
            });
        if let Some(refusal) = refusal {
            return Ok(refusal);
        }
        for prepared in &all {
            let versions = table.of(prepared.module);
            let code = match prepared.source.lock().take().or_badarg()? {
                Source::Carried(module, beam) => versions.carried(module, beam.map(|beam| *beam)),
                Source::Verified(code) => code.into(),
            };
            if prepared.has_on_load {
                versions.pending = Some(code);
                return Ok(env.tuple(&[atom!("on_load"), env.list([prepared.module])]));
            }
            versions.replace(prepared.module, Some(code));
        }
        Ok(atom!("ok"))
    })?;
    if outcome == atom!("ok") {
        all.iter().for_each(|prepared| probes::note_replaced(prepared.module));
    }
    Ok(outcome)
}

fn delete_module<'p>(env: Env<'p>, module: Term<'p>) -> NativeResult<'p> {
    let module = module_to_change(env, module)?;
    if is_fixed(module) {
        let what = format!("deleting {module}, which is compiled into its callers");
        return Err(Failure::unsupported(env.heap(), &what));
    }
    modules::change(|table| match table.of(module) {
        modules::Versions { old: Some(_), .. } => Err(Failure::Badarg),
        modules::Versions { current: None, has_had_code: false, .. } => Ok(atom!("undefined")),
        versions => {
            versions.replace(module, None);
            Ok(atom!("true"))
        }
    })
    .inspect(|_| probes::note_replaced(module))
}
