//! Refuses bytecode from before OTP 25 or after OTP 29, and names the release that made it.

use joist_ir::Constant;

use super::container::Container;
use super::cursor::Cursor;
use super::{decode_term, opcode, types};
use crate::BeamError;

const OLDEST: u32 = 25;
const NEWEST: u32 = 29;

/// The first version of the compiler application in each release. From OTP 28 on, each release
/// starts a new major version.
const COMPILERS: [((u32, u32), u32); 10] = [
    ((6, 0), 18),
    ((7, 0), 19),
    ((7, 1), 20),
    ((7, 2), 21),
    ((7, 4), 22),
    ((7, 6), 23),
    ((8, 0), 24),
    ((8, 2), 25),
    ((8, 3), 26),
    ((8, 5), 27),
];

pub(super) fn check(container: &Container) -> Result<(), BeamError> {
    let mut header = Cursor::new(container.required("Code")?, "the code");
    let (_length, instruction_set, highest_opcode) = (header.u32()?, header.u32()?, header.u32()?);
    let type_table = container.chunk("Type").map(|chunk| Cursor::new(chunk, "the type table"));
    let type_version = type_table.map(|mut table| table.u32()).transpose()?;
    let release = recorded_release(container);
    let is_newer = instruction_set != 0
        || highest_opcode > opcode::HIGHEST.into()
        || type_version.is_some_and(|version| version > types::NEWEST_VERSION);
    let is_older = container.chunk("Atom").is_some();
    Err(BeamError::Release(match release {
        Some(release) if !(OLDEST..=NEWEST).contains(&release) => format!("OTP {release}"),
        _ if is_newer => format!("a release newer than OTP {NEWEST}"),
        _ if is_older => format!("a release older than OTP {OLDEST}"),
        _ => return Ok(()),
    }))
}

/// The release whose compiler signed the module. Stripping removes the signature.
fn recorded_release(container: &Container) -> Option<u32> {
    let Constant::List(pairs, _) = decode_term(container.chunk("CInf")?).ok()? else { return None };
    let version = pairs.iter().find_map(|pair| match pair {
        Constant::Tuple(pair) if pair.first() == Some(&Constant::atom("version")) => pair.get(1),
        _ => None,
    })?;
    let text = super::text(version)?;
    let mut numbers = text.split('.').map(|number| number.parse::<u16>().ok().map(u32::from));
    match (numbers.next()??, numbers.next()??) {
        (major @ 9.., _) => Some(major + 19),
        version => COMPILERS.iter().rfind(|(first, _)| *first <= version).map(|known| known.1),
    }
}
