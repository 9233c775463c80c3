//! What the caller tells the front end: where modules are, and what the program starts from.

use std::collections::BTreeSet;
use std::io;

use joist_abi::profile::Profile;
use joist_ir::{Atom, Constant, FunctionName};

use crate::Natives;

/// The modules that a program may use.
pub trait ModuleSource: Sync {
    /// Where the module is, if there is one. It is asked about every atom that the program uses,
    /// so it should be a look-up in a table.
    fn locate(&self, module: &Atom) -> Option<Location>;

    /// The bytes of the `.beam` file of a module that was located.
    fn read(&self, module: &Atom) -> io::Result<Vec<u8>>;

    /// The exports of OTP's module of this name, if one of joist's replaces it.
    fn replaced_exports(&self, _module: &Atom) -> Vec<(Atom, u8)> {
        Vec::new()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file as messages name it.
    pub file: String,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// One of the user's inputs. All of its exports are compiled.
    Input,
    /// A library that the user supplied. It is kept as far as it is reached.
    Dependency,
    /// One of joist's own modules.
    Runtime,
    /// A module of OTP. Dynamic calls reach it only if its application is in the program's scope.
    Otp { application: Atom },
}

/// A module, or one export of it, that is native code although nothing is seen to call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keep {
    pub module: Atom,
    pub function: Option<(Atom, u8)>,
}

/// Whether a program can run code that the build does not compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// Closed, unless the search meets code that can name what it does not see.
    Undecided,
    Closed,
    Open,
}

/// Given the modules that an open program knows and those that it calls, picks those from a list
/// that it carries.
pub type Carried<'a> = dyn Fn(&[Atom], BTreeSet<&Atom>, &[Atom]) -> Vec<Atom> + Sync + 'a;

#[derive(Clone)]
pub struct Request<'a> {
    pub world: World,
    pub source: &'a dyn ModuleSource,
    pub natives: &'a Natives,
    /// What the first process runs.
    pub start: FunctionName,
    /// Functions that must exist, such as the program's `main`.
    pub roots: Vec<FunctionName>,
    /// The modules whose provenance is [`Provenance::Input`].
    pub inputs: Vec<Atom>,
    pub keep: Vec<Keep>,
    /// Counts from runs of the program, which replace the guess of what is hot.
    pub profile: Option<&'a Profile>,
    /// The modules of the libraries' applications that have a `start/2`.
    pub application_callbacks: Vec<Atom>,
    /// Modules that are loaded from the start, even if nothing names them.
    pub loaded: Vec<Atom>,
    /// joist's own modules, all of which an open program has loaded from the start.
    pub runtime_modules: Vec<Atom>,
    /// The applications that the program declares, besides erts, kernel and stdlib.
    pub applications: Vec<Atom>,
    pub carried: &'a Carried<'a>,
    /// The pairs of the map that `joist:program_data/0` gives; the front end adds `modules`. What
    /// the values name is reached as if the program's own code held them.
    pub data: Vec<(Atom, Constant)>,
}
