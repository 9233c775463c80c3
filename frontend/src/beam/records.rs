//! The definitions of a module's native records.

use joist_ir::{Atom, Constant};

use super::Beam;
use super::cursor::Cursor;
use super::operand::{Instructions, Operand};
use crate::BeamError;

pub(crate) struct RecordDefinition {
    pub module: Atom,
    pub name: Atom,
    pub is_exported: bool,
    /// In the order of declaration, each with its default.
    pub fields: Vec<(Atom, Option<Constant>)>,
    /// What each use of its defaults takes.
    pub work_of_use: usize,
}

impl RecordDefinition {
    /// What every value of the record starts with: `{Module, Name, IsExported, {Field, ...}}`.
    pub fn shape(&self) -> Constant {
        Constant::tuple([
            Constant::Atom(self.module.clone()),
            Constant::Atom(self.name.clone()),
            Constant::boolean(self.is_exported),
            Constant::tuple(self.fields.iter().map(|field| Constant::Atom(field.0.clone()))),
        ])
    }

    /// `{Shape, {Default, ...}}`, where a default is `{Value}`, or `{}` if there is none.
    pub fn to_constant(&self) -> Constant {
        let defaults = self.fields.iter().map(|field| Constant::tuple(field.1.clone()));
        Constant::tuple([self.shape(), Constant::tuple(defaults)])
    }
}

/// The chunk holds each definition in the encoding of an instruction.
pub(super) fn parse(beam: &Beam, chunk: &[u8]) -> Result<Vec<RecordDefinition>, BeamError> {
    let mut cursor = Cursor::new(chunk, "the record table");
    let (_version, _records, _fields) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
    let malformed = cursor.damaged("is malformed");
    let encoded = Instructions::decode_all(cursor)?;
    let field = |pair: &[Operand]| match *pair {
        [Operand::Atom(name), Operand::Unsigned(0)] => Ok((beam.atom(name)?.clone(), None)),
        [Operand::Atom(name), default] => {
            Ok((beam.atom(name)?.clone(), Some(beam.constant(default, &encoded)?)))
        }
        _ => Err(malformed.clone()),
    };
    let definitions = encoded.iter().map(|(_, operands)| match *operands {
        [Operand::Atom(name), Operand::Atom(exported), Operand::List(fields)] => {
            let work = encoded.list(fields).iter().map(|&operand| beam.work_of_use(operand));
            Ok(RecordDefinition {
                module: beam.name().clone(),
                name: beam.atom(name)?.clone(),
                is_exported: beam.atom(exported)?.as_str() == "true",
                fields: encoded.list(fields).chunks(2).map(field).collect::<Result<_, _>>()?,
                work_of_use: work.sum::<Result<_, _>>()?,
            })
        }
        _ => Err(malformed.clone()),
    });
    definitions.collect()
}
