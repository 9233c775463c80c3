//! A program: every function that is compiled ahead, and what the runtime must know about them.

use std::collections::{BTreeMap, BTreeSet};

use joist_abi::symbol::NativeForm;

use super::{Callee, Function};
use crate::verify::external_funs;
use crate::{Atom, Constant, FunctionName};

/// Every function that a call, a fun or a constant names is in `functions` or in `externals`.
/// An export that is in neither was pruned.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub externals: Vec<External>,
    /// What the first process runs. It takes the command line's arguments.
    pub start: FunctionName,
    /// What the native `joist:program_data/0` gives.
    pub data: Constant,
    /// The functions that run too rarely to be worth native code.
    pub cold: BTreeSet<FunctionName>,
    /// The modules that the build could have had, and that the program knows nothing else of.
    pub left_out: Vec<Atom>,
    /// Whether its functions' counts are of this very program, and not of others that use them.
    pub has_own_profile: bool,
    /// Set if the program can load code.
    pub open: Option<OpenWorld>,
}

/// What an open program needs in order to run code that the build did not compile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenWorld {
    /// The modules that nothing can replace. A remote call to any other goes through a cell.
    pub fixed: BTreeSet<Atom>,
    /// Each native with its forms, and each overridden function with none. A suspending or an
    /// overridden one has an entry.
    pub natives: BTreeMap<FunctionName, Vec<NativeForm>>,
    /// Atoms that exist from the start, whether or not compiled code has them.
    pub atoms: Vec<Atom>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub name: Atom,
    pub origin: Origin,
    /// All of them, pruned or not, as name and arity, in the order that `module_info` gives.
    pub exports: Vec<(Atom, u8)>,
    /// A list of pairs: what `module_info` gives besides the name and the exports.
    pub info: Constant,
    /// False if an open program loads it when it is first used.
    pub is_loaded: bool,
    /// Whether it is OTP's or joist's own.
    pub is_system: bool,
    /// What tells the `.beam` file that an open program carries from any other.
    pub digest: [u8; 16],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// One of the user's inputs.
    Input,
    Library,
}

/// A function that has an entry but no generated code.
#[derive(Clone, Debug, PartialEq)]
pub struct External {
    pub name: FunctionName,
    pub kind: ExternalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExternalKind {
    /// A native in its suspending form. A leaf native has an ordinary function around it instead.
    Suspending,
    /// There is no such function: a call raises `undef`.
    Undefined,
    /// It exists but was left out: a call names the option that keeps it.
    Pruned,
    /// A native that the runtime does not have: a call names it.
    Unsupported,
}

impl Program {
    /// A closed program with no cold function.
    pub fn new(start: FunctionName, data: Constant) -> Self {
        let (modules, functions, externals, cold, left_out) = Default::default();
        Self {
            modules,
            functions,
            externals,
            start,
            data,
            cold,
            left_out,
            has_own_profile: false,
            open: None,
        }
    }

    /// Takes functions out of an open program, which loads them if they are called after all. No
    /// function that stays may call one of them locally.
    pub fn leave_to_loader(&mut self, names: &[FunctionName]) {
        let left: BTreeSet<_> = names.iter().collect();
        self.functions.retain(|function| !left.contains(&function.name));
        self.cold.retain(|name| !left.contains(name));
        let mut named = BTreeSet::new();
        for function in &self.functions {
            named.extend(function.calls().filter_map(Callee::name));
            function
                .constants()
                .for_each(|it| external_funs(it, &mut |name| _ = named.insert(name)));
        }
        external_funs(&self.data, &mut |name| _ = named.insert(name));
        let pruned =
            |name: &&FunctionName| External { name: (*name).clone(), kind: ExternalKind::Pruned };
        self.externals.extend(left.intersection(&named).map(pruned));
        self.externals.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    }

    /// Whether the running program can load this module, or another version of it.
    pub fn is_replaceable(&self, module: &Atom) -> bool {
        self.open.as_ref().is_some_and(|open| !open.fixed.contains(module))
    }
}

impl Module {
    /// A module that is there from the start, with nothing for `module_info` but its exports.
    pub fn new(name: Atom, origin: Origin, exports: Vec<(Atom, u8)>) -> Self {
        let (info, digest) = (Constant::Nil, [0; 16]);
        Self { name, origin, exports, info, is_loaded: true, is_system: false, digest }
    }

    pub fn exported(&self) -> impl Iterator<Item = FunctionName> {
        let name =
            |(name, arity): &(Atom, u8)| FunctionName::new(self.name.clone(), name.clone(), *arity);
        self.exports.iter().map(name)
    }
}

impl ExternalKind {
    /// Whether the function has no code at the start. An open program looks for it at each call.
    pub fn is_absent(self) -> bool {
        matches!(self, Self::Undefined | Self::Pruned)
    }
}

/// The module of each call that names its callee.
pub fn called_modules<'a>(
    functions: impl IntoIterator<Item = &'a Function>,
) -> impl Iterator<Item = &'a Atom> {
    let callees = functions.into_iter().flat_map(Function::calls);
    callees.filter_map(|callee| Some(&callee.name()?.module))
}
