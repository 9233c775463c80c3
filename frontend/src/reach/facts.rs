//! Scans a function or a constant for the functions that it can cause to run.

use joist_abi::symbol::INTERNAL_MODULE;
use joist_ir::analysis::failing_blocks;
use joist_ir::ssa::{
    Callee, FailureMode, Function, Operation, Service, Site, Terminator, Value, ValueData,
};
use joist_ir::{Atom, Constant, FunctionName, NativeInfo};
use rustc_hash::{FxHashMap, FxHashSet};

use super::policy;

const MAX_ARITY: usize = u8::MAX as usize;

/// A function's name, as far as it is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub module: Option<Atom>,
    pub name: Option<Atom>,
    pub arity: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Call,
    Lambda,
    ExternalFun,
    /// A native in a form that needs no entry.
    Native,
}

pub(super) struct Reference {
    pub name: FunctionName,
    pub how: Use,
    pub site: Option<Site>,
    /// Whether an error is all that can follow it.
    pub is_failing: bool,
    /// Whether the function would catch an exception from it.
    pub is_caught: bool,
}

/// A call of `joist:if_reached/4`. The fun is made from the lambda.
pub(super) struct Condition {
    pub wanted: Pattern,
    pub lambda: FunctionName,
    pub fun: Value,
}

#[derive(Default)]
pub(super) struct Facts {
    pub references: Vec<Reference>,
    /// The atoms that can flow somewhere: those used other than in a comparison.
    pub live: Vec<Atom>,
    /// Calls through a variable, and terms that look like a function's name.
    pub patterns: Vec<Pattern>,
    pub conditions: Vec<Condition>,
    /// Whether it calls a function of a module that is a variable.
    pub calls_unknown_module: bool,
    /// The modules that it asks the presence of, or of a function in, by name.
    pub probed: Vec<Atom>,
}

/// An operand or an element, classified by the part that it could play in `{Module, Name,
/// Arguments}`.
#[derive(Clone, Copy)]
enum Item<'f> {
    Atom(&'f Atom),
    /// An integer that could be an arity.
    Count(u8),
    /// With its length, if that is known.
    List(Option<u8>),
    Unknown,
    Other,
}

impl<'f> Item<'f> {
    fn of(constant: &'f Constant) -> Self {
        match constant {
            Constant::Atom(atom) => Self::Atom(atom),
            Constant::Integer(count @ 0..=255) => Self::Count(*count as u8),
            Constant::Nil => Self::List(Some(0)),
            Constant::List(elements, _) => Self::List(elements.len().try_into().ok()),
            _ => Self::Other,
        }
    }

    fn atom(self) -> Option<Atom> {
        match self {
            Self::Atom(atom) => Some(atom.clone()),
            _ => None,
        }
    }

    fn arity(self) -> Option<u8> {
        match self {
            Self::Count(count) | Self::List(Some(count)) => Some(count),
            _ => None,
        }
    }
}

pub(super) fn is_condition(name: &FunctionName) -> bool {
    name.parts() == (INTERNAL_MODULE, "if_reached", 4)
}

impl Facts {
    pub fn of_constant(constant: &Constant) -> Self {
        let mut facts = Self::default();
        facts.constant(constant, true);
        facts
    }

    pub fn of_function(function: &Function) -> Self {
        let mut scanner = Scanner {
            function,
            made: FxHashMap::default(),
            escapes: vec![false; function.values.len()],
            facts: Self::default(),
        };
        scanner.run();
        let Scanner { mut facts, escapes, .. } = scanner;
        for (data, escapes) in function.values.values().zip(escapes) {
            if let ValueData::Constant(constant) = data {
                facts.constant(constant, escapes);
            }
        }
        facts
    }

    fn constant(&mut self, constant: &Constant, escapes: bool) {
        constant.walk(&mut |part| match part {
            Constant::ExternalFun(name) => self.refer(name, Use::ExternalFun, None),
            Constant::Atom(atom) if escapes => self.live.push(atom.clone()),
            Constant::Tuple(elements) | Constant::List(elements, _) if escapes => {
                for (index, element) in elements.iter().enumerate() {
                    if let Constant::Atom(_) = element {
                        let item =
                            |offset| elements.get(index + offset).map_or(Item::Other, Item::of);
                        self.window([item(0), item(1), item(2)]);
                    }
                }
            }
            _ => {}
        });
    }

