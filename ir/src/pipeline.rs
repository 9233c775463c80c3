//! The pipeline from a program in SSA form to the modules that a backend compiles.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use crate::bytecode::{Emitter, Settings};
use crate::data::{AtomWords, Object, define_interpreted, program_tables};
use crate::exports::{bind_calls, cells_used};
use crate::lower::lower_unit;
use crate::optimize::optimize;
use crate::partition::partition;
use crate::ssa::{Function, Origin, Program};
use crate::types::TypeFacts;
use crate::unit::{Member, Members};
use crate::{Atom, FunctionName, Level, LimitError, WordSize, frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub word: WordSize,
    pub level: Level,
    pub tiers: Tiers,
    /// Whether blocks carry their source lines.
    pub debug_lines: bool,
    /// Whether code reports each entry, return and tail call to the runtime.
    pub trace: bool,
    /// Whether native code counts the runs of its blocks, for a profile. It is then not optimized,
    /// so that its blocks are those which a later build starts from.
    pub instrument: bool,
}

impl Options {
    pub(crate) fn is_optimized(self) -> bool {
        self.level == Level::O2 && !self.instrument
    }
}

/// Which functions become native code, and which bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiers {
    Native,
    /// The program's cold functions are bytecode.
    Both,
    Bytecode,
}

/// A program divided into units, which can be compiled in any order and on any thread.
pub struct Plan<'p> {
    program: &'p Program,
    options: Options,
    atoms: AtomWords,
    units: Vec<Unit>,
}

/// The functions that share a body, or the interpreted functions of one module.
#[derive(Debug)]
pub struct Unit {
    /// The function that the body is named after: the one that probably runs most.
    pub name: FunctionName,
    pub origin: Origin,
    /// About how many instructions it has.
    pub weight: usize,
    pub is_interpreted: bool,
    /// Whether its own functions have counts. The heat of a copy means nothing in other units.
    is_measured: bool,
    parts: Vec<Part>,
}

/// One of the program's functions in a unit.
#[derive(Debug)]
struct Part {
    function: usize,
    exports_entry: bool,
    exports_closure: bool,
}

impl<'p> Plan<'p> {
    /// The program must pass the verifier.
    pub fn new(program: &'p Program, options: Options) -> Self {
        let partition = partition(program, options);
        let part = |function: usize, owned: bool| Part {
            function,
            exports_entry: owned && partition.public[function],
            exports_closure: owned && program.functions[function].lambda.is_some(),
        };
        let units = partition.groups.iter().map(|group| Unit {
            name: program.functions[group.namesake].name.clone(),
            origin: group.origin,
            weight: group.weight,
            is_interpreted: group.is_interpreted,
            is_measured: group.is_measured,
            parts: (group.owned.iter().map(|&function| part(function, true)))
                .chain(group.copied.iter().map(|&function| part(function, false)))
                .collect(),
        });
        Self {
            program,
            options,
            atoms: AtomWords::new(program, options.word),
            units: units.collect(),
        }
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Hashes all that the unit's code depends on, besides the compiler itself and the backend.
    pub fn fingerprint(&self, unit: &Unit, hasher: &mut impl Hasher) {
        (self.options, &self.atoms.displaced, unit.origin).hash(hasher);
        (&unit.name, unit.is_interpreted, unit.is_measured, self.replaceable_modules(unit))
            .hash(hasher);
        for part in &unit.parts {
            let function = &self.program.functions[part.function];
            (function, part.exports_entry, part.exports_closure).hash(hasher);
        }
    }

    /// The unit's functions as they are just before `lower_frames`.
    pub fn optimize(&self, unit: &Unit) -> Vec<Function> {
        self.prepare(unit).0.into_iter().map(|member| member.function).collect()
    }

    /// One module with the bodies of the given native units, and the data that they use.
    pub fn lower_frames(&self, units: &[&Unit]) -> Result<frame::Module, LimitError> {
        let mut object = Object::new(self.options.word, self.program, &self.atoms);
        for unit in units {
            let (members, facts) = self.prepare(unit);
            lower_unit(&mut object, unit, &members, &facts, self.options)?;
        }
        Ok(object.finish())
    }

    /// One module with the bytecode of an interpreted unit. It has data and no body.
    pub fn store_bytecode(&self, unit: &Unit, emit: Emitter) -> Result<frame::Module, LimitError> {
        let Options { word, trace, .. } = self.options;
        let mut object = Object::new(word, self.program, &self.atoms);
        let functions: Vec<_> = self.functions(unit).collect();
        define_interpreted(&mut object, &unit.name, &functions, emit, Settings { word, trace })?;
        Ok(object.finish())
    }

    /// The one module of the program's own: atoms, exports and the entries that have no code.
    pub fn tables(&self) -> frame::Module {
        let native = self.units.iter().filter(|unit| !unit.is_interpreted);
        let instrumented =
            self.options.instrument.then(|| native.flat_map(|it| self.functions(it)).collect());
        program_tables(self.program, &self.atoms, self.options.word, instrumented)
    }

    fn functions(&self, unit: &Unit) -> impl Iterator<Item = &'p Function> {
        unit.parts.iter().map(|part| &self.program.functions[part.function])
    }

    /// The modules that can be replaced, of the unit's functions and of their remote calls.
    fn replaceable_modules(&self, unit: &Unit) -> BTreeSet<Atom> {
        let names = self.functions(unit).flat_map(|function| cells_used(self.program, function));
        let modules = names
            .chain(self.functions(unit).map(|function| &function.name))
            .map(|name| &name.module);
        modules.filter(|module| self.program.is_replaceable(module)).cloned().collect()
    }

    fn prepare(&self, unit: &Unit) -> (Members, Vec<TypeFacts>) {
        let is_optimized = self.options.is_optimized() && !unit.is_interpreted;
        let replaceable = self.replaceable_modules(unit);
        let names: BTreeSet<_> = self.functions(unit).map(|function| &function.name).collect();
        let members = unit.parts.iter().map(|part| {
            let mut function = self.program.functions[part.function].clone();
            function.heat = function.heat.filter(|_| unit.is_measured);
            bind_calls(&mut function, &replaceable, |name| is_optimized && names.contains(name));
            let Part { exports_entry, exports_closure, .. } = *part;
            Member { exports_entry, exports_closure, ..Member::private(function) }
        });
        let members: Members = members.collect();
        match is_optimized {
            true => optimize(members, replaceable, unit.origin, self.options.word),
            false => (members, Vec::new()),
        }
    }
}
