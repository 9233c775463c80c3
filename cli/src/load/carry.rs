//! The files that an executable carries: each application's `priv`, and in an open program the
//! applications themselves, laid out as in a release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use joist_frontend::{ModuleSource, Provenance};
use joist_ir::Constant;
use joist_ir::ssa::{self, Callee, Origin, Program};
use rayon::prelude::*;

use super::applications::{Application, Applications, Owner};
use super::homes::{Homes, is_language};
use super::strip::{self, Stripped};
use crate::build::Build;
use crate::error::{Error, Result};
use crate::input::Conventions;
use crate::modules::Modules;
use crate::otp::Otp;
use crate::{files, terms};

/// In the `priv` of OTP's own applications, these hold NIFs and drivers, which joist never loads.
const NATIVE_FOLDERS: [&str; 2] = ["lib", "obj"];

/// The mode of a file that the build makes.
const PLAIN_MODE: u32 = 0o644;
/// The bits of a file's mode that are kept. The others would make a build depend on the umask.
const KEPT_MODE: u32 = 0o755;

/// The folder of the modules that belong to no application.
const LOOSE_MODULES: &str = "lib/program";

/// The folder of joist's own modules. They are loaded from the start, and it is not on the path.
const RUNTIME_MODULES: &str = "joist/";

struct File {
    bytes: Vec<u8>,
    mode: u32,
    /// In seconds since 1970. Without it, the file has the executable's time.
    modified: Option<i64>,
}