    fn refer(&mut self, name: &FunctionName, how: Use, site: Option<Site>) {
        let (is_failing, is_caught) = (false, false);
        self.references.push(Reference { name: name.clone(), how, site, is_failing, is_caught });
    }

    /// Notes three adjacent items of a tuple, a list or a call, if they could be a module, a name
    /// and arguments.
    fn window(&mut self, [module, name, arguments]: [Item; 3]) {
        if let (Item::Atom(_), Item::Atom(_), _)
        | (Item::Unknown, Item::Atom(_), Item::List(Some(_))) = (module, name, arguments)
        {
            self.applied(module, name, arguments.arity());
        }
    }

    fn called(&mut self, module: Item, name: Item, arity: Option<u8>) {
        self.calls_unknown_module |= matches!(module, Item::Unknown);
        self.applied(module, name, arity);
    }

    fn applied(&mut self, module: Item, name: Item, arity: Option<u8>) {
        if let (Item::Atom(_) | Item::Unknown, Item::Atom(_) | Item::Unknown) = (module, name) {
            self.patterns.push(Pattern { module: module.atom(), name: name.atom(), arity });
        }
    }
}

struct Scanner<'f> {
    function: &'f Function,
    /// The values that are new lists, tuples and funs, with how they were made.
    made: FxHashMap<Value, (&'f Operation, &'f [Value])>,
    escapes: Vec<bool>,
    facts: Facts,
}

impl<'f> Scanner<'f> {
    fn run(&mut self) {
        let blocks = self.function.blocks.values();
        for instruction in blocks.flat_map(|block| &block.instructions) {
            if let Operation::MakeCons | Operation::MakeTuple | Operation::MakeFun(_) =
                instruction.operation
            {
                self.made
                    .insert(instruction.result, (&instruction.operation, &instruction.operands));
            }
        }
        let failing = failing_blocks(self.function);
        for (id, block) in &self.function.blocks {
            let first = self.facts.references.len();
            for instruction in &block.instructions {
                self.operation(&instruction.operation, &instruction.operands, instruction.site);
            }
            match &block.terminator {
                Terminator::Attempt { instruction, mode, .. } => {
                    let first = self.facts.references.len();
                    self.operation(&instruction.operation, &instruction.operands, instruction.site);
                    let attempted = self.facts.references[first..].iter_mut();
                    attempted.for_each(|it| it.is_caught = *mode == FailureMode::Catch);
                }
                Terminator::TailCall { callee, operands, site } => {
                    self.call(callee, operands, Some(*site));
                }
                Terminator::Return(_) | Terminator::Raise { .. } => {
                    self.escape(block.terminator.operands());
                }
                Terminator::Switch { cases, .. } => {
                    let compound = cases.iter().filter(|case| case.0.as_atom().is_none());
                    compound.for_each(|case| self.facts.constant(&case.0, false));
                }
                _ => {}
            }
            block.terminator.edges().for_each(|edge| self.escape(&edge.arguments));
            self.facts.references[first..].iter_mut().for_each(|it| it.is_failing = failing[id]);
        }
        let Facts { references, conditions, .. } = &mut self.facts;
        if !conditions.is_empty() {
            let deferred: FxHashSet<_> = conditions.iter().map(|it| &it.lambda).collect();
            references.retain(|it| it.how != Use::Lambda || !deferred.contains(&it.name));
        }
    }

    fn escape(&mut self, values: &[Value]) {
        for value in values {
            self.escapes[value.as_u32() as usize] = true;
        }
    }

