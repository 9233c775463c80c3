//! Guesses which exports the dynamic calls of a program can reach.
//!
//! An atom is live if reached code uses it other than in a comparison. Then:
//!
//! - neighbouring atoms `m, f` in a term or a call keep that export, of the arity that follows if
//!   there is one that fits;
//! - `Var:f/N` keeps `m:f/N` for each live `m` in scope;
//! - `m:Var/N` keeps the exports of `m` that the caller's module, `m` itself or an input names;
//! - `Var:Var/N` in a library takes the names from the live atoms of its own module;
//! - a live extension keeps the exports that it, or an input, names; one of OTP's that an input
//!   names, such as a callback module of xmerl, keeps all.
//!
//! Scope is erts, kernel, stdlib, the applications that the program declares or calls, and all of
//! the user's modules. The better a module's [`Role`] is known, the narrower the rules. Inputs get
//! the benefit of every doubt: there, any atom may name a module or a function.

use joist_ir::ssa::{Function, Terminator, ValueData};
use joist_ir::{Atom, FunctionName};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Facts, Pattern};
use super::library::{Library, Module, Role};
use super::{Reason, policy};
use crate::{Error, Provenance};

/// Who made a call or holds a term. The program's data has no function.
#[derive(Clone)]
pub(super) struct Source {
    pub function: Option<FunctionName>,
    pub role: Role,
}

struct Call {
    arity: Option<u8>,
    source: Source,
}

pub(super) struct Guess {
    pub function: FunctionName,
    pub reason: Reason,
    pub from: Option<FunctionName>,
}

#[derive(Default)]
pub(super) struct Guesser {
    scope: FxHashSet<Atom>,
    live: FxHashSet<Atom>,
    live_by_module: FxHashMap<Atom, FxHashSet<Atom>>,
    /// The library modules that start servers.
    starters: FxHashSet<Atom>,
    /// Elixir's protocols that are used.
    protocols: Vec<Atom>,
    input_atoms: FxHashSet<Atom>,
    /// The atoms that have not been looked up as modules yet, and those that are modules.
    unexamined: Vec<Atom>,
    examined: FxHashSet<Atom>,
    named_modules: Vec<(Atom, Provenance)>,
    seen: FxHashSet<(Pattern, Role, Option<Atom>)>,
    pairs: Vec<(Atom, Atom, Call)>,
    by_name: FxHashMap<Atom, Vec<Call>>,
    by_module: FxHashMap<Atom, Vec<Call>>,
    /// The calls in which both names are variables.
    open_in_inputs: Vec<Call>,
    open_in_libraries: Vec<Call>,
}

impl Source {
    fn is_input(&self) -> bool {
        self.role == Role::Input
    }

    fn module(&self) -> Option<&Atom> {
        self.function.as_ref().map(|function| &function.module)
    }
}

impl Call {
    fn fits(&self, arity: u8) -> bool {
        self.arity.is_none_or(|wanted| wanted == arity)
    }
}

impl Guesser {
    pub fn new(applications: &[Atom]) -> Self {
        let mut guesser = Self::default();
        guesser.scope.extend(policy::CORE_APPLICATIONS.map(Atom::new));
        let declared =
            applications.iter().filter(|it| !policy::is_in_scope_only_if_called(it.as_str()));
        guesser.scope.extend(declared.cloned());
        guesser
    }

    pub fn widen_scope(&mut self, application: &Atom) {
        self.scope.insert(application.clone());
    }

    pub fn is_live(&self, atom: &Atom) -> bool {
        self.live.contains(atom)
    }

    fn make_live(&mut self, atom: &Atom) {
        if !self.live.contains(atom) {
            self.live.insert(atom.clone());
            self.unexamined.push(atom.clone());
        }
    }

    pub fn learn(&mut self, facts: &Facts, source: &Source) {
        facts.live.iter().for_each(|atom| self.make_live(atom));
        if let Some(function) = &source.function {
            let own = self.live_by_module.entry(function.module.clone()).or_default();
            own.extend(facts.live.iter().cloned());
            let mut callees = facts.references.iter().map(|reference| &reference.name);
            if !source.is_input() && callees.any(policy::starts_a_server) {
                self.starters.insert(function.module.clone());
            }
            if function.name.as_str() == "impl_for" {
                self.protocols.push(function.module.clone());
            }
            // A state machine's states are functions, whose names it hands to `gen_statem`.
            if function.name.as_str() == "callback_mode" {
                let module = Some(function.module.clone());
                self.add_pattern(&Pattern { module, name: None, arity: Some(3) }, source);
            }
        }
        facts.patterns.iter().for_each(|pattern| self.add_pattern(pattern, source));
        if source.is_input() {
            self.input_atoms.extend(facts.live.iter().cloned());
        }
    }