struct Files {
    all: BTreeMap<Vec<u8>, File>,
    /// The bytes of the files that were taken from folders.
    taken: u64,
    /// A later file is the work of this build, which its time would make unrepeatable.
    build_start: SystemTime,
    /// `SOURCE_DATE_EPOCH`, which a packager sets to hide the times of a checkout.
    latest_time: Option<i64>,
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
        conventions: &Conventions,
    ) -> Result<()> {
        let (mut files, mut data) = (Files::new(self.started), Vec::new());
        if program.open.is_some() {
            let homes = Homes::new(modules, applications);
            let known: Vec<_> = program.modules.iter().map(|module| module.name.clone()).collect();
            let called = ssa::called_modules(&program.functions).collect();
            let carried = homes.carried(&known, called, applications);
            carried.iter().try_for_each(|application| files.add_application(application))?;
            files.add(
                format!("releases/{}/OTP_VERSION", otp.release()),
                format!("{}\n", otp.version()),
            );
            let loaded = self.carry_modules(program, &homes, &carried, &mut files)?;
            data.push(("loaded", loaded));
        } else {
            for application in applications.iter() {
                files.add_priv(application, &format!("lib/{}", application.name.as_str()))?;
            }
        }
        if let Some(escript) = conventions.escript.as_ref().filter(|_| extracts_escripts(program)) {
            files.add("escript".into(), files::read(escript)?);
        }
        for (path, file) in conventions.release.iter().flat_map(|release| &release.files) {
            files.take(path.as_os_str().as_encoded_bytes().into(), file, None)?;
        }

        self.check_native_files(
            program,
            files.all.iter().map(|(path, file)| (&path[..], &file.bytes[..])),
        );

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
        let mut names = homes.modules.named(|_| true);
        names.retain(|module| homes.of(module).is_none() || homes.is_in(module, carried));
        let tools = program
            .functions
            .iter()
            .filter(|it| !homes.of(&it.name.module).is_some_and(is_language));
        let chunks = strip::chunks(tools);
        let strip = |module| {
            let path = homes.modules.file(module).expect("it is a module of the table");
            self.strip(path, homes.modules.read(module), &chunks)
        };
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
            let file_name = format!("{}.beam", name.as_str());
            let mut ebin = homes.of(name).map_or(LOOSE_MODULES.into(), folder_of) + "/ebin/";
            if provenance == Some(&Provenance::Runtime) {
                // Tools copy and analyse OTP's applications, so those keep their own modules.
                match homes.modules.replaced_file(name) {
                    Some(original) => {
                        let stripped = self.strip(original, std::fs::read(original), &chunks)?;
                        files.add(ebin.clone() + &file_name, stripped.file);
                    }
                    None => ebin = RUNTIME_MODULES.into(),
                }
                files.add(format!("{RUNTIME_MODULES}{file_name}"), file);
            } else {
                files.add(ebin.clone() + &file_name, file);
            }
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

impl Files {
    fn new(build_start: SystemTime) -> Self {
        let latest_time = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|it| it.parse().ok());
        Self { all: BTreeMap::new(), taken: 0, build_start, latest_time }
    }

    fn add(&mut self, path: String, contents: impl Into<Vec<u8>>) {
        let file = File { bytes: contents.into(), mode: PLAIN_MODE, modified: None };
        self.all.insert(path.into(), file);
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
        let upgrades = application.file.with_extension("appup");
        if upgrades.exists() {
            let path = format!("{}/ebin/{}.appup", folder_of(application), name.as_str());
            self.add(path, files::read(&upgrades)?);
        }
        let home = folder_of(application);
        self.add_folder(application, &home, "include", |_| true)?;
        self.add_priv(application, &home)
    }

    fn add_priv(&mut self, application: &Application, home: &str) -> Result<()> {
        let is_native = |path: &Path| NATIVE_FOLDERS.iter().any(|folder| path.starts_with(folder));
        self.add_folder(application, home, "priv", |path| {
            application.owner != Owner::Otp || !is_native(path)
        })
    }

    fn add_folder(
        &mut self,
        application: &Application,
        home: &str,
        name: &str,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let (folder, prefix) = (application.folder().join(name), format!("{home}/{name}/"));
        if folder.is_dir() {
            self.add(prefix.clone(), []);
        }
        for file in files::walk(&folder)?.into_iter().filter(|file| file.is_file()) {
            let Some(path) = file.strip_prefix(&folder).ok().filter(|path| is_wanted(path)) else {
                continue;
            };
            let time = self.time_of(&file).filter(|_| name == "priv");
            let path = [prefix.as_bytes(), path.as_os_str().as_encoded_bytes()].concat();
            self.take(path, &file, time)?;
        }
        Ok(())
    }

    fn time_of(&self, file: &Path) -> Option<i64> {
        let time = file.metadata().ok()?.modified().ok().filter(|it| *it < self.build_start)?;
        let seconds = i64::try_from(time.duration_since(UNIX_EPOCH).ok()?.as_secs()).ok()?;
        Some(self.latest_time.map_or(seconds, |latest| seconds.min(latest)))
    }

    fn take(&mut self, path: Vec<u8>, file: &Path, modified: Option<i64>) -> Result<()> {
        let bytes = files::read(file)?;
        self.taken += bytes.len() as u64;
        if self.taken > files::MAX_INPUT_BYTES {
            let limit = files::MAX_INPUT_BYTES >> 20;
            let problem = format!("takes the embedded files over {limit} MiB");
            return Err(Error::in_file(file, &problem, "ship it beside the executable"));
        }
        self.all.insert(path, File { bytes, mode: files::mode(file)? & KEPT_MODE, modified });
        Ok(())
    }

    /// As the runtime's `code::files` reads it.
    fn into_constant(self) -> Constant {
        let (mut index, mut contents) = (Vec::new(), Vec::new());
        for (path, File { bytes, mode, modified }) in self.all {
            let [offset, size, mode] =
                [contents.len(), bytes.len(), mode as usize].map(|it| Constant::Integer(it as i64));
            let time = modified.map_or(Constant::atom("undefined"), Constant::Integer);
            index.push(Constant::tuple([Constant::binary(&path), offset, size, mode, time]));
            contents.extend(bytes);
        }
        Constant::tuple([Constant::tuple(index), Constant::binary(&contents)])
    }
}
