//! Native records, as calls of the runtime's `joist:record_*` natives.
//!
//! A record of the module's own is laid out here. One of another module is looked up when the code
//! runs, so that the code does not depend on the program.

use joist_abi::symbol::INTERNAL_MODULE;
use joist_ir::ssa::{Operation, Value};
use joist_ir::{Constant, FunctionName};

use super::builder::{Builder, Result};
use crate::beam::Operand::{Label, List, Nil};
use crate::beam::{Opcode, Operand, RecordDefinition};

impl Builder<'_> {
    pub(super) fn record(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        match (opcode, operands) {
            (Opcode::IsNativeRecord, &[Label(fail), record, module, name]) => {
                let inputs = self.terms(&[record, module, name])?;
                let passed = self.record_native("record_is", inputs, fail)?;
                self.require_true(passed, fail)
            }
            (Opcode::IsRecordAccessible, &[Label(fail), record, scope]) => {
                // Besides exported records, `auto_local` admits those of the module itself.
                let insider = match self.word(scope)? {
                    "external" => Constant::Nil,
                    _ => Constant::Atom(self.beam.name().clone()),
                };
                let inputs = vec![self.term(record)?, self.function.add_constant(insider)];
                let passed = self.record_native("record_is_accessible", inputs, fail)?;
                self.require_true(passed, fail)
            }
            (Opcode::GetRecordElements, &[Label(fail), record, List(list)]) => {
                let record = self.term(record)?;
                let mut found = Vec::new();
                for &[field, target] in self.groups(list)? {
                    let inputs = vec![record, self.term(field)?];
                    found.push((target, self.record_native("record_get", inputs, fail)?));
                }
                found.into_iter().try_for_each(|(target, value)| self.set(target, value))
            }
            (Opcode::GetRecordField, &[Label(fail), record, identity, field, target]) => {
                let mut inputs = self.terms(&[record, field])?;
                if self.word(identity)? != "_" {
                    inputs.extend(self.record_identity(identity)?);
                    let is_external = self.word(identity)?.is_empty();
                    inputs.push(self.function.add_constant(Constant::boolean(is_external)));
                }
                let value = self.record_native("record_get", inputs, fail)?;
                self.set(target, value)
            }
            (Opcode::PutRecord, &[Label(fail), identity, source, target, _, List(list)]) => {
                let pairs = self.groups(list)?;
                let record = self.put_record(identity, source, pairs, fail)?;
                self.set(target, record)
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    fn record_native(&mut self, name: &str, inputs: Vec<Value>, fail: u32) -> Result<Value> {
        let name = FunctionName::new(INTERNAL_MODULE, name, inputs.len() as u8);
        self.guard_function(&name, inputs, fail)
    }

    /// The module and the name, from `{Module, Name}` or from the name of a local record.
    fn record_identity(&mut self, identity: Operand) -> Result<[Value; 2]> {
        let parts = match self.constant(identity)? {
            Constant::Tuple(pair) if pair.len() == 2 => [pair[0].clone(), pair[1].clone()],
            name => [Constant::Atom(self.beam.name().clone()), name],
        };
        Ok(parts.map(|part| self.function.add_constant(part)))
    }

    fn put_record(
        &mut self,
        identity: Operand,
        source: Operand,
        pairs: &[[Operand; 2]],
        fail: u32,
    ) -> Result<Value> {
        let fields = pairs.iter().map(|pair| self.constant(pair[0])).collect::<Result<Vec<_>>>()?;
        let values = pairs.iter().map(|pair| self.term(pair[1])).collect::<Result<Vec<_>>>()?;
        let local_name = self.word(identity)?;
        self.variables.spend(self.beam.records()?.len())?;
        let local = self.beam.records()?.iter().find(|record| record.name.as_str() == local_name);
        let (native, mut inputs) = match (source, local) {
            (Nil, Some(definition)) => return self.make_local(definition, &fields, &values),
            (Nil, None) => ("record_create", self.record_identity(identity)?.to_vec()),
            _ => ("record_update", vec![self.term(source)?]),
        };
        inputs.push(self.function.add_constant(Constant::tuple(fields)));
        inputs.push(self.emit(Operation::MakeTuple, values));
        self.record_native(native, inputs, fail)
    }

    /// The compiler has checked the fields of a local record against its definition.
    fn make_local(
        &mut self,
        definition: &RecordDefinition,
        fields: &[Constant],
        values: &[Value],
    ) -> Result<Value> {
        self.variables.spend(definition.fields.len() * (fields.len() + 1))?;
        self.beam.spend(definition.work_of_use)?;
        let mut words = vec![self.function.add_constant(definition.shape())];
        for (name, default) in &definition.fields {
            words.push(match (fields.iter().position(|it| it.as_atom() == Some(name)), default) {
                (Some(index), _) => values[index],
                (None, Some(default)) => self.function.add_constant(default.clone()),
                (None, None) => return Err(self.malformed(Opcode::PutRecord)),
            });
        }
        let words = self.emit(Operation::MakeTuple, words);
        self.record_native("record_make", vec![words], 0)
    }
}
