//! One version of a module.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use joist_frontend::{Beam, Container};
use joist_interpreter::{CompiledBinding, Function, Lambda, Lifetime, Linked, leak_constant};
use joist_ir::{Constant, FunctionName};
use joist_term::code::Entry;
use joist_term::prelude::*;
use joist_vm::code::{Compiled, FoundLambda, LambdaId, Registry, files, profile, program};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::file::{File, Summary};
use crate::imports::{atom, intern_atoms, with_imports};
use crate::probes::Probes;
use crate::translate::{self, Bytecode, Variant, function_name};

/// A function's name and arity.
pub type Key = (Atom, usize);

/// It must not be dropped while a process may be in its code, or a cell or a lambda is bound to it.
pub struct Code {
    pub name: Atom,
    /// The program's tables, if this is the version that it was built with. That is never dropped.
    pub built_in: Option<&'static program::Module>,
    /// Tells it from the module's other versions. The built-in one has 0.
    pub version: u32,
    is_system: bool,
    /// Whether its file might have been damaged.
    is_verified: bool,
    pub probes: Probes,
    /// The built-in version reads its file only when something needs it.
    file: File,
    /// The functions that were verified when the module was loaded, until their first call.
    verified: Mutex<FxHashMap<Key, Bytecode>>,
    functions: Mutex<FxHashMap<Key, Box<Function>>>,
    bound_lambdas: Mutex<Vec<&'static Lambda>>,
    unbound_compiled: Mutex<Vec<CompiledBinding>>,
    md5: OnceLock<[u8; 16]>,
    records: OnceLock<Term<'static>>,
}

/// The descriptors of all lambdas that were ever loaded. The same code shares them.
static LAMBDAS: LazyLock<Mutex<FxHashMap<LambdaId, &'static Lambda>>> =
    LazyLock::new(Mutex::default);

