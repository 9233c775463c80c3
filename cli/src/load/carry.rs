//! The files that an executable carries: each application's `priv`, and in an open program the
//! applications themselves, laid out as in a release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use joist_frontend::Provenance;
use joist_ir::ssa::{self, Callee, Origin, Program};
use joist_ir::{Atom, Constant};
use rayon::prelude::*;

use super::applications::{Application, Applications, Owner};
use super::strip::{self, Stripped};
use crate::build::Build;
use crate::error::{Error, Result};
use crate::modules::Modules;
use crate::otp::Otp;
use crate::{files, terms};

/// The applications that come with Elixir. Like OTP's, each is carried only if it is wanted.
const ELIXIR_APPLICATIONS: [&str; 6] = ["eex", "elixir", "ex_unit", "iex", "logger", "mix"];

/// In the `priv` of OTP's own applications, these hold machine code.
const NATIVE_FOLDERS: [&str; 3] = ["bin", "lib", "obj"];

/// The folder of the modules that belong to no application.
const LOOSE_MODULES: &str = "lib/program";

/// Contents by path.
#[derive(Default)]
struct Files {
    all: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The bytes of the files that were taken from folders.
    taken: u64,
}

impl Build {
    /// Completes the program with its files, and with what it knows of the modules that the search
    /// did not meet.
    pub(super) fn carry(
        &self,
        program: &mut Program,
        modules: &Modules,
        applications: &Applications,
        otp: &Otp,
        escript: Option<&Path>,
    ) -> Result<()> {
        let (mut files, mut data) = (Files::default(), Vec::new());
        if program.open.is_some() {
            let homes = Homes::new(modules, applications);
            let carried = homes.carried(program, applications);
            carried.iter().try_for_each(|application| files.add_application(application))?;
            files.add(
                format!("releases/{}/OTP_VERSION", otp.release()),
                format!("{}\n", otp.version()),
            );
            let loaded = self.carry_modules(program, &homes, &carried, &mut files)?;
            data.push(("loaded", loaded));
        } else {
            for application in applications.iter().filter(|it| it.owner != Owner::Otp) {
                files.add_folder(application, "priv", |_| true)?;
            }
        }
        if let Some(escript) = escript.filter(|_| extracts_escripts(program)) {
            files.add("escript".into(), files::read(escript)?);
        }

        let known: BTreeSet<_> = program.modules.iter().map(|module| &module.name).collect();
        let mut left_out = modules.named(|provenance| *provenance != Provenance::Runtime);
        left_out.retain(|module| !known.contains(module));
        data.push(("applications", applications.specifications(&known)));
        data.push(("files", files.into_constant()));
        program.left_out = left_out;
        super::add_data(program, data);
        Ok(())
    }

    /// Returns `[{Ebin, [Module]}]` for the modules that are loaded at the start.
    fn carry_modules(
        &self,
        program: &mut Program,
        homes: &Homes,
        carried: &[&Application],
        files: &mut Files,
    ) -> Result<Constant> {
        let is_carried = |home: &Application| carried.iter().any(|it| it.name == home.name);
        let mut names = homes.modules.named(|_| true);
        names.retain(|module| homes.of(module).is_none_or(is_carried));
        // The languages themselves read chunks too, but only to word a warning or an error.
        let is_language = |home: &Application| {
            matches!(
                home.name.as_str(),
                "erts" | "kernel" | "stdlib" | "compiler" | "elixir" | "mix"
            )
        };
        let tools = program
            .functions
            .iter()
            .filter(|it| !homes.of(&it.name.module).is_some_and(is_language));
        let chunks = strip::chunks(tools);
        let strip = |module| self.strip(homes.modules, module, &chunks);
        let stripped: Vec<_> = names.par_iter().map(strip).collect();

        let mut records: BTreeMap<_, _> =
            program.modules.drain(..).map(|module| (module.name.clone(), module)).collect();
        let mut loaded = BTreeMap::<_, Vec<_>>::new();
        for (name, stripped) in names.iter().zip(stripped) {
            let Stripped { digest, file } = match stripped {
                Ok(stripped) => stripped,
                // A library's file that nothing needs may be anything, as on a code path.
                Err(_) if !records.contains_key(name) => continue,
                Err(error) => return Err(error),
            };
            let unloaded = || ssa::Module {
                is_loaded: false,
                ..ssa::Module::new(name.clone(), Origin::Library, Vec::new())
            };
            let record = records.entry(name.clone()).or_insert_with(unloaded);
            let provenance = homes.modules.provenance(name);
            record.is_system =
                !matches!(provenance, Some(Provenance::Input | Provenance::Dependency));
            record.digest = digest;
            let ebin = homes.of(name).map_or(LOOSE_MODULES.into(), folder_of) + "/ebin/";
            files.add(format!("{ebin}{}.beam", name.as_str()), file);
            loaded.entry(ebin).or_default().extend(record.is_loaded.then_some(name));
        }
        program.modules = records.into_values().collect();
        let pair = |(ebin, modules): (String, _)| {
            Constant::tuple([Constant::binary(ebin.as_bytes()), terms::atom_list(modules)])
        };
        Ok(Constant::proper_list(loaded.into_iter().map(pair)))
    }
}

