//! Turns registers into SSA values, on demand (after Braun and others, 2013).
//!
//! Code is translated in runs, each from a join to a terminator. To read a register that the run
//! has not written gives a placeholder. Once every edge is known, each placeholder is looked up at
//! the edges into its join, and becomes a block parameter only if they differ. So no liveness is
//! needed, and the order in which the runs are translated does not matter.

use std::rc::Rc;

use joist_ir::Constant;
use joist_ir::ssa::{Block, Function, Instruction, Representation, Terminator, Value};
use rustc_hash::FxHashMap;

use crate::BeamError;
use crate::beam::Register;

/// Bounds the time and memory that a hostile function can take. The unit is about a word written.
const MAX_WORK: usize = 1 << 26;
const PLACEHOLDER_WORK: usize = 32;

/// The registers at one point of a run. A copy shares all until it is written.
#[derive(Clone)]
pub(super) struct Registers {
    /// The block that the run began with.
    join: Block,
    /// The x, y and float registers that the run has written.
    written: [Rc<Vec<Option<Value>>>; 3],
    /// How many y registers the run has trimmed away.
    trimmed: u32,
}

impl Registers {
    pub fn at(join: Block) -> Self {
        Self { join, written: Default::default(), trimmed: 0 }
    }

    pub fn trim(&mut self, count: u16) {
        self.trimmed = self.trimmed.saturating_add(count.into());
    }

    /// Puts `new` in every register that the run has set to `old`, and gives the work that took.
    pub fn replace(&mut self, old: Value, new: Value) -> usize {
        for bank in &mut self.written {
            let holders = Rc::make_mut(bank).iter_mut().filter(|held| **held == Some(old));
            holders.for_each(|held| *held = Some(new));
        }
        self.written.iter().map(|bank| bank.len()).sum()
    }

    /// The register by the name that it had at the join, and where the run keeps it.
    fn locate(&self, register: Register) -> (Register, usize, usize) {
        match register {
            Register::X(number) => (register, 0, number as usize),
            Register::Y(number) => {
                let number = number.saturating_add(self.trimmed);
                (Register::Y(number), 1, number as usize)
            }
            Register::Float(number) => (register, 2, number as usize),
        }
    }
}

struct Placeholder {
    value: Value,
    join: Block,
    register: Register,
    /// What the register holds on each edge into the join.
    incoming: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Variables {
    placeholders: Vec<Placeholder>,
    by_register: FxHashMap<(Block, Register), Value>,
    /// For each join, the blocks that lead to it and their registers.
    edges: FxHashMap<Block, Vec<(Block, Registers)>>,
    work: usize,
    most_work: usize,
}

impl Variables {
    /// `work_left` is the file's.
    pub fn new(work_left: usize) -> Self {
        Self { most_work: work_left.min(MAX_WORK), ..Self::default() }
    }

    pub fn spend(&mut self, work: usize) -> Result<(), BeamError> {
        self.work = self.work.saturating_add(work);
        if self.work > self.most_work {
            return Err(BeamError::Limit("a function is too large to translate".into()));
        }
        Ok(())
    }

    pub fn work(&self) -> usize {
        self.work
    }

    pub fn read(
        &mut self,
        registers: &Registers,
        register: Register,
        function: &mut Function,
    ) -> Value {
        let (register, bank, index) = registers.locate(register);
        if let Some(&Some(value)) = registers.written[bank].get(index) {
            return value;
        }
        let join = registers.join;
        *self.by_register.entry((join, register)).or_insert_with(|| {
            let value = function.add_variable(match register {
                Register::Float(_) => Representation::Float,
                _ => Representation::Term,
            });
            self.placeholders.push(Placeholder { value, join, register, incoming: Vec::new() });
            value
        })
    }

    pub fn write(
        &mut self,
        registers: &mut Registers,
        register: Register,
        value: Value,
    ) -> Result<(), BeamError> {
        let (_, bank, index) = registers.locate(register);
        let bank = &mut registers.written[bank];
        if Rc::strong_count(bank) > 1 || index >= bank.len() {
            self.spend(bank.len().max(index))?;
        }
        let bank = Rc::make_mut(bank);
        if index >= bank.len() {
            bank.resize(index + 1, None);
        }
        bank[index] = Some(value);
        Ok(())
    }

    /// All edges from one block to one join must have the same registers.
    pub fn add_edge(&mut self, from: Block, registers: &Registers, join: Block) {
        let edges = self.edges.entry(join).or_default();
        if edges.last().is_none_or(|last| last.0 != from) {
            edges.push((from, registers.clone()));
        }
    }

