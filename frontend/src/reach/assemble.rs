//! Makes a program of what the search has found.

use joist_abi::symbol::{INTERNAL_MODULE, WAIT};
use joist_ir::ssa::{
    self, Callee, External, ExternalKind, Function, Operation, Origin, Program, Terminator, Value,
    ValueData,
};
use joist_ir::{Atom, Constant, FunctionName};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Facts, is_condition};
use super::library::Module;
use super::{Reached, Search};
use crate::beam::traceable::starts_tracing;
use crate::{Error, Provenance};

impl Search<'_> {
    pub(super) fn assemble(mut self) -> Result<Reached, Error> {
        let warnings = self.warnings();
        let names = self.module_names();
        let modules = self.modules(&names)?;
        let mut program = Program::new(self.request.start.clone(), self.data(&modules)?);
        program.open = self.is_open().then(|| self.open_world(&names));
        let profile = self.request.profile.inspect(|profile| self.cool_by_profile(profile));
        let unused = profile.filter(|_| self.is_open()).map_or(Vec::new(), |it| self.unused(it));
        self.cool_traceable();
        for (mut function, facts) in std::mem::take(&mut self.functions) {
            self.resolve_conditions(&mut function, &facts);
            self.hide_private_callees(&mut function, &facts);
            self.hide_private_funs(&mut function, &facts);
            program.functions.push(function);
        }
        if !self.conditions.is_empty() {
            program.functions.push(not_reached());
            self.cold.insert(not_reached_name());
        }
        program.functions.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        program.externals = self.externals(&modules);
        (program.modules, program.cold) = (modules, self.cold);
        Ok(Reached { program, warnings, chains: self.chains, unused })
    }

    /// Leaves as bytecode, into which nothing is inlined, the functions that may be in progress
    /// when the program starts a trace. If an input starts one, they are all the inputs' that wait.
    fn cool_traceable(&mut self) {
        let calls = |facts: &Facts, is_it: fn(&FunctionName) -> bool| {
            facts.references.iter().any(|reference| is_it(&reference.name))
        };
        let input_traces = (self.functions.iter()).any(|(function, facts)| {
            self.is_input(&function.name.module) && calls(facts, starts_tracing)
        });
        let is_traceable = |(Function { name, .. }, facts): &&(Function, Facts)| {
            let module = self.library.get(&name.module).filter(|_| self.is_open());
            module.is_some_and(|module| module.beam.is_traceable(name).is_ok_and(|is| is))
                || (input_traces && self.is_input(&name.module) && calls(facts, is_wait))
        };
        let names = self.functions.iter().filter(is_traceable).map(|it| it.0.name.clone());
        let names: Vec<_> = names.chain(self.tracing_through_helpers()).collect();
        self.cold.extend(names);
    }

    /// As [`Beam::is_traceable`](crate::beam::Beam::is_traceable), for the inputs' modules that
    /// leave it to a function of another module to start a trace.
    fn tracing_through_helpers(&self) -> Vec<FunctionName> {
        let helpers = self.with_local_callers(|_, callee| starts_tracing(callee));
        let asks = |caller: &FunctionName, callee: &FunctionName| {
            helpers.contains(callee)
                && caller.module != callee.module
                && self.is_input(&caller.module)
        };
        let direct = self.with_local_callers(asks);
        let modules: FxHashSet<_> = direct.iter().map(|name| &name.module).collect();
        let found = self.with_local_callers(|caller, callee| {
            asks(caller, callee) || is_wait(callee) && modules.contains(&caller.module)
        });
        found.into_iter().filter(|_| self.is_open()).cloned().collect()
    }

    /// The functions that make such a call, themselves or through others of their module.
    fn with_local_callers(
        &self,
        is_it: impl Fn(&FunctionName, &FunctionName) -> bool,
    ) -> FxHashSet<&FunctionName> {
        let calls = self.functions.iter().flat_map(|(function, facts)| {
            facts.references.iter().map(|reference| (&function.name, &reference.name))
        });
        let mut pending: Vec<_> =
            calls.clone().filter(|it| is_it(it.0, it.1)).map(|it| it.0).collect();
        let modules: FxHashSet<_> = pending.iter().map(|name| &name.module).collect();
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        for (caller, callee) in calls.filter(|it| modules.contains(&it.0.module)) {
            if caller.module == callee.module {
                callers.entry(callee).or_default().push(caller);
            }
        }
        let mut found = FxHashSet::default();
        while let Some(name) = pending.pop() {
            found.insert(name);
            pending.extend(callers.remove(name).unwrap_or_default());
        }
        found
    }

    fn modules(&self, names: &[Atom]) -> Result<Vec<ssa::Module>, Error> {
        let modules = names.iter().filter_map(|name| self.library.get(name));
        // Attributes and compiler options are large, so a module has them only if they may be read.
        // An open program reads them from the file that it carries.
        let reads_any_info = self.functions.iter().any(|(function, facts)| {
            let mut callees = facts.references.iter().map(|reference| reference.name.parts());
            function.name.name.as_str() != "module_info"
                && callees.any(|callee| matches!(callee, ("erlang", "get_module_info", _)))
        });
        let describe = |module: &Module| {
            let name = module.beam.name().clone();
            let reader = |arity| FunctionName::new(name.clone(), "module_info", arity);
            let is_read = reads_any_info || (0..=1).any(|it| self.entries.contains(&reader(it)));
            let info =
                if is_read && !self.is_open() { module.beam.info() } else { Ok(Constant::Nil) };
            let origin = match module.location.provenance {
                Provenance::Input => Origin::Input,
                _ => Origin::Library,
            };
            Ok(ssa::Module {
                info: info.map_err(|problem| module.blame(problem))?,
                is_loaded: !self.is_open() || self.on_load.iter().all(|it| it.module != name),
                ..ssa::Module::new(name, origin, module.listed_exports())
            })
        };
        modules.map(describe).collect()
    }

    fn data(&self, modules: &[ssa::Module]) -> Result<Constant, Error> {
        let atom = |atom: &Atom| Constant::Atom(atom.clone());
        let mut records = Vec::new();
        for module in modules.iter().filter_map(|module| self.library.get(&module.name)) {
            records.extend(module.beam.record_definitions().map_err(|it| module.blame(it))?);
        }
        // An open program runs each as it loads the module, and names those to load at once.
        let on_load = self.on_load.iter().filter_map(|function| match self.is_open() {
            true => self.request.loaded.contains(&function.module).then(|| atom(&function.module)),
            false => Some(Constant::tuple([
                atom(&function.module),
                Constant::ExternalFun(function.clone()),
            ])),
        });
        let own = [
            ("on_load", Constant::proper_list(on_load)),
            ("records", Constant::proper_list(records)),
        ];
        let given = self.request.data.iter().map(|(key, value)| (atom(key), value.clone()));
        Ok(Constant::map(given.chain(own.map(|(key, value)| (Constant::atom(key), value)))))
    }

    fn externals(&mut self, modules: &[ssa::Module]) -> Vec<External> {
        let mut externals = std::mem::take(&mut self.externals);
        externals.extend(self.absent.drain().filter(|(name, _)| !self.entries.contains(name)));
        for reference in modules.iter().flat_map(|it| Facts::of_constant(&it.info).references) {
            if !self.entries.contains(&reference.name) {
                externals.entry(reference.name).or_insert(ExternalKind::Pruned);
            }
        }
        let mut externals: Vec<_> =
            externals.into_iter().map(|(name, kind)| External { name, kind }).collect();
        externals.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        externals
    }

    /// Turns each `joist:if_reached/4` into a call of its fun, or of a function that gives `false`.
    fn resolve_conditions(&self, function: &mut Function, facts: &Facts) {
        for condition in &facts.conditions {
            let is_met = self.has_reached(&condition.wanted);
            for_each_call(function, |callee, operands| {
                let is_this = operands.last() == Some(&condition.fun);
                if is_this && matches!(callee, Callee::Function(name) if is_condition(name)) {
                    (*callee, *operands) = match is_met {
                        true => (Callee::Fun, vec![condition.fun]),
                        false => (Callee::Function(not_reached_name()), Vec::new()),
                    };
                }
            });
            if !self.entries.contains(&condition.lambda) {
                function.values[condition.fun] = ValueData::Constant(Constant::Nil);
                for block in function.blocks.values_mut() {
                    block.instructions.retain(|instruction| instruction.result != condition.fun);
                }
            }
        }
    }
}

pub(super) fn for_each_call(
    function: &mut Function,
    mut visit: impl FnMut(&mut Callee, &mut Vec<Value>),
) {
    for block in function.blocks.values_mut() {
        let attempted = match &mut block.terminator {
            Terminator::Attempt { instruction, .. } => Some(instruction),
            Terminator::TailCall { callee, operands, .. } => {
                visit(callee, operands);
                None
            }
            _ => None,
        };
        for instruction in block.instructions.iter_mut().chain(attempted) {
            if let Operation::Call(callee) = &mut instruction.operation {
                visit(callee, &mut instruction.operands);
            }
        }
    }
}

fn not_reached_name() -> FunctionName {
    FunctionName::new(INTERNAL_MODULE, "not_reached", 0)
}

fn not_reached() -> Function {
    let mut function = Function::new(not_reached_name());
    let result = function.add_constant(Constant::boolean(false));
    function.blocks[Function::ENTRY].terminator = Terminator::Return(result);
    function
}

fn is_wait(callee: &FunctionName) -> bool {
    callee.parts() == (INTERNAL_MODULE, WAIT, 1)
}