fn new_version() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Code {
    fn new(name: Atom, version: u32, is_system: bool) -> Self {
        Self {
            name,
            built_in: None,
            version,
            is_system,
            is_verified: false,
            probes: Probes::default(),
            file: File::default(),
            verified: Mutex::default(),
            functions: Mutex::default(),
            bound_lambdas: Mutex::default(),
            unbound_compiled: Mutex::default(),
            md5: OnceLock::new(),
            records: OnceLock::new(),
        }
    }

    fn with_beam(self, beam: Option<Beam>) -> Self {
        if let Some(beam) = beam {
            self.file.get_or_read(|| self.adopt(beam));
        }
        self
    }

    /// Natives stand in for the NIFs of OTP's own modules.
    fn adopt(&self, mut beam: Beam) -> Beam {
        if !self.is_system {
            beam.allow_nifs(self.version);
        }
        beam
    }

    /// The version that the program was built with. `beam` is its file, if that has been read.
    pub fn built_in(module: &'static program::Module, beam: Option<Beam>) -> Self {
        let code = Self::new(module.name(), 0, module.is_system());
        Self { built_in: Some(module), ..code.with_beam(beam) }
    }

    /// Another version from the file that the program carries, all of it interpreted.
    pub fn carried(module: &program::Module, beam: Option<Beam>) -> Self {
        Self::new(module.name(), new_version(), module.is_system()).with_beam(beam)
    }

    /// A version from a file that may be damaged. The error reads on from the module's name.
    pub fn verified(name: Atom, beam: Beam) -> Result<Self, String> {
        let code = Self::new(name, new_version(), false);
        let beam = code.adopt(beam);
        let functions = translate::of_untrusted(&beam, Variant::Plain)?;
        let names = beam.function_names().map_err(|problem| problem.to_string())?;
        if names.filter(|name| beam.is_exported(name)).count() < beam.exports().len() {
            return Err("is damaged: it exports a function that it lacks".into());
        }
        if beam.on_load().ok().flatten().is_some_and(|function| function.arity != 0) {
            return Err("is damaged: its on_load function takes arguments".into());
        }
        beam.record_definitions().map_err(|problem| problem.to_string())?;
        intern_atoms(&beam)?;
        Ok(Self {
            verified: Mutex::new(by_key(functions)),
            is_verified: true,
            file: File::kept(beam),
            ..code
        })
    }

    fn read_carried(&self) -> Beam {
        let file = carried_file(self.name).expect("an open program carries its modules");
        self.adopt(Beam::parse(file.into()).expect("the build has read the file"))
    }

    fn beam(&self) -> Arc<Beam> {
        self.file.get_or_read(|| self.read_carried())
    }

    fn summary(&self) -> &Summary {
        self.file.summary(|| self.read_carried())
    }

    /// The program's tables, if they list the exports.
    fn tables(&self) -> Option<&'static program::Module> {
        self.built_in.filter(|module| !module.exports().is_empty())
    }

    pub fn is_exported(&self, name: Atom, arity: usize) -> bool {
        match self.tables() {
            Some(module) => module.export(name, arity).is_some(),
            None => self.summary().exports.contains(&(name, arity)),
        }
    }

    /// OTP's own modules have one only to load NIFs, which natives stand in for.
    pub fn on_load(&self) -> Option<Atom> {
        let beam = (!self.is_system).then(|| self.beam())?;
        Some(atom(&beam.on_load().ok()??.name))
    }

    /// The entry of a function that the module has, public or private.
    pub fn function(self: &Arc<Self>, name: Atom, arity: usize) -> &'static Entry {
        let native = program::native(self.name, name, arity).and_then(program::Native::entry);
        let compiled = || self.built_in?.export(name, arity)?.entry();
        native.or_else(compiled).unwrap_or_else(|| {
            let mut functions = self.functions.lock();
            let function = functions.entry((name, arity)).or_insert_with(|| {
                let code = Arc::downgrade(self);
                let link = move |entry: &Entry| {
                    code.upgrade().expect("a function is part of its code").link(entry)
                };
                Function::new(self.name, name, arity as u8, Box::new(link))
            });
            // SAFETY: the function is dropped with this version, whose own rule that is.
            unsafe { function.entry() }
        })
    }

    fn link(self: &Arc<Self>, entry: &Entry) -> Linked {
        let name = function_name(self.name, entry.name(), entry.arity());
        let verified = || self.verified.lock().remove(&(entry.name(), entry.arity()));
        let bytecode = translate::of_native(&name).or_else(verified).unwrap_or_else(|| {
            profile::note_translation();
            translate::of_function(&self.beam(), &name, self.is_system, Variant::Plain)
                .unwrap_or_else(|problem| {
                    translate::failing(&name, &format!("{} {problem}", name.module))
                })
        });
        self.link_bytecode(&bytecode, entry, Variant::Plain)
    }

    pub fn link_bytecode(
        self: &Arc<Self>,
        bytecode: &Bytecode,
        entry: &Entry,
        variant: Variant,
    ) -> Linked {
        let lifetime = self.built_in.map_or(Lifetime::UntilPurged, |_| Lifetime::ForEver);
        with_imports(bytecode, self, variant, |stored| Linked::new(stored, entry, lifetime))
    }

    /// The traced variant of a function, unless joist has code of its own in that function's place.
    pub fn traced_bytecode(&self, (name, arity): Key) -> Option<Bytecode> {
        let is_replaced = program::native(self.name, name, arity).is_some();
        let full_name = function_name(self.name, name, arity);
        match translate::of_native(&full_name) {
            Some(wrapper) => Some(wrapper),
            None if is_replaced || own_file(self.name).is_some() => None,
            None if self.is_verified => {
                let mut all = self.probes.verified.lock();
                let translate = || translate::of_untrusted(&self.beam(), Variant::Traced);
                all.get_or_insert_with(|| by_key(translate().unwrap_or_default()))
                    .remove(&(name, arity))
            }
            None => {
                translate::of_function(&self.beam(), &full_name, self.is_system, Variant::Traced)
                    .ok()
            }
        }
    }

    /// The functions that can have a probe. A file that is read only for this is not kept.
    pub fn function_keys(&self) -> Vec<Key> {
        // Only a build can translate joist's own modules, and only their exports lead to that code.
        let is_own = own_file(self.name).is_some();
        let keys = |beam: &Beam| {
            let names = beam.function_names().into_iter().flatten();
            let names = names.filter(|name| !is_own || beam.is_exported(name));
            names.map(|name| (atom(&name.name), name.arity.into())).collect()
        };
        let read = || Beam::parse(carried_file(self.name)?.into()).ok().map(Arc::new);
        self.file.if_in_memory().or_else(read).as_deref().map_or_else(Vec::new, keys)
    }

    /// Whether the loader has made this entry, as the function's plain code.
    pub fn has_entry(&self, entry: &Entry) -> bool {
        let functions = self.functions.lock();
        functions
            .get(&(entry.name(), entry.arity()))
            .is_some_and(|it| it.has_label(entry.address()))
    }

    fn lambda_id(&self, name: &FunctionName) -> Option<LambdaId> {
        let beam = self.beam();
        let lambda = beam.lambda_named(name).ok()??;
        Some(LambdaId {
            module: self.name,
            module_md5: lambda.module_md5,
            index: lambda.index,
            checksum: lambda.checksum,
            arity: (name.arity - lambda.captured).into(),
            captures: lambda.captured.into(),
        })
    }

    /// The descriptor of a lambda's funs. One that was not compiled is bound at its first call.
    pub fn closure(&self, name: &FunctionName) -> &'static Entry {
        let id = self.lambda_id(name).expect("the translator makes funs only of lambdas");
        self.compiled_lambda(id).unwrap_or_else(|| descriptor(id, name).entry())
    }

    fn compiled_lambda(&self, id: LambdaId) -> Option<&'static Entry> {
        match self.built_in.map(|_| Compiled.lambda(id))? {
            FoundLambda::Ready(entry) => Some(entry),
            _ => None,
        }
    }

    /// While calls are watched, a compiled lambda stays unbound and its funs go through a probe.
    fn compiled_lambda_in_use(&self, id: LambdaId) -> Option<&'static Entry> {
        let is_diverted = self.probes.is_watched() && !self.built_in?.is_fixed();
        (!is_diverted).then(|| self.compiled_lambda(id))?
    }

    /// The function behind a fun, if the fun is of this version.
    fn lambda_name(&self, id: LambdaId) -> Option<FunctionName> {
        let name = self.beam().lambda_numbered(id.index).ok()??.clone();
        (self.lambda_id(&name) == Some(id)).then_some(name)
    }

    pub fn has_lambda(&self, id: LambdaId) -> bool {
        self.compiled_lambda_in_use(id).is_some() || self.lambda_name(id).is_some()
    }

    /// Makes the funs of a lambda that this version has lead here, and gives their descriptor.
    pub fn bind_lambda(self: &Arc<Self>, id: LambdaId) -> Option<&'static Entry> {
        let restore = |entry: &&Entry| {
            let mut unbound = self.unbound_compiled.lock();
            unbound.extract_if(.., |it| it.is_of(entry)).for_each(CompiledBinding::restore);
        };
        self.compiled_lambda_in_use(id).inspect(restore).or_else(|| {
            let name = self.lambda_name(id)?;
            let (lambda, mut bound) = (descriptor(id, &name), self.bound_lambdas.lock());
            let (name, arity) = (atom(&name.name), name.arity.into());
            lambda.bind(match self.probes.is_watched() {
                true => self.local_probe(name, arity),
                false => self.function(name, arity),
            });
            if !bound.iter().any(|other| std::ptr::eq(*other, lambda)) {
                bound.push(lambda);
            }
            Some(lambda.entry())
        })
    }

    pub fn unbind_lambdas(&self) {
        self.bound_lambdas.lock().drain(..).for_each(Lambda::unbind);
        if let Some(module) = self.built_in.filter(|module| !module.is_fixed()) {
            self.unbound_compiled.lock().extend(Lambda::unbind_compiled(module));
        }
    }

    /// Whether a label is in code that the loader has made for this version.
    pub fn has_label(&self, address: usize) -> bool {
        self.functions.lock().values().any(|function| function.has_label(address))
            || self.probes.has_label(address)
    }

    pub fn info<'h>(&self, heap: Heap<'h>, item: Atom) -> Option<Term<'h>> {
        let pair = |name, arity: u8| heap.tuple(&[atom(name), Term::count(arity.into())]);
        match item {
            atom!("exports") if self.tables().is_some() => Compiled.info(heap, self.name, item),
            atom!("exports") => {
                Some(heap.list(self.beam().listed_exports().iter().map(|it| pair(&it.0, it.1))))
            }
            // Profilers ask about each of these, and only the exports have probes.
            atom!("functions") if own_file(self.name).is_some() => {
                let keys = self.function_keys().into_iter();
                Some(heap.list(keys.map(|(name, arity)| heap.tuple(&[name, Term::count(arity)]))))
            }
            atom!("functions") => Some(
                heap.list(self.beam().function_names().ok()?.map(|it| pair(&it.name, it.arity))),
            ),
            atom!("nifs") => Some(joist_nif::replaced_functions(heap, self.name, self.version)),
            atom!("attributes") => Some(heap.binary(self.summary().attributes.as_ref()?)),
            atom!("compile") => Some(heap.binary(self.beam().container().chunk("CInf")?)),
            atom!("md5") => Some(heap.binary(self.md5.get_or_init(|| self.compute_md5()))),
            _ => None,
        }
    }

    /// A replacement has that of OTP's module, or `code:modified_modules/0` would name it.
    fn compute_md5(&self) -> [u8; 16] {
        let file = self.is_system.then(|| file_on_path(self.name)).flatten();
        let container = file.and_then(|file| Container::parse(file.into()).ok());
        container.map_or_else(|| self.beam().container().md5(), |it| it.md5())
    }

    /// Records point to their definitions, so those are never freed.
    pub fn records(self: &Arc<Self>) -> Term<'static> {
        *self.records.get_or_init(|| {
            let definitions = self.beam().record_definitions().unwrap_or_default();
            let bytecode = translate::of_constant(&Constant::proper_list(definitions));
            with_imports(&bytecode, self, Variant::Plain, leak_constant)
        })
    }
}

