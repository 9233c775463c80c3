//! The pipeline from a program in SSA form to the modules that a backend compiles.

use std::hash::{Hash, Hasher};

use crate::data::{AtomWords, Object, program_tables};
use crate::lower::lower_unit;
use crate::optimize::optimize;
use crate::partition::partition;
use crate::ssa::{Function, Origin, Program};
use crate::types::TypeFacts;
use crate::unit::{Member, Members};
use crate::{FunctionName, Level, WordSize, frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub word: WordSize,
    pub level: Level,
    /// Whether blocks carry their source lines.
    pub debug_lines: bool,
    /// Whether code reports each entry, return and tail call to the runtime.
    pub trace: bool,
}

/// A program divided into units, which can be compiled in any order and on any thread.
pub struct Plan<'p> {
    program: &'p Program,
    options: Options,
    atoms: AtomWords,
    units: Vec<Unit>,
}

/// The functions that share a body.
#[derive(Debug)]
pub struct Unit {
    /// The function that the body is named after.
    pub name: FunctionName,
    pub origin: Origin,
    /// About how many instructions it has.
    pub weight: usize,
    parts: Vec<Part>,
}

/// One of the program's functions in a unit.
#[derive(Debug)]
struct Part {
    function: usize,
    exports_entry: bool,
    exports_closure: bool,
}

/// A function that is beyond what joist can compile.
#[derive(Debug, thiserror::Error)]
#[error("{function} {problem}")]
pub struct LimitError {
    pub function: FunctionName,
    pub problem: &'static str,
}

impl<'p> Plan<'p> {
    /// The program must pass the verifier.
    pub fn new(program: &'p Program, options: Options) -> Self {
        let partition = partition(program, options.level);
        let part = |function: usize, owned: bool| Part {
            function,
            exports_entry: owned && partition.public[function],
            exports_closure: owned && program.functions[function].lambda.is_some(),
        };
        let units = partition.groups.iter().map(|group| Unit {
            name: program.functions[group.owned[0]].name.clone(),
            origin: group.origin,
            weight: group.weight,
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
        for part in &unit.parts {
            let function = &self.program.functions[part.function];
            (function, part.exports_entry, part.exports_closure).hash(hasher);
        }
    }

    /// The unit's functions as they are just before `lower_frames`.
    pub fn optimize(&self, unit: &Unit) -> Vec<Function> {
        self.prepare(unit).0.into_iter().map(|member| member.function).collect()
    }

    /// One module with the bodies of the given units, and the data that they use.
    pub fn lower_frames(&self, units: &[&Unit]) -> Result<frame::Module, LimitError> {
        let mut object = Object::new(self.options.word, &self.atoms);
        for unit in units {
            let (members, facts) = self.prepare(unit);
            lower_unit(&mut object, unit, &members, &facts, self.options)?;
        }
        Ok(object.finish())
    }

    /// The one module of the program's own: atoms, exports and the entries that have no code.
    pub fn tables(&self) -> frame::Module {
        program_tables(self.program, &self.atoms, self.options.word)
    }

    fn prepare(&self, unit: &Unit) -> (Members, Vec<TypeFacts>) {
        let members = unit.parts.iter().map(|part| {
            let function = self.program.functions[part.function].clone();
            let Part { exports_entry, exports_closure, .. } = *part;
            Member { exports_entry, exports_closure, ..Member::private(function) }
        });
        match self.options.level {
            Level::O0 => (members.collect(), Vec::new()),
            Level::O2 => optimize(members.collect(), unit.origin, self.options.word),
        }
    }
}
