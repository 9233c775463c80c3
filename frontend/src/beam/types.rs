//! The table of what the Erlang compiler has proved about registers.

use joist_ir::ssa::{Hint, TypeTest};

use super::cursor::Cursor;
use crate::BeamError;

pub(super) const NEWEST_VERSION: u32 = 4;

/// A union of more types than this does not shorten any code.
const MAX_USEFUL_TYPES: usize = 3;

/// What each bit stands for, from the lowest. Until OTP 27, match contexts had a bit of their own.
fn type_bits(version: u32) -> &'static [TypeTest] {
    use TypeTest::*;
    const OLD: [TypeTest; 13] = [
        Atom, BitString, BitString, Cons, Float, Fun, Integer, Map, Nil, Pid, Port, Reference,
        Tuple,
    ];
    const NEW: [TypeTest; 13] = [
        Atom,
        BitString,
        Cons,
        Float,
        Fun,
        Integer,
        Map,
        Nil,
        Pid,
        Port,
        Reference,
        Tuple,
        NativeRecord,
    ];
    match version {
        1 | 2 => &OLD,
        3 => &NEW[..12],
        _ => &NEW,
    }
}

/// A hint for each type of the table, if it says enough to be worth one.
pub(super) fn parse(chunk: &[u8]) -> Result<Vec<Option<Hint>>, BeamError> {
    let cursor = &mut Cursor::new(chunk, "the type table");
    let version = cursor.u32()?;
    if version == 0 {
        return Ok(Vec::new());
    }
    (0..cursor.count()?).map(|_| parse_type(version, cursor)).collect()
}

fn parse_type(version: u32, cursor: &mut Cursor) -> Result<Option<Hint>, BeamError> {
    let bits = cursor.u16()?;
    let meanings = type_bits(version);
    let is_set = |bit: usize| bits >> bit & 1 == 1;
    let (mut minimum, mut maximum) = (None, None);
    if version == 1 {
        let (low, high) = (cursor.i64()?, cursor.i64()?);
        if low <= high {
            (minimum, maximum) = (Some(low), Some(high));
        }
    } else {
        // The three bits above the types say which of two bounds and a unit follow.
        minimum = is_set(meanings.len()).then(|| cursor.i64()).transpose()?;
        maximum = is_set(meanings.len() + 1).then(|| cursor.i64()).transpose()?;
        cursor.take(is_set(meanings.len() + 2).into())?;
    }
    let mut types: Vec<_> =
        (0..meanings.len()).filter(|&bit| is_set(bit)).map(|bit| meanings[bit]).collect();
    types.dedup();
    Ok((1..=MAX_USEFUL_TYPES).contains(&types.len()).then_some(Hint { types, minimum, maximum }))
}