fn by_key(functions: Vec<(FunctionName, Bytecode)>) -> FxHashMap<Key, Bytecode> {
    let key = |name: FunctionName| (atom(&name.name), name.arity.into());
    functions.into_iter().map(|(name, bytecode)| (key(name), bytecode)).collect()
}

pub fn carried_file(module: Atom) -> Option<&'static [u8]> {
    own_file(module).or_else(|| file_on_path(module))
}

/// The file of one of joist's own modules.
fn own_file(module: Atom) -> Option<&'static [u8]> {
    let own = format!("joist/{}.beam", module.atom_text().unwrap_or_default());
    let own = files::from(own.as_bytes()).next().filter(|file| file.path == own.as_bytes());
    own.map(files::File::bytes)
}

/// For a module that joist replaces, this is OTP's own.
fn file_on_path(module: Atom) -> Option<&'static [u8]> {
    let ending = format!("/ebin/{}.beam", module.atom_text().unwrap_or_default());
    let is_it = |file: &files::File| {
        // A `priv` folder may have such a file too, further down.
        let depth = || file.path.iter().filter(|&&byte| byte == b'/').count();
        file.path.ends_with(ending.as_bytes()) && depth() == 3
    };
    files::from(b"").find(is_it).map(files::File::bytes)
}

fn descriptor(id: LambdaId, name: &FunctionName) -> &'static Lambda {
    LAMBDAS.lock().entry(id).or_insert_with(|| Lambda::leak(id, atom(&name.name)))
}
