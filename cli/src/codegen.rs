//! From a plan to object files: one for each unit, side by side and through the cache.

use std::cmp::Reverse;

use joist_backend_bytecode::emit;
use joist_ir::pipeline::{Plan, Unit};
use joist_ir::ssa::Origin;
use joist_ir::{Atom, CodegenOptions, OutputKind, frame, verify};
use rayon::iter::{IntoParallelRefIterator, ParallelBridge, ParallelIterator};
use target_lexicon::Environment;

use crate::build::Build;
use crate::cache::{Key, KeyBuilder};
use crate::error::Result;

pub(crate) struct Object {
    /// The module that its unit is named after, or none for the program's tables.
    pub module: Option<Atom>,
    pub bytes: Vec<u8>,
}

impl Build {
    /// The objects of all units, in the plan's order, and that of the tables.
    pub(crate) fn compile_program(&self, plan: &Plan) -> Result<Vec<Object>> {
        let (tables, units) = self.reporter.stage("generate code", || {
            rayon::join(
                || self.compile(plan.tables(), OutputKind::Object),
                || self.compile_units(plan),
            )
        });
        let modules = plan.units().iter().map(|unit| Some(unit.name.module.clone()));
        let all = modules.zip(units?).chain([(None, tables?)]);
        Ok(all.map(|(module, bytes)| Object { module, bytes }).collect())
    }

    fn compile_units(&self, plan: &Plan) -> Result<Vec<Vec<u8>>> {
        let units = plan.units();
        let look_up = |unit| {
            let key = self.build_for(unit).object_key(plan, unit);
            (key, key.and_then(|key| self.cache.get(key)))
        };
        let (keys, mut objects): (Vec<_>, Vec<_>) = units.par_iter().map(look_up).unzip();

        let mut missing: Vec<_> = (0..units.len()).filter(|&at| objects[at].is_none()).collect();
        // A large unit that started last would leave the other threads idle.
        missing.sort_by_key(|&at| Reverse(units[at].weight));
        self.reporter.detail(format!("{} of {} units to compile", missing.len(), units.len()));
        let weight = missing.iter().map(|&at| units[at].weight).sum();
        let progress = self.reporter.progress(missing.len(), weight);
        let compile = |at: usize| {
            progress.set_message(units[at].name.to_string());
            let build = self.build_for(&units[at]);
            let generate = || {
                let module = match &units[at] {
                    unit if unit.is_interpreted => plan.store_bytecode(unit, emit)?,
                    unit => build.lower(plan, &[unit])?,
                };
                build.compile(module, OutputKind::Object)
            };
            let object = match keys[at] {
                Some(key) => self.cache.get_or_insert_with(key, generate)?,
                None => generate()?,
            };
            progress.inc(units[at].weight as u64);
            Ok((at, object))
        };
        let compiled: Result<Vec<_>> = missing.into_iter().par_bridge().map(compile).collect();
        progress.finish_and_clear();
        for (at, object) in compiled? {
            objects[at] = Some(object);
        }
        Ok(objects.into_iter().flatten().collect())
    }

    fn build_for(&self, unit: &Unit) -> &Self {
        self.library_build.as_deref().filter(|_| unit.origin == Origin::Library).unwrap_or(self)
    }

    /// Code is the same with glibc and with musl, so their builds share it in the cache.
    fn backend_options(&self) -> CodegenOptions {
        let mut options = self.codegen.clone();
        if options.target.environment == Environment::Musl {
            options.target.environment = Environment::Gnu;
        }
        options
    }

    /// None if the unit's object must not be cached.
    fn object_key(&self, plan: &Plan, unit: &Unit) -> Option<Key> {
        let mut key = KeyBuilder::default()
            .with((env!("JOIST_COMPILER_BUILD"), self.options.backend, &self.backend_version))
            .with((self.backend_options(), self.pipeline, self.options.verify));
        plan.fingerprint(unit, &mut key);
        self.tamper.is_none().then(|| key.key())
    }

    pub(crate) fn lower(&self, plan: &Plan, units: &[&Unit]) -> Result<frame::Module> {
        if self.options.verify {
            let mut functions = units.iter().flat_map(|unit| plan.optimize(unit));
            functions.try_for_each(|function| verify::function(&function))?;
        }
        Ok(plan.lower_frames(units)?)
    }

    pub fn compile(&self, mut module: frame::Module, output: OutputKind) -> Result<Vec<u8>> {
        if self.options.verify {
            verify::module(&module)?;
        }
        self.tamper.inspect(|tamper| tamper(&mut module));
        Ok(self.backend.compile(&module, &self.backend_options(), output)?)
    }
}
