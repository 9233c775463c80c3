//! `erlang:load_nif/2`, and the end of a library when its module's version is purged.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use joist_bifs::for_nifs::{TAINTS, encode_file_name};
use joist_sys::c::library::check_exported;
use joist_vm::code::registry;
use joist_vm::prelude::*;

use crate::entry::{self, Callbacks, Entry};
use crate::library::{LOADING, Library, Nif};
use crate::prelude::*;
use crate::{deferred, halt, resource_type, table, tracer};

/// The two halves of `{error, {Reason, Text}}`.
type Refusal = (&'static str, String);

natives! {
    // A direct call becomes one of `joist_nif:load/5`, which knows its caller.
    leaf "erlang" "load_nif" 2 => |env, _, _| {
        let why = "load_nif/2 needs a direct call from the module that has the NIFs";
        refusal(env.heap(), ("bad_lib", why.into()))
    };
    suspending "joist" "load_nif" 5 => |env, module, version, functions, file, info| {
        let (module, version) = module.as_atom().zip(version.as_integer()).or_badarg()?;
        let file = encode_file_name(file).and_then(|name| CString::new(name).ok()).or_badarg()?;
        let request = Request { module, version, functions, file, info };
        let outcome = request.load(env).map(|()| atom!("ok"));
        outcome.or_else(|why| refusal(env.heap(), why)).map(Step::from)
    };
}

fn refusal(heap: Heap<'_>, (reason, text): Refusal) -> NativeResult<'_> {
    let why = heap.tuple(&[Term::intern(reason)?, heap.string(&text)]);
    Ok(heap.tuple(&[atom!("error"), why]))
}

struct Request<'p> {
    module: Atom,
    version: u32,
    /// `{Name, Arity, MayBeReplaced}` for each function of the module.
    functions: Term<'p>,
    file: CString,
    info: Term<'p>,
}

impl<'p> Request<'p> {
    fn load(&self, env: Env<'p>) -> Result<(), Refusal> {
        let Self { module, version, .. } = *self;
        // A library that is on its way out must close first, or this would share its statics.
        deferred::run_pending();
        let [pending, current, old] = registry().versions(module);
        let previous = match Some(version) {
            this if this == pending => current.or(old),
            this if this == current => old,
            _ => {
                let why = format!("Calling load_nif from old module '{module}' not allowed");
                return Err(("old_code", why));
            }
        };
        let alone = LOADING.lock();
        if table::get(&alone, module, version).is_some() {
            let why = "NIF library already loaded (reload disallowed since OTP 20).";
            return Err(("reload", why.into()));
        }

        let (library, callbacks) = self.open()?;
        let previous = previous.and_then(|version| table::get(&alone, module, version));
        let outcome = self.initialise(env, &library, callbacks, previous.as_deref());
        let opened = library.opened.lock().take().unwrap_or_default();
        outcome?;
        resource_type::commit(&library, opened);
        callbacks.unload.inspect(|unload| _ = library.unload.set(*unload));
        halt::watch(&library);
        tracer::admit(&library, version);
        table::replace(&alone, module, version, Some(library));
        Ok(())
    }

    fn open(&self) -> Result<(Arc<Library>, Callbacks), Refusal> {
        let failed = |why: &str| {
            let file = self.file.to_string_lossy();
            let named = if why.contains(&*file) { String::new() } else { format!(" {file}") };
            ("load_failed", format!("Failed to load NIF library{named}: '{why}'"))
        };
        check_exported(c"enif_alloc").map_err(failed)?;
        let handle = entry::open(&self.file).map_err(|why| failed(&why))?;
        let entry = Entry::of(&handle).map_err(|why| ("bad_lib", why))?;
        let mut taints = TAINTS.lock();
        if !taints.contains(&self.module) {
            taints.push(self.module);
        }
        drop(taints);
        let nifs = self.match_functions(&entry).map_err(|why| ("bad_lib", why))?;
        Ok((Library::new(handle, self.module, nifs), entry.callbacks))
    }

    fn match_functions(&self, entry: &Entry) -> Result<Box<[Option<Nif>]>, String> {
        let module = self.module;
        if Some(entry.module.as_str()) != module.atom_text() {
            let name = &entry.module;
            return Err(format!(
                "Library module name '{name}' does not match calling module '{module}'"
            ));
        }
        let functions: Vec<[Term; 3]> = self.functions.iter().filter_map(Term::as_array).collect();
        let mut nifs: Box<[_]> = functions.iter().map(|_| None).collect();
        for &(ref text, arity, target) in &entry.functions {
            let whole = format!("{module}:{text}/{arity}");
            let find = |name: Atom| {
                let is_it = |it: &[Term; 3]| it[0] == name && it[1].as_usize() == Some(arity);
                Some((name, functions.iter().position(is_it)?))
            };
            let Some((name, index)) = Term::existing_atom(text).and_then(find) else {
                return Err(format!("Function not found {whole}"));
            };
            if functions[index][2] != atom!("true") {
                return Err(format!("Function not declared as nif {whole}"));
            }
            if !target.has_valid_flags() {
                return Err(format!("Illegal flags field value {} for NIF {whole}", target.flags));
            }
            if nifs[index].replace(Nif { name, arity, target }).is_some() {
                return Err(format!("Duplicate NIF entry for {whole}"));
            }
        }
        Ok(nifs)
    }

    /// Calls `load`, or `upgrade` if the module's previous version has a library.
    fn initialise(
        &self,
        env: Env<'p>,
        library: &Library,
        callbacks: Callbacks,
        previous: Option<&Library>,
    ) -> Result<(), Refusal> {
        let (env, private) = (&Environment::of_process(env, library), library.private.as_ptr());
        let check = |callback, status| match status {
            0 => Ok(()),
            _ => Err((callback, format!("Library {callback}-call unsuccessful ({status})."))),
        };
        let Some(previous) = previous else {
            let status = callbacks.load.map_or(0, |load| load(env, private, self.info.into()));
            return check("load", status);
        };
        let Some(upgrade) = callbacks.upgrade else {
            return Err(("upgrade", "Upgrade not supported by this NIF library.".into()));
        };
        let before = previous.private_data();
        let status = upgrade(env, private, previous.private.as_ptr(), self.info.into());
        check("upgrade", status).inspect_err(|_| previous.private.store(before.0, Relaxed))
    }
}

/// Lets go of the library of a version that no process is in, or can enter.
pub fn unload(module: Atom, version: u32) {
    if let Some(library) = table::replace(&LOADING.lock(), module, version, None) {
        resource_type::forget_those_of(&library);
    }
}

/// `{Name, Arity}` for each function that a NIF has replaced.
pub fn replaced_functions(heap: Heap<'_>, module: Atom, version: u32) -> Term<'_> {
    let library = table::get(&LOADING.lock(), module, version);
    let nifs = library.iter().flat_map(|library| library.nifs.iter().flatten());
    heap.list(nifs.map(|nif| heap.tuple(&[nif.name, Term::count(nif.arity)])))
}