fn extracts_escripts(program: &Program) -> bool {
    let mut callees =
        program.functions.iter().flat_map(ssa::Function::calls).filter_map(Callee::name);
    callees.any(|callee| callee.parts() == ("escript", "extract", 2))
}

/// Where an application lies in the executable. OTP's have their versions, as when installed.
fn folder_of(application: &Application) -> String {
    let installed = files::name(files::folder_of(files::folder_of(&application.file)));
    format!(
        "lib/{}",
        if application.owner == Owner::Otp { installed } else { application.name.as_str() }
    )
}

/// Which application each module belongs to.
struct Homes<'a> {
    modules: &'a Modules,
    by_name: BTreeMap<&'a Atom, &'a Application>,
    by_module: BTreeMap<&'a Atom, &'a Application>,
    by_folder: BTreeMap<&'a Path, &'a Application>,
}

impl<'a> Homes<'a> {
    fn new(modules: &'a Modules, applications: &'a Applications) -> Self {
        // Of two that claim a module, the later wins.
        let all = || applications.spare.iter().chain(applications.iter());
        let own = || all().filter(|application| application.owner != Owner::Otp);
        let listed = |it: &'a Application| it.atoms_at("modules").map(move |module| (module, it));
        Self {
            modules,
            by_name: all().map(|it| (&it.name, it)).collect(),
            by_module: own().flat_map(listed).collect(),
            by_folder: own().map(|it| (files::folder_of(&it.file), it)).collect(),
        }
    }

    fn of(&self, module: &Atom) -> Option<&'a Application> {
        let erts = Atom::new("erts");
        let is_joists = self.modules.provenance(module) == Some(&Provenance::Runtime);
        match self.modules.otp_application(module).or(is_joists.then_some(&erts)) {
            Some(application) => self.by_name.get(application),
            None => (self.by_module.get(module))
                .or_else(|| self.by_folder.get(files::folder_of(self.modules.file(module)?))),
        }
        .copied()
    }

    /// The applications that are declared, those that compiled code names a module of, those
    /// that these may call, and all of the user's libraries.
    fn carried(&self, program: &Program, applications: &'a Applications) -> Vec<&'a Application> {
        let named = program.functions.iter().flat_map(|function| function.calls());
        let named = named.filter_map(|callee| Some(&callee.name()?.module));
        let used = named.chain(program.modules.iter().map(|module| &module.name));
        let used: BTreeSet<_> = used.collect();
        let used = used.into_iter().filter_map(|module| self.of(module));
        let mut pending: Vec<_> = used.chain(applications.iter()).collect();
        let mut used = BTreeSet::new();
        while let Some(application) = pending.pop() {
            if used.insert(&application.name) {
                pending.extend(application.may_call().filter_map(|it| self.by_name.get(&it)));
            }
        }
        let is_wanted = |spare: &&Application| {
            let is_users =
                spare.owner != Owner::Otp && !ELIXIR_APPLICATIONS.contains(&spare.name.as_str());
            is_users || used.contains(&spare.name)
        };
        applications.iter().chain(applications.spare.iter().filter(is_wanted)).collect()
    }
}

impl Files {
    fn add(&mut self, path: String, contents: impl Into<Vec<u8>>) {
        self.all.insert(path.into(), contents.into());
    }

    /// All of it but its modules.
    fn add_application(&mut self, application: &Application) -> Result<()> {
        let name = &application.name;
        let resource = match application.file.exists() {
            true => files::read(&application.file)?,
            // The program has the specification itself, and looks for the file only by its name.
            false => Vec::new(),
        };
        self.add(format!("{}/ebin/{}.app", folder_of(application), name.as_str()), resource);
        self.add_folder(application, "include", |_| true)?;
        let is_native = |path: &Path| NATIVE_FOLDERS.iter().any(|folder| path.starts_with(folder));
        self.add_folder(application, "priv", |path| {
            application.owner != Owner::Otp || !is_native(path)
        })
    }

    fn add_folder(
        &mut self,
        application: &Application,
        name: &str,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let (folder, prefix) =
            (application.folder().join(name), format!("{}/{name}/", folder_of(application)));
        if folder.is_dir() {
            self.add(prefix.clone(), []);
        }
        for file in files::walk(&folder)?.into_iter().filter(|file| file.is_file()) {
            let Some(path) = file.strip_prefix(&folder).ok().filter(|path| is_wanted(path)) else {
                continue;
            };
            let bytes = files::read(&file)?;
            self.taken += bytes.len() as u64;
            if self.taken > files::MAX_INPUT_BYTES {
                let limit = files::MAX_INPUT_BYTES >> 20;
                let problem = format!("takes the embedded files over {limit} MiB");
                return Err(Error::in_file(&file, &problem, "ship it beside the executable"));
            }
            self.all
                .insert([prefix.as_bytes(), path.as_os_str().as_encoded_bytes()].concat(), bytes);
        }
        Ok(())
    }

    /// As the runtime's `code::files` reads it.
    fn into_constant(self) -> Constant {
        let (mut index, mut contents) = (Vec::new(), Vec::new());
        for (path, bytes) in self.all {
            let [offset, size] =
                [contents.len(), bytes.len()].map(|it| Constant::Integer(it as i64));
            index.push(Constant::tuple([Constant::binary(&path), offset, size]));
            contents.extend(bytes);
        }
        Constant::tuple([Constant::tuple(index), Constant::binary(&contents)])
    }
}
