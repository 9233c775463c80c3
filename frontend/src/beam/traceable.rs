//! Finds the functions that may be in progress when their own module starts a trace.
//!
//! A tracer takes a process over at its next call, and cannot see the calls that were inlined into
//! a function that is already running. So these functions keep every call as a call.

use joist_ir::FunctionName;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Beam, Opcode, Operand, force};
use crate::BeamError;

/// Whether the function is one of those that set up a trace or a profile, or follow one.
pub(crate) fn starts_tracing(name: &FunctionName) -> bool {
    match name.parts() {
        ("erlang", name, _) => name.starts_with("trace"),
        (module, ..) => {
            matches!(module, "trace" | "dbg" | "recon_trace" | "cprof" | "eprof" | "tprof")
        }
    }
}

impl Beam {
    /// Whether the module starts traces, and the function starts one or waits in a `receive`,
    /// itself or through its local calls.
    pub(crate) fn is_traceable(&self, name: &FunctionName) -> Result<bool, BeamError> {
        let entries = force(&self.traceable, || self.find_traceable())?;
        Ok(!entries.is_empty()
            && self.functions()?.named(name).is_some_and(|code| entries.contains(&code.entry)))
    }

    /// Their entry labels.
    fn find_traceable(&self) -> Result<FxHashSet<u32>, BeamError> {
        use Opcode::*;
        if !self.imports.iter().any(starts_tracing) {
            return Ok(FxHashSet::default());
        }
        let (mut pending, mut callers) = (Vec::new(), FxHashMap::<u32, Vec<u32>>::default());
        for code in &self.functions()?.all {
            for instruction in code.decode(self)?.iter() {
                match instruction {
                    (Wait | WaitTimeout, _) => pending.push(code.entry),
                    (CallExt | CallExtLast | CallExtOnly, &[_, Operand::Unsigned(import), ..]) => {
                        pending.extend(starts_tracing(self.import(import)?).then_some(code.entry));
                    }
                    (Call | CallLast | CallOnly, &[_, Operand::Label(callee), ..]) => {
                        callers.entry(callee).or_default().push(code.entry);
                    }
                    _ => {}
                }
            }
        }
        let mut found = FxHashSet::default();
        while let Some(entry) = pending.pop() {
            found.insert(entry);
            pending.extend(callers.remove(&entry).unwrap_or_default());
        }
        Ok(found)
    }
}
