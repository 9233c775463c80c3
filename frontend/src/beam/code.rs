//! Finds the functions in the code chunk, so that only those reached need be decoded.

use std::ops::Range;

use joist_ir::FunctionName;
use rustc_hash::FxHashMap;

use super::Beam;
use super::cursor::Cursor;
use super::opcode::Opcode;
use super::operand::{Instructions, read_opcode, skip_operands, unsigned};
use crate::BeamError;

const SUBJECT: &str = "the code";

pub(crate) struct FunctionCode {
    pub name: FunctionName,
    /// The label after `func_info`, at which calls enter.
    pub entry: u32,
    /// Whether the module declares that a NIF may replace it.
    pub is_nif: bool,
    pub is_on_load: bool,
    bytes: Range<usize>,
}

pub(crate) struct Functions {
    pub all: Vec<FunctionCode>,
    by_entry: FxHashMap<u32, usize>,
    by_name: FxHashMap<FunctionName, usize>,
    declares_nifs: bool,
}

impl Functions {
    pub(super) fn find(beam: &Beam) -> Result<Self, BeamError> {
        let all = scan(beam)?;
        let by_entry: FxHashMap<_, _> = all.iter().map(|code| code.entry).zip(0..).collect();
        let by_name: FxHashMap<_, _> = all.iter().map(|code| code.name.clone()).zip(0..).collect();
        if by_entry.len() != all.len() || by_name.len() != all.len() {
            return Err(BeamError::Damaged("two functions have one name or label".into()));
        }
        let declares_nifs = all.iter().any(|code| code.is_nif);
        Ok(Self { all, by_entry, by_name, declares_nifs })
    }

    /// The function's place in [`Self::all`], if a NIF may replace it. In a module with no `-nifs`,
    /// one may replace any function that the source names.
    pub fn nif_index(&self, code: &FunctionCode) -> Option<usize> {
        let is_named = !code.name.name.as_str().starts_with('-');
        let is_allowed = if self.declares_nifs { code.is_nif } else { is_named };
        self.by_entry.get(&code.entry).copied().filter(|_| is_allowed)
    }

    pub fn named(&self, name: &FunctionName) -> Option<&FunctionCode> {
        self.by_name.get(name).map(|&index| &self.all[index])
    }

    pub fn at(&self, entry: u32) -> Result<&FunctionCode, BeamError> {
        let code = self.by_entry.get(&entry).map(|&index| &self.all[index]);
        code.ok_or_else(|| BeamError::Damaged(format!("no function starts at label {entry}")))
    }
}

impl FunctionCode {
    pub fn decode(&self, beam: &Beam) -> Result<Instructions, BeamError> {
        Instructions::decode_all(Cursor::new(&beam.code()?[self.bytes.clone()], SUBJECT))
    }
}

fn scan(beam: &Beam) -> Result<Vec<FunctionCode>, BeamError> {
    let cursor = &mut Cursor::new(beam.code()?, SUBJECT);
    let mut functions: Vec<FunctionCode> = Vec::new();
    // The labels and lines before a `func_info` belong to the function that it opens.
    let mut boundary = 0;
    loop {
        let (opcode, arity) = read_opcode(cursor)?;
        if let (Opcode::FuncInfo | Opcode::IntCodeEnd, Some(last)) = (opcode, functions.last_mut())
        {
            last.bytes.end = boundary;
        }
        match (opcode, functions.last_mut()) {
            (Opcode::IntCodeEnd, _) => return Ok(functions),
            (Opcode::FuncInfo, _) => functions.push(open_function(beam, boundary, cursor)?),
            (Opcode::NifStart, Some(current)) => current.is_nif = true,
            (Opcode::OnLoad, Some(current)) => current.is_on_load = true,
            _ => skip_operands(arity, cursor)?,
        }
        if !matches!(opcode, Opcode::Label | Opcode::Line) {
            boundary = cursor.position();
        }
    }
}

fn open_function(
    beam: &Beam,
    start: usize,
    cursor: &mut Cursor,
) -> Result<FunctionCode, BeamError> {
    let (_module, name, arity) = (unsigned(cursor)?, unsigned(cursor)?, unsigned(cursor)?);
    let name =
        FunctionName::new(beam.name().clone(), beam.atom(name)?.clone(), super::arity(arity)?);
    loop {
        match read_opcode(cursor)? {
            (Opcode::Label, _) => break,
            (Opcode::Line, arity) => skip_operands(arity, cursor)?,
            _ => return Err(BeamError::Damaged(format!("{name} has no entry label"))),
        }
    }
    let entry = unsigned(cursor)?;
    Ok(FunctionCode { name, entry, is_nif: false, is_on_load: false, bytes: start..start })
}