    fn operation(&mut self, operation: &Operation, operands: &[Value], site: Option<Site>) {
        match operation {
            Operation::Call(callee) => return self.call(callee, operands, site),
            Operation::Assume(_) => return,
            Operation::Service(Service::MapGet) => return self.escape(&operands[..1]),
            Operation::Native(name) | Operation::NativeAttempt(name) => {
                self.facts.refer(name, Use::Native, site);
                if NativeInfo::of(name).is_some_and(|native| native.only_compares) {
                    let is_compound = |value: &&Value| !matches!(self.item(**value), Item::Atom(_));
                    let compound: Vec<_> = operands.iter().filter(is_compound).copied().collect();
                    return self.escape(&compound);
                }
                self.arguments(name, operands);
            }
            Operation::MakeFun(name) => self.facts.refer(name, Use::Lambda, site),
            Operation::MakeTuple => self.sequence(operands),
            Operation::MakeCons => {
                let (second, rest) = self.split(Some(operands[1]));
                self.facts.window([self.item(operands[0]), second, self.split(rest).0]);
            }
            _ => {}
        }
        self.escape(operands);
    }

    fn call(&mut self, callee: &Callee, operands: &[Value], site: Option<Site>) {
        match (callee, operands) {
            (Callee::Function(name) | Callee::Export(name), _) => {
                if is_condition(name) && self.condition(operands).is_some() {
                    return;
                }
                self.facts.refer(name, Use::Call, site);
                self.arguments(name, operands);
            }
            (Callee::Dynamic, [arguments @ .., module, name]) => {
                let arity = Some(arguments.len() as u8);
                self.facts.called(self.item(*module), self.item(*name), arity);
                self.sequence(arguments);
            }
            _ => self.sequence(operands),
        }
        self.escape(operands);
    }

    /// Records a call of `joist:if_reached/4`. If its arguments are not literal, it stays an
    /// ordinary call, of a function that does not exist.
    fn condition(&mut self, operands: &[Value]) -> Option<()> {
        let &[module, name, arity, fun] = operands else { return None };
        let (Operation::MakeFun(lambda), _) = self.made.get(&fun)? else { return None };
        let (module, name) = (self.item(module).atom()?, self.item(name).atom()?);
        let name = Some(name).filter(|name| name.as_str() != "_");
        let arity = self.item(arity).arity().filter(|_| name.is_some());
        let wanted = Pattern { module: Some(module), name, arity };
        self.facts.conditions.push(Condition { wanted, lambda: lambda.clone(), fun });
        Some(())
    }

    fn arguments(&mut self, callee: &FunctionName, operands: &[Value]) {
        self.sequence(operands);
        if policy::is_probe(callee) {
            self.facts.probed.extend(operands.first().and_then(|&it| self.item(it).atom()));
        }
        let applied = policy::applied_module_position(callee).map(|start| &operands[start..]);
        if let Some(&[module, name, arguments, ..]) = applied {
            self.facts.called(self.item(module), self.item(name), self.item(arguments).arity());
        }
    }

    fn sequence(&mut self, values: &[Value]) {
        for index in 1..values.len() {
            if let Some(Constant::Atom(name)) = self.function.constant(values[index]) {
                let arguments = values.get(index + 1).map_or(Item::Other, |&next| self.item(next));
                self.facts.window([self.item(values[index - 1]), Item::Atom(name), arguments]);
            }
        }
    }

    fn item(&self, value: Value) -> Item<'f> {
        match (self.function.constant(value), self.made.get(&value)) {
            (Some(constant), _) => Item::of(constant),
            (_, Some((Operation::MakeCons, _))) => Item::List(self.length(value)),
            (_, Some(_)) => Item::Other,
            _ => Item::Unknown,
        }
    }

    fn length(&self, mut list: Value) -> Option<u8> {
        for cells in 0..=MAX_ARITY {
            match self.made.get(&list) {
                Some((Operation::MakeCons, operands)) => list = operands[1],
                _ => match Item::of(self.function.constant(list)?) {
                    Item::List(rest) => return rest?.checked_add(cells as u8),
                    _ => return None,
                },
            }
        }
        None
    }

    /// The head of a list that is known to have one, and its tail if that is a value.
    fn split(&self, list: Option<Value>) -> (Item<'f>, Option<Value>) {
        let Some(list) = list else { return (Item::Other, None) };
        match (self.function.constant(list), self.made.get(&list)) {
            (Some(Constant::List(elements, _)), _) => (Item::of(&elements[0]), None),
            (_, Some((Operation::MakeCons, cell))) => (self.item(cell[0]), Some(cell[1])),
            _ => (Item::Other, None),
        }
    }
}
