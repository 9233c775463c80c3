//! The table of source positions that `line` instructions refer to.

use std::sync::Arc;

use joist_ir::Atom;

use super::cursor::Cursor;
use super::operand::unsigned_or_atom;
use crate::BeamError;

pub(super) struct Lines {
    /// The first is implied by the module's name.
    files: Vec<Arc<str>>,
    /// The index of a file, and a line. The first stands for an unknown position.
    positions: Vec<(u32, u32)>,
}

impl Lines {
    pub fn parse(chunk: Option<&[u8]>, module: &Atom) -> Result<Self, BeamError> {
        let files = vec![format!("{}.erl", module.as_str()).into()];
        let mut lines = Self { files, positions: vec![(0, 0)] };
        let Some(chunk) = chunk else { return Ok(lines) };
        let cursor = &mut Cursor::new(chunk, "the line table");
        let (_version, _flags, _instructions) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
        let (position_count, file_count) = (cursor.count()?, cursor.count()?);
        let mut file = 0;
        while lines.positions.len() <= position_count {
            match unsigned_or_atom(cursor)? {
                (index, true) if index as usize <= file_count => file = index,
                (_, true) => return Err(cursor.damaged("names a file that it does not have")),
                (line, false) => lines.positions.push((file, line)),
            }
        }
        for _ in 0..file_count {
            let length = cursor.u16()?;
            lines.files.push(String::from_utf8_lossy(cursor.take(length.into())?).into());
        }
        Ok(lines)
    }

    /// A stripped file keeps its `line` instructions, so an index may be past the table.
    pub fn position(&self, index: u32) -> (Arc<str>, u32) {
        let (file, line) = self.positions.get(index as usize).copied().unwrap_or_default();
        (self.files[file as usize].clone(), line)
    }
}
