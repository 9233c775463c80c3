//! The reader of `.beam` files from OTP 25 to 29.
//!
//! A build looks at the exports of many modules and at the code of few functions, so only the
//! name tables are read at once. Nothing here trusts the file: every length and index is checked.

mod budget;
mod code;
mod container;
mod cursor;
mod lines;
mod literals;
mod opcode;
mod operand;
mod records;
mod release;
mod term;
pub(crate) mod traceable;
mod types;

use std::sync::{Arc, OnceLock};

use joist_ir::ssa::{Hint, Lambda};
use joist_ir::{Atom, Constant, FunctionName};
use rustc_hash::{FxHashMap, FxHashSet};

use budget::{Budget, ITEM_WORK};
pub(crate) use code::{FunctionCode, Functions};
pub use container::Container;
use cursor::Cursor;
use lines::Lines;
use literals::Literals;
pub(crate) use opcode::Opcode;
pub(crate) use operand::{Instructions, List, Operand, Register};
pub(crate) use records::RecordDefinition;
pub use term::decode_term;

use crate::BeamError;

/// The chunks in which every byte may be decoded to an item.
const DENSE_CHUNKS: [&str; 9] =
    ["AtU8", "Code", "ExpT", "ImpT", "FunT", "Line", "Type", "Recs", "CInf"];

type Lazy<T> = OnceLock<Result<T, BeamError>>;

fn force<T>(lazy: &Lazy<T>, make: impl FnOnce() -> Result<T, BeamError>) -> Result<&T, BeamError> {
    lazy.get_or_init(make).as_ref().map_err(Clone::clone)
}

pub(crate) fn is_load_nif(name: &FunctionName) -> bool {
    name.parts() == ("erlang", "load_nif", 2)
}

/// A `.beam` file whose name tables have been read. The rest is decoded when asked for.
pub struct Beam {
    container: Container,
    /// The first is the module's name.
    atoms: Vec<Atom>,
    exports: Vec<(Atom, u8)>,
    listed_exports: Vec<(Atom, u8)>,
    imports: Vec<FunctionName>,
    functions: Lazy<Functions>,
    lambdas: Lazy<Lambdas>,
    literals: Lazy<Literals>,
    lines: Lazy<Lines>,
    hints: Lazy<Vec<Option<Hint>>>,
    records: Lazy<Vec<RecordDefinition>>,
    traceable: Lazy<FxHashSet<u32>>,
    budget: Budget,
    nif_version: Option<u32>,
}

#[derive(Default)]
struct Lambdas {
    /// The entry labels, in the order of the table.
    entries: Vec<u32>,
    by_entry: FxHashMap<u32, Lambda>,
}