    /// Takes in what an input only compares, which the facts leave out.
    pub fn learn_input_names(&mut self, function: &Function) {
        let operands = function.values.values().filter_map(|value| match value {
            ValueData::Constant(constant) => Some(constant),
            ValueData::Variable(_) => None,
        });
        let cases = function.blocks.values().flat_map(|block| match &block.terminator {
            Terminator::Switch { cases, .. } => &cases[..],
            _ => &[],
        });
        for constant in operands.chain(cases.map(|case| &case.0)) {
            constant.walk(&mut |part| {
                let new = part.as_atom().filter(|&atom| self.input_atoms.insert(atom.clone()));
                self.unexamined.extend(new.cloned());
            });
        }
    }

    pub fn add_pattern(&mut self, pattern: &Pattern, source: &Source) {
        // Where the name is a variable, what it can be depends on the caller's module.
        let caller = source.module().filter(|_| pattern.name.is_none());
        if !self.seen.insert((pattern.clone(), source.role, caller.cloned())) {
            return;
        }
        let call = Call { arity: pattern.arity, source: source.clone() };
        match (pattern.module.clone(), pattern.name.clone(), source.role) {
            (None, None, Role::Input) => self.open_in_inputs.push(call),
            // With unknown arguments too, the core applies what it was given whole, as a pair.
            (None, None, Role::Core) if pattern.arity.is_none() => {}
            (None, None, _) => self.open_in_libraries.push(call),
            (None, Some(name), _) => self.by_name.entry(name).or_default().push(call),
            (Some(module), None, _) => {
                self.unexamined.push(module.clone());
                self.by_module.entry(module).or_default().push(call);
            }
            (Some(module), Some(name), _) => {
                self.unexamined.push(module.clone());
                self.pairs.push((module, name, call));
            }
        }
    }

    /// The exports that what has been learnt keeps, of those that `is_new` admits.
    pub fn guess(
        &mut self,
        library: &mut Library,
        is_new: impl Fn(&FunctionName) -> bool,
    ) -> Result<Vec<Guess>, Error> {
        self.name_implementations(library);
        for atom in std::mem::take(&mut self.unexamined) {
            if self.examined.insert(atom.clone())
                && let Some(location) = library.locate(&atom)
            {
                self.named_modules.push((atom, location.provenance));
            }
        }
        self.name_open_calls();
        let candidates: Vec<_> = self.candidates().cloned().collect();
        library.load(&candidates)?;
        let mut guesses = self.guess_pairs(library)?;
        guesses.retain(|guess| is_new(&guess.function));
        for module in candidates.iter().filter_map(|module| library.get(module)) {
            let target = self.target(module);
            let exports = module.exported().filter_map(|export| self.guess_export(&target, export));
            guesses.extend(exports.filter(|guess| is_new(&guess.function)));
        }
        Ok(guesses)
    }

    /// A protocol that is not consolidated joins its own name and a struct's.
    fn name_implementations(&mut self, library: &Library) {
        let structs = self.live.iter().filter_map(|atom| atom.as_str().strip_prefix("Elixir."));
        let names = structs.flat_map(|name| {
            self.protocols.iter().map(move |it| Atom::new(&format!("{}.{name}", it.as_str())))
        });
        let mut names: Vec<_> = names.filter(|name| library.locate(name).is_some()).collect();
        names.sort_unstable();
        names.iter().for_each(|name| self.make_live(name));
    }

    /// Turns each library's `Var:Var/N` into `Var:f/N`, for every `f` that is live in its module.
    fn name_open_calls(&mut self) {
        let calls = std::mem::take(&mut self.open_in_libraries);
        for Call { arity, source } in &calls {
            let own_atoms = source.module().and_then(|caller| self.live_by_module.get(caller));
            let names = own_atoms.into_iter().flatten().filter(|name| {
                source.role != Role::Core
                    || policy::is_callback_that_the_core_passes_on(name.as_str())
            });
            let names: Vec<_> = names.cloned().collect();
            for name in names {
                self.add_pattern(
                    &Pattern { module: None, name: Some(name), arity: *arity },
                    source,
                );
            }
        }
        self.open_in_libraries = calls;
    }

    fn admits(&self, module: &Atom, provenance: &Provenance) -> bool {
        match provenance {
            Provenance::Otp { application } => {
                self.scope.contains(application) && !policy::is_never_guessed(module.as_str())
            }
            Provenance::Runtime => !policy::is_never_guessed(module.as_str()),
            Provenance::Dependency => !policy::is_elixir_tool(module.as_str()),
            Provenance::Input => true,
        }
    }

    /// The modules that a dynamic call may go to.
    fn candidates(&self) -> impl Iterator<Item = &Atom> {
        let candidates = self.named_modules.iter().filter(|(module, provenance)| {
            let is_named = self.live.contains(module) || self.input_atoms.contains(module);
            self.by_module.contains_key(module) || (is_named && self.admits(module, provenance))
        });
        candidates.map(|(module, _)| module)
    }

