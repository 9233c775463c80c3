//! Reads a module of the frame form: its symbols and its data.

use rustc_hash::FxHashMap;

use super::body::body;
use super::cursor::{BRACES, Cursor};
use super::token::Token;
use super::{ParseError, Parsed, Position, Source};
use crate::frame::{Data, Module, Relocation, Symbol, SymbolData, SymbolKind};
use crate::{WordSize, verify};

/// Reads and verifies what `--emit frames` writes.
pub fn parse_frames(source: Source<'_>) -> Result<Module, ParseError> {
    read(source.text).map_err(|error| error.in_file(source.name))
}

/// The symbols that have been declared so far.
#[derive(Default)]
pub(super) struct Symbols(FxHashMap<String, Symbol>);

impl Symbols {
    pub fn read(&self, cursor: &mut Cursor<'_>) -> Parsed<Symbol> {
        let position = cursor.position();
        let name = symbol_name(cursor)?;
        self.0
            .get(&name)
            .copied()
            .ok_or_else(|| position.error(format!("{name:?} is not declared")))
    }

    /// A symbol, and the number of bytes that is added to it.
    pub fn read_address(&self, cursor: &mut Cursor<'_>) -> Parsed<(Symbol, i32)> {
        let symbol = self.read(cursor)?;
        let is_displaced = matches!(cursor.peek(), Token::Integer(_));
        Ok((symbol, if is_displaced { cursor.integer()? } else { 0 }))
    }
}

fn symbol_name(cursor: &mut Cursor<'_>) -> Parsed<String> {
    cursor.expect("@")?;
    cursor.take_word().map_or_else(|| cursor.string(), |word| Ok(word.into()))
}

/// A word may be written as signed or as unsigned.
pub(super) fn word(cursor: &mut Cursor<'_>) -> Parsed<i64> {
    cursor.integer::<u64>().map(|word| word as i64).or_else(|_| cursor.integer())
}

fn read(text: &str) -> Parsed<Module> {
    let cursor = &mut Cursor::new(text)?;
    cursor.expect("frames")?;
    let position = cursor.position();
    let mut module = Module::new(match cursor.integer()? {
        32_u8 => WordSize::Bits32,
        64 => WordSize::Bits64,
        _ => return Err(position.error("a word has 32 or 64 bits")),
    });
    let mut symbols = Symbols::default();
    let mut bodies = Vec::new();
    while *cursor.peek() != Token::End {
        if let Some(linkage) = cursor.take_keyword() {
            let (kind, position) = (symbol_kind(cursor)?, cursor.position());
            let name = symbol_name(cursor)?;
            let symbol = module.symbols.push(SymbolData { name: name.clone(), kind, linkage });
            if symbols.0.insert(name, symbol).is_some() {
                return Err(position.error("this symbol is declared twice"));
            }
        } else if cursor.take("body") {
            let (body, names) = body(cursor, &symbols)?;
            bodies.push((body.symbol, names));
            module.bodies.push(body);
        } else if cursor.take("data") {
            module.data.push(data(cursor, &symbols, module.word)?);
        } else {
            return Err(cursor.expected("`import`, `local`, `export`, `body` or `data`"));
        }
    }
    let Err(error) = verify::module(&module) else { return Ok(module) };
    Err(match bodies.iter().find(|body| module.symbols[body.0].name == error.subject) {
        Some((_, names)) => names.locate_error(error.place, &error.problem),
        None => Position::START.error(error.problem),
    })
}

fn symbol_kind(cursor: &mut Cursor<'_>) -> Parsed<SymbolKind> {
    if cursor.take("code") {
        Ok(SymbolKind::Code)
    } else if cursor.take("data") {
        Ok(SymbolKind::Data)
    } else if cursor.take("function") {
        Ok(SymbolKind::Function(cursor.integer::<u16>()?.into()))
    } else {
        Err(cursor.expected("`code`, `function` or `data`"))
    }
}

fn data(cursor: &mut Cursor<'_>, symbols: &Symbols, size: WordSize) -> Parsed<Data> {
    let (symbol, writable) = (symbols.read(cursor)?, cursor.take("writable"));
    let mut data = Data { symbol, writable, bytes: Vec::new(), addresses: Vec::new() };
    cursor.list(BRACES, |cursor| {
        if cursor.is_at("<<") {
            data.bytes.extend(cursor.bit_string()?.bytes());
        } else if cursor.is_at("@") {
            let (symbol, addend) = symbols.read_address(cursor)?;
            data.addresses.push(Relocation { offset: data.bytes.len() as u32, symbol, addend });
            data.bytes.resize(data.bytes.len() + size.bytes(), 0);
        } else {
            data.bytes.extend(&word(cursor)?.to_le_bytes()[..size.bytes()]);
        }
        Ok(())
    })?;
    Ok(data)
}
