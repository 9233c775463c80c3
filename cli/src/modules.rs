//! The table of every module that a program could use, and where each comes from.
//!
//! An input comes before a `--pa` library, and that before OTP, as on OTP's code path. joist's own
//! modules replace OTP's, and nothing replaces them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use joist_frontend::{Beam, Location, ModuleSource, Provenance};
use joist_ir::Atom;

use crate::error::{Error, Result};
use crate::files;
use crate::otp::Otp;

/// The modules of joist's that a program has only if it is closed. OTP's own serve an open one.
const STAND_INS: [&str; 4] = ["code", "dist_ac", "global", "net_kernel"];

#[derive(Clone)]
struct Module {
    file: PathBuf,
    provenance: Provenance,
    /// None for a library's `.beam` file, which is read only if it is reached.
    bytes: Option<Arc<[u8]>>,
}

#[derive(Default)]
pub(crate) struct Modules {
    table: HashMap<Atom, Module>,
    /// OTP's modules that joist's replace.
    replaced: HashMap<Atom, Module>,
    /// In the order in which they were given.
    inputs: Vec<Beam>,
}

impl Modules {
    pub fn of_otp(otp: &Otp) -> Result<Self> {
        let mut modules = Self::default();
        for (application, ebin) in otp.applications() {
            let provenance = Provenance::Otp { application: application.into() };
            for file in files::list(&ebin)? {
                if files::extension(&file) == "beam" {
                    let name = files::stem(&file).into();
                    let module = Module { file, provenance: provenance.clone(), bytes: None };
                    modules.table.insert(name, module);
                }
            }
        }
        Ok(modules)
    }

    /// Adds a module that is named after its file. The first library with that name wins.
    pub fn add_library(&mut self, file: &Path, bytes: Option<Vec<u8>>, provenance: Provenance) {
        let name = Atom::new(files::stem(file));
        if matches!(self.provenance(&name), None | Some(Provenance::Otp { .. })) {
            let is_joists = provenance == Provenance::Runtime;
            let module = Module { file: file.into(), provenance, bytes: bytes.map(Into::into) };
            let replaced = self.table.insert(name.clone(), module).filter(|_| is_joists);
            self.replaced.extend(replaced.map(|replaced| (name, replaced)));
        }
    }

    /// The table as an open program has it.
    pub fn opened(&self) -> Self {
        let mut table = self.table.clone();
        let originals = self.replaced.iter().filter(|it| STAND_INS.contains(&it.0.as_str()));
        table.extend(originals.map(|(name, module)| (name.clone(), module.clone())));
        Self { table, replaced: self.replaced.clone(), inputs: Vec::new() }
    }

    /// In order.
    pub fn named(&self, is_wanted: impl Fn(&Provenance) -> bool) -> Vec<Atom> {
        let wanted = self.table.iter().filter(|(_, module)| is_wanted(&module.provenance));
        let mut names: Vec<_> = wanted.map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        names
    }

    /// The application of OTP's that has the module, or has the one that it replaces.
    pub fn otp_application(&self, module: &Atom) -> Option<&Atom> {
        match &self.replaced.get(module).or(self.table.get(module))?.provenance {
            Provenance::Otp { application } => Some(application),
            _ => None,
        }
    }

    /// The file of OTP's module of this name, if one of joist's replaces it.
    pub fn replaced_file(&self, module: &Atom) -> Option<&Path> {
        Some(&self.replaced.get(module)?.file)
    }

    pub fn file(&self, module: &Atom) -> Option<&Path> {
        Some(&self.table.get(module)?.file)
    }

    pub fn add_input(&mut self, file: &Path, bytes: Vec<u8>) -> Result<()> {
        let beam = Beam::parse(bytes.clone()).map_err(|problem| joist_frontend::Error::Beam {
            file: file.display().to_string(),
            problem,
        })?;
        let name = beam.name().clone();
        let module =
            Module { file: file.into(), provenance: Provenance::Input, bytes: Some(bytes.into()) };
        match self.table.insert(name.clone(), module) {
            Some(Module { provenance: Provenance::Input, file: other, .. }) => {
                let problem = format!("and {} both hold the module {name}", file.display());
                Err(Error::in_file(&other, &problem, "leave one of them out"))
            }
            Some(Module { provenance: Provenance::Runtime, .. }) => {
                let problem = format!("holds the module {name}, which is part of the runtime");
                Err(Error::in_file(file, &problem, "give the module another name"))
            }
            _ => {
                self.inputs.push(beam);
                Ok(())
            }
        }
    }

    pub fn inputs(&self) -> &[Beam] {
        &self.inputs
    }

    pub fn provenance(&self, module: &Atom) -> Option<&Provenance> {
        self.table.get(module).map(|module| &module.provenance)
    }

    /// Whether the module is there, can be read, and has this export.
    pub fn exports(&self, module: &Atom, function: &Atom, arity: u8) -> bool {
        let beam = self.read(module).ok().and_then(|bytes| Beam::parse(bytes).ok());
        beam.is_some_and(|beam| beam.exports().contains(&(function.clone(), arity)))
    }
}

impl ModuleSource for Modules {
    fn locate(&self, module: &Atom) -> Option<Location> {
        let Module { file, provenance, .. } = self.table.get(module)?;
        Some(Location { file: file.display().to_string(), provenance: provenance.clone() })
    }

    fn read(&self, module: &Atom) -> io::Result<Vec<u8>> {
        match self.table.get(module).ok_or(io::ErrorKind::NotFound)? {
            Module { bytes: Some(bytes), .. } => Ok(bytes.to_vec()),
            Module { file, .. } => files::read_at_most(file, files::MAX_INPUT_BYTES),
        }
    }

    fn replaced_exports(&self, module: &Atom) -> Vec<(Atom, u8)> {
        let bytes = self.replaced_file(module).and_then(|original| files::read(original).ok());
        let beam = bytes.and_then(|bytes| Beam::parse(bytes).ok());
        beam.map_or(Vec::new(), |beam| beam.exports().to_vec())
    }
}