impl Beam {
    /// The file may be gzip-compressed. It, and its literals, may have 64 MiB after inflating.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, BeamError> {
        Self::parse_within(Budget::largest(), bytes)
    }

    /// As [`Beam::parse`], but a small file cannot take much time or memory.
    pub fn parse_untrusted(bytes: Vec<u8>) -> Result<Self, BeamError> {
        Self::parse_within(Budget::for_file(bytes.len()), bytes)
    }

    fn parse_within(budget: Budget, bytes: Vec<u8>) -> Result<Self, BeamError> {
        let container = Container::parse(bytes)?;
        let dense = DENSE_CHUNKS.iter().filter_map(|name| container.chunk(name));
        budget.check(dense.map(<[u8]>::len).sum::<usize>() * ITEM_WORK)?;
        release::check(&container)?;
        let mut beam = Self {
            atoms: parse_atoms(container.required("AtU8")?)?,
            container,
            exports: Vec::new(),
            listed_exports: Vec::new(),
            imports: Vec::new(),
            functions: Lazy::new(),
            lambdas: Lazy::new(),
            literals: Lazy::new(),
            lines: Lazy::new(),
            hints: Lazy::new(),
            records: Lazy::new(),
            traceable: Lazy::new(),
            budget,
            nif_version: None,
        };
        beam.exports = rows(beam.container.required("ExpT")?, "the export table", |row| {
            let [name, count, _label] = row;
            Ok((beam.atom(name)?.clone(), arity(count)?))
        })?;
        let mut seen = FxHashSet::default();
        let listed = beam.exports.iter().rev().filter(|&export| seen.insert(export));
        beam.listed_exports = listed.cloned().collect();
        beam.exports.sort_unstable();
        beam.exports.dedup();
        beam.imports = rows(beam.container.required("ImpT")?, "the import table", |row| {
            let [module, name, count] = row;
            let (module, name) = (beam.atom(module)?.clone(), beam.atom(name)?.clone());
            Ok(FunctionName::new(module, name, arity(count)?))
        })?;
        Ok(beam)
    }

    pub fn name(&self) -> &Atom {
        &self.atoms[0]
    }

    /// In the order of their names, then of their arities.
    pub fn exports(&self) -> &[(Atom, u8)] {
        &self.exports
    }

    /// The exports as OTP's `module_info` lists them, unless other code that it has loaded
    /// names some of them.
    pub fn listed_exports(&self) -> &[(Atom, u8)] {
        &self.listed_exports
    }

    pub fn container(&self) -> &Container {
        &self.container
    }

    /// All of them, in the order of the code.
    pub fn function_names(&self) -> Result<impl Iterator<Item = &FunctionName>, BeamError> {
        Ok(self.functions()?.all.iter().map(|code| &code.name))
    }

    /// The functions that the module's `-nifs` names. Without one, the compiler marks even
    /// `module_info`, and the marks say nothing.
    pub fn nifs(&self) -> Result<impl Iterator<Item = &FunctionName>, BeamError> {
        let marked = self.functions()?.all.iter().filter(|code| code.is_nif).map(|code| &code.name);
        let are_declared = marked.clone().all(|name| name.name.as_str() != "module_info");
        Ok(marked.filter(move |_| are_declared))
    }

    /// Lets the module load NIFs, if it has a call that would. Each version of a module has a
    /// library of its own, which its code names by this number; the build's is 0.
    pub fn allow_nifs(&mut self, version: u32) {
        self.nif_version = self.imports.iter().any(is_load_nif).then_some(version);
    }

    pub(crate) fn nif_version(&self) -> Option<u32> {
        self.nif_version
    }

    pub fn on_load(&self) -> Result<Option<&FunctionName>, BeamError> {
        Ok(self.functions()?.all.iter().find(|code| code.is_on_load).map(|code| &code.name))
    }

    /// What the funs of the function with this name show, if it is a lambda.
    pub fn lambda_named(&self, name: &FunctionName) -> Result<Option<&Lambda>, BeamError> {
        self.functions()?.named(name).map_or(Ok(None), |code| self.lambda(code))
    }

    /// The lambda whose funs show this index.
    pub fn lambda_numbered(&self, index: u32) -> Result<Option<&FunctionName>, BeamError> {
        let found = self.lambdas()?.by_entry.iter().find(|(_, lambda)| lambda.index == index);
        found.map(|(&entry, _)| Ok(&self.functions()?.at(entry)?.name)).transpose()
    }

    /// The definitions of its native records, as the runtime reads them.
    pub fn record_definitions(&self) -> Result<Vec<Constant>, BeamError> {
        Ok(self.records()?.iter().map(RecordDefinition::to_constant).collect())
    }

    /// The functions that the code calls by module and name, operators among them.
    pub fn imports(&self) -> &[FunctionName] {
        &self.imports
    }

    /// Every atom of the code and of its literals, some of them more than once. A damaged literal
    /// is passed over; translation reports it.
    pub fn atoms(&self) -> Vec<Atom> {
        self.atoms_with(|fun| [fun.module.clone()])
    }

    /// As [`Beam::atoms`], with the function names of external funs too.
    pub fn atoms_with_fun_names(&self) -> Vec<Atom> {
        self.atoms_with(|fun| [fun.module.clone(), fun.name.clone()])
    }

    fn atoms_with<const N: usize>(&self, of_fun: fn(&FunctionName) -> [Atom; N]) -> Vec<Atom> {
        let mut atoms = self.atoms.clone();
        for literal in self.literals().into_iter().flat_map(|table| table.all(&self.budget)) {
            literal.walk(&mut |part| match part {
                Constant::Atom(atom) => atoms.push(atom.clone()),
                Constant::ExternalFun(name) => atoms.extend(of_fun(name)),
                _ => {}
            });
        }
        atoms
    }

    pub(crate) fn spend(&self, work: usize) -> Result<(), BeamError> {
        self.budget.spend(work)
    }

    pub(crate) fn work_left(&self) -> usize {
        self.budget.left()
    }

    pub fn is_exported(&self, name: &FunctionName) -> bool {
        self.exports.binary_search(&(name.name.clone(), name.arity)).is_ok()
    }

    pub(crate) fn atom(&self, number: u32) -> Result<&Atom, BeamError> {
        entry(&self.atoms, number.wrapping_sub(1), "atom")
    }

    pub(crate) fn import(&self, index: u32) -> Result<&FunctionName, BeamError> {
        entry(&self.imports, index, "import")
    }

    pub(crate) fn functions(&self) -> Result<&Functions, BeamError> {
        force(&self.functions, || Functions::find(self))
    }

    /// The instructions of the code chunk, without its header.
    fn code(&self) -> Result<&[u8], BeamError> {
        let mut cursor = Cursor::new(self.container.required("Code")?, "the code");
        let header_length = cursor.count()?;
        cursor.take(header_length)?;
        Ok(cursor.take_rest())
    }

    /// The term that an operand other than a register stands for.
    pub(crate) fn constant(
        &self,
        operand: Operand,
        instructions: &Instructions,
    ) -> Result<Constant, BeamError> {
        Ok(match operand {
            Operand::Nil => Constant::Nil,
            Operand::Integer(value) => Constant::Integer(value),
            Operand::Unsigned(value) => Constant::Integer(value.into()),
            Operand::Wide(index) => instructions.wide(index).clone(),
            Operand::Atom(number) => Constant::Atom(self.atom(number)?.clone()),
            Operand::Literal(index) => {
                self.spend(self.work_of_use(operand)?)?;
                self.literals()?.get(index, &self.budget)?.clone()
            }
            _ => return Err(BeamError::Damaged("an operand should be a term and is not".into())),
        })
    }

    /// A literal is in the file once, but later passes walk it for each use.
    fn work_of_use(&self, operand: Operand) -> Result<usize, BeamError> {
        let Operand::Literal(index) = operand else { return Ok(1) };
        self.literals()?.encoded_bytes(index)
    }

    fn literals(&self) -> Result<&Literals, BeamError> {
        let parse = || match self.container.chunk("LitT") {
            Some(chunk) => Literals::parse(chunk, &self.budget),
            None => Ok(Literals::default()),
        };
        force(&self.literals, parse)
    }

    pub(crate) fn string(&self, offset: u32, length: usize) -> Result<&[u8], BeamError> {
        let mut cursor = Cursor::new(self.container.required("StrT")?, "the string table");
        cursor.take(offset as usize)?;
        cursor.take(length)
    }

    /// The file and the line that a `line` instruction names. The line is 0 if it is not known.
    pub(crate) fn position(&self, index: u32) -> Result<(Arc<str>, u32), BeamError> {
        let parse = || Lines::parse(self.container.chunk("Line"), self.name());
        Ok(force(&self.lines, parse)?.position(index))
    }

    /// Stripping may remove the table, so any index is allowed.
    pub(crate) fn hint(&self, index: u32) -> Result<Option<&Hint>, BeamError> {
        let parse = || self.container.chunk("Type").map_or(Ok(Vec::new()), types::parse);
        Ok(force(&self.hints, parse)?.get(index as usize).and_then(Option::as_ref))
    }

    pub(crate) fn records(&self) -> Result<&[RecordDefinition], BeamError> {
        let Some(chunk) = self.container.chunk("Recs") else { return Ok(&[]) };
        force(&self.records, || records::parse(self, chunk)).map(Vec::as_slice)
    }

    /// The function that the lambda table has at this index.
    pub(crate) fn lambda_function(&self, index: u32) -> Result<&FunctionCode, BeamError> {
        self.functions()?.at(*entry(&self.lambdas()?.entries, index, "lambda")?)
    }

    /// What the funs that are made from a function show, if any are.
    pub(crate) fn lambda(&self, code: &FunctionCode) -> Result<Option<&Lambda>, BeamError> {
        match self.lambdas()?.by_entry.get(&code.entry) {
            Some(lambda) if lambda.captured > code.name.arity => {
                Err(BeamError::Damaged(format!("{} captures too much", code.name)))
            }
            lambda => Ok(lambda),
        }
    }

    fn lambdas(&self) -> Result<&Lambdas, BeamError> {
        force(&self.lambdas, || {
            let Some(chunk) = self.container.chunk("FunT") else { return Ok(Lambdas::default()) };
            let module_md5 = self.container.md5();
            let table = rows(chunk, "the lambda table", |row| {
                let [_name, _arity, label, index, captured, checksum] = row;
                Ok((label, Lambda { captured: arity(captured)?, index, checksum, module_md5 }))
            })?;
            let entries = table.iter().map(|row| row.0).collect();
            Ok(Lambdas { entries, by_entry: table.into_iter().collect() })
        })
    }

    /// What `module_info/0` gives after the name and the exports. A list that is no constant, such
    /// as the options of `erlc +time` with their fun, stays in the external format for the runtime.
    pub(crate) fn info(&self) -> Result<Constant, BeamError> {
        let decode = |chunk| match decode_term(chunk) {
            Err(BeamError::Unsupported(_)) => Ok(Constant::binary(chunk)),
            decoded => decoded,
        };
        let list = |name| self.container.chunk(name).map_or(Ok(Constant::Nil), decode);
        let pair = |key, value| Constant::tuple([Constant::atom(key), value]);
        Ok(Constant::proper_list([
            pair("attributes", list("Attr")?),
            pair("compile", list("CInf")?),
            pair("md5", Constant::binary(&self.container.md5())),
        ]))
    }
}