    /// Replaces each placeholder by a value or a parameter, and numbers the values densely.
    pub fn finish(&mut self, function: &mut Function) -> Result<(), BeamError> {
        let edges = std::mem::take(&mut self.edges);
        self.look_up_placeholders(&edges, function)?;
        let mut aliases = Aliases(function.values.keys().collect());
        self.remove_trivial(&mut aliases)?;

        let mut arguments: FxHashMap<(Block, Block), Vec<Value>> = FxHashMap::default();
        for Placeholder { value, join, incoming, .. } in &self.placeholders {
            function.blocks[*join].parameters.push(*value);
            for ((from, _), argument) in edges[join].iter().zip(incoming) {
                arguments.entry((*from, *join)).or_default().push(*argument);
            }
        }
        for (block, data) in &mut function.blocks {
            for edge in data.terminator.edges_mut() {
                if let Some(arguments) = arguments.get(&(block, edge.target)) {
                    self.spend(arguments.len())?;
                    edge.arguments.clone_from(arguments);
                }
            }
        }
        renumber(function, aliases);
        Ok(())
    }

    fn look_up_placeholders(
        &mut self,
        edges: &FxHashMap<Block, Vec<(Block, Registers)>>,
        function: &mut Function,
    ) -> Result<(), BeamError> {
        let mut next = 0;
        while let Some(&Placeholder { join, register, .. }) = self.placeholders.get(next) {
            let incoming = match (edges.get(&join), register) {
                (Some(edges), _) => {
                    self.spend(PLACEHOLDER_WORK + edges.len())?;
                    edges.iter().map(|edge| self.read(&edge.1, register, function)).collect()
                }
                (None, Register::Float(_)) => {
                    return Err(BeamError::Damaged("it reads an empty float register".into()));
                }
                // Valid code reads an empty register only on a path that is never taken, such as
                // the one after a call that the compiler knows not to return.
                (None, _) => vec![function.add_constant(Constant::Nil)],
            };
            self.placeholders[next].incoming = incoming;
            next += 1;
        }
        Ok(())
    }

    /// Leaves only the placeholders that merge different values.
    fn remove_trivial(&mut self, aliases: &mut Aliases) -> Result<(), BeamError> {
        // A join is made after one of its predecessors, so in this order few passes are needed.
        self.placeholders.sort_by_key(|placeholder| placeholder.join);
        loop {
            let before = self.placeholders.len();
            let mut work = 0;
            self.placeholders.retain(|Placeholder { value, incoming, .. }| {
                work += incoming.len();
                let sources = incoming.iter().map(|&source| aliases.resolve(source));
                let mut others = sources.filter(|source| source != value);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                only.inspect(|&source| aliases.0[value.as_u32() as usize] = source).is_none()
            });
            self.spend(work)?;
            if self.placeholders.len() == before {
                return Ok(());
            }
        }
    }
}

/// For each value, itself or one that it stands for.
struct Aliases(Vec<Value>);

impl Aliases {
    fn resolve(&mut self, mut value: Value) -> Value {
        loop {
            let parent = self.0[value.as_u32() as usize];
            if parent == value {
                return value;
            }
            self.0[value.as_u32() as usize] = self.0[parent.as_u32() as usize];
            value = parent;
        }
    }
}

/// Numbers values in the order of their first mention, which drops those that have none.
fn renumber(function: &mut Function, mut aliases: Aliases) {
    let old_values = std::mem::take(&mut function.values);
    let mut numbers: Vec<Option<Value>> = vec![None; old_values.len()];
    let mut rename = |values: &mut [Value]| {
        for value in values {
            let old = aliases.resolve(*value);
            let number = &mut numbers[old.as_u32() as usize];
            *value = *number.get_or_insert_with(|| function.values.push(old_values[old].clone()));
        }
    };
    for block in function.blocks.values_mut() {
        rename(&mut block.parameters);
        for Instruction { result, operands, .. } in &mut block.instructions {
            rename(operands);
            rename(std::slice::from_mut(result));
        }
        rename(block.terminator.operands_mut());
        if let Terminator::Attempt { instruction, .. } = &mut block.terminator {
            rename(std::slice::from_mut(&mut instruction.result));
        }
        for edge in block.terminator.edges_mut() {
            rename(&mut edge.arguments);
        }
    }
}