    /// The modules whose exports the program should know, so that a call to one that was left out
    /// can say so.
    pub fn known_modules(&self) -> impl Iterator<Item = &Atom> {
        let named = self.named_modules.iter().map(|(module, _)| module);
        let named = named.filter(|module| !policy::is_tool_with_common_name(module.as_str()));
        named.filter(|module| self.input_atoms.contains(module)).chain(self.candidates())
    }

    /// Settles each pair whose module is in scope. An input's `{m, f, Arguments}` that fits an
    /// export exactly reaches beyond the scope.
    fn guess_pairs(&mut self, library: &mut Library) -> Result<Vec<Guess>, Error> {
        let mut guesses = Vec::new();
        for (module, name, call) in std::mem::take(&mut self.pairs) {
            let Some(location) = library.locate(&module) else { continue };
            let is_admitted = self.admits(&module, &location.provenance);
            let is_exact = call.source.is_input() && call.arity.is_some();
            if !is_admitted && (!is_exact || policy::is_never_guessed(module.as_str())) {
                self.pairs.push((module, name, call));
                continue;
            }
            library.load([&module])?;
            let Some(module) = library.get(&module) else { continue };
            let exports = module.exported_as(&name);
            let has_fit = exports.clone().any(|export| call.arity == Some(export.arity));
            // Whoever applies an input's term may put arguments of its own in front.
            let is_kept = |export: &FunctionName| match call.arity {
                Some(arity) if has_fit && call.source.is_input() => export.arity >= arity,
                Some(arity) if has_fit => export.arity == arity,
                _ => is_admitted,
            };
            let reason = if call.source.function.is_some() { Reason::Named } else { Reason::Data };
            let from = &call.source.function;
            let kept = exports.filter(is_kept);
            guesses.extend(kept.map(|function| Guess { function, reason, from: from.clone() }));
        }
        Ok(guesses)
    }

    fn holds(&self, module: Option<&Atom>, atom: &Atom) -> bool {
        module.and_then(|it| self.live_by_module.get(it)).is_some_and(|own| own.contains(atom))
    }

    fn target(&self, module: &Module) -> Target<'_> {
        let name = module.beam.name();
        let is_admitted = self.admits(name, &module.location.provenance);
        let is_event_handler =
            module.exported_as(&Atom::new("handle_event")).any(|it| it.arity == 2);
        let mut starters = self.starters.iter().chain([name]);
        let is_started = starters.any(|starter| self.holds(Some(starter), name));
        Target {
            role: module.role(),
            is_otps: module.application().is_some(),
            calls: self.by_module.get(name).map_or(&[], Vec::as_slice),
            is_live: is_admitted && self.live.contains(name),
            is_input_atom: is_admitted && self.input_atoms.contains(name),
            is_core_callback: !policy::is_never_a_core_callback(name.as_str()),
            may_serve: module.is_users() || is_event_handler || is_started,
        }
    }

    fn guess_export(&self, target: &Target, function: FunctionName) -> Option<Guess> {
        let FunctionName { module, name, arity } = &function;
        let is_offered = || self.input_atoms.contains(name) || self.holds(Some(module), name);
        let by_name = self.by_name.get(name).into_iter().flatten().filter(|call| {
            let is_possible = match call.source.role {
                Role::Input => target.is_live || target.is_input_atom,
                Role::Extension => {
                    target.is_live && (call.arity.is_some() || target.role != Role::Core)
                }
                Role::Core => target.is_live && target.is_core_callback,
            };
            is_possible && (target.may_serve || !policy::is_server_callback(name.as_str(), *arity))
        });
        let by_module = target.calls.iter().filter(|Call { source, .. }| match source.module() {
            // A module that dispatches to itself may only have compared the name with its own.
            Some(caller) if caller == module => true,
            Some(caller) if source.role == Role::Core => {
                is_offered() || self.holds(Some(caller), name) || policy::is_class(name.as_str())
            }
            _ => self.live.contains(name) || self.input_atoms.contains(name),
        });
        let is_spelled = target.is_input_atom && self.input_atoms.contains(name);
        let open = self.open_in_inputs.iter().filter(|_| is_spelled);
        if let Some(call) = by_name.chain(by_module).chain(open).find(|call| call.fits(*arity)) {
            let from = call.source.function.clone();
            return Some(Guess { function, reason: Reason::DynamicCall, from });
        }
        let is_wanted = is_offered() || (target.is_otps && target.is_input_atom);
        let is_kept = target.role == Role::Extension
            && target.is_live
            && is_wanted
            && !policy::has_no_callbacks(module.as_str());
        is_kept.then_some(Guess { function, reason: Reason::LiveNames, from: None })
    }
}

/// What holds for all the exports of one candidate module.
struct Target<'g> {
    role: Role,
    is_otps: bool,
    /// The calls that name the module and leave the function open.
    calls: &'g [Call],
    is_live: bool,
    is_input_atom: bool,
    is_core_callback: bool,
    may_serve: bool,
}