fn parse_atoms(chunk: &[u8]) -> Result<Vec<Atom>, BeamError> {
    let cursor = &mut Cursor::new(chunk, "the atom table");
    // Since OTP 28 the count is negated, to say that lengths may take more than a byte.
    let count = cursor.u32()?.cast_signed();
    if count == 0 {
        return Err(cursor.damaged("is empty"));
    }
    let atoms = (0..count.unsigned_abs()).map(|_| {
        let length = if count < 0 { operand::unsigned(cursor)? } else { cursor.u8()?.into() };
        term::atom(cursor.take(length as usize)?, cursor)
    });
    atoms.collect()
}

/// Reads a table that is a count and then rows of 32-bit numbers.
fn rows<const COLUMNS: usize, T>(
    chunk: &[u8],
    subject: &'static str,
    convert: impl Fn([u32; COLUMNS]) -> Result<T, BeamError>,
) -> Result<Vec<T>, BeamError> {
    let mut cursor = Cursor::new(chunk, subject);
    let rows = (0..cursor.count()?).map(|_| {
        let mut row = [0; COLUMNS];
        for column in &mut row {
            *column = cursor.u32()?;
        }
        convert(row)
    });
    rows.collect()
}

fn entry<'a, T>(table: &'a [T], index: u32, kind: &str) -> Result<&'a T, BeamError> {
    let missing = || BeamError::Damaged(format!("it refers to a missing {kind}"));
    table.get(index as usize).ok_or_else(missing)
}

pub(crate) fn arity(count: u32) -> Result<u8, BeamError> {
    u8::try_from(count).map_err(|_| BeamError::Damaged(format!("a function has {count} arguments")))
}

/// The characters of a constant that is a string or a UTF-8 binary.
fn text(constant: &Constant) -> Option<String> {
    let character = |element: &Constant| char::from_u32(element.as_integer()?.try_into().ok()?);
    match constant {
        Constant::List(elements, _) => elements.iter().map(character).collect(),
        Constant::Bits(bits) => str::from_utf8(bits.bytes()).ok().map(String::from),
        _ => None,
    }
}
