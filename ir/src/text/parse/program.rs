//! Reads the declarations of a program of the SSA form, from one file or several.

use std::sync::Arc;

use joist_abi::symbol::NativeForm;

use super::cursor::{BRACKETS, Cursor};
use super::function::function;
use super::names::Names;
use super::token::Token;
use super::{ParseError, Parsed, Position, Source};
use crate::ssa::{External, Function, Module, Origin, Program};
use crate::{Constant, FunctionName};

/// Tells whether the runtime has a native in some form.
pub(super) type HasNative<'n> = &'n dyn Fn(&FunctionName, NativeForm) -> bool;

/// Reads files as one program, infers what they leave out, and verifies it.
///
/// `start`, if it is given, counts for more than what the files say. `has_native` tells which
/// natives the runtime has: they need no declaration.
pub fn parse_program(
    sources: &[Source<'_>],
    start: Option<FunctionName>,
    has_native: &dyn Fn(&FunctionName, NativeForm) -> bool,
) -> Result<Program, ParseError> {
    let mut declarations = Declarations::default();
    for source in sources {
        declarations.read(*source).map_err(|error| error.in_file(source.name))?;
    }
    let first =
        Location { file: sources.first().map_or("", |it| it.name), position: Position::START };
    declarations.start = start.map(|start| (start, first)).or(declarations.start);
    declarations.link(first, has_native)
}

#[derive(Clone, Copy)]
pub(super) struct Location<'s> {
    pub file: &'s str,
    pub position: Position,
}

impl Location<'_> {
    pub fn error(self, message: impl Into<String>) -> ParseError {
        self.position.error(message).in_file(self.file)
    }
}

/// What the files state, each thing with where it is stated.
#[derive(Default)]
pub(super) struct Declarations<'s> {
    pub start: Option<(FunctionName, Location<'s>)>,
    pub data: Option<(Constant, Location<'s>)>,
    pub modules: Vec<(DeclaredModule, Location<'s>)>,
    pub externals: Vec<(External, Location<'s>)>,
    pub functions: Vec<Function>,
    /// One for each function.
    pub names: Vec<(Names<'s>, Location<'s>)>,
}

pub(super) struct DeclaredModule {
    pub module: Module,
    pub lists_exports: bool,
}

impl<'s> Declarations<'s> {
    fn read(&mut self, source: Source<'s>) -> Parsed {
        let cursor = &mut Cursor::new(source.text)?;
        if cursor.is_at("frames") {
            let message =
                "this is the frame form; a build takes the SSA form, as `--emit ir` gives";
            return Err(cursor.position().error(message));
        }
        let file: Arc<str> = source.name.into();
        while *cursor.peek() != Token::End {
            let location = Location { file: source.name, position: cursor.position() };
            if cursor.take("function") {
                let (function, names) = function(cursor, &file, self.functions.len() as u32)?;
                self.functions.push(function);
                self.names.push((names, location));
            } else if cursor.take("external") {
                let external = External { kind: cursor.keyword()?, name: cursor.function_name()? };
                self.externals.push((external, location));
            } else if cursor.take("module") {
                self.modules.push((module(cursor)?, location));
            } else if cursor.take("start") {
                set_once(&mut self.start, "start", cursor.function_name()?, location)?;
            } else if cursor.take("data") {
                set_once(&mut self.data, "data", cursor.constant()?, location)?;
            } else {
                return Err(cursor.expected("`function`, `module`, `external`, `start` or `data`"));
            }
        }
        Ok(())
    }
}

fn set_once<'s, T>(
    slot: &mut Option<(T, Location<'s>)>,
    word: &str,
    value: T,
    location: Location<'s>,
) -> Parsed {
    match slot.replace((value, location)) {
        Some(_) => Err(location.position.error(format!("a program has only one `{word}`"))),
        None => Ok(()),
    }
}

fn module(cursor: &mut Cursor<'_>) -> Parsed<DeclaredModule> {
    let name = cursor.atom()?;
    let origin = cursor.take_keyword().unwrap_or(Origin::Input);
    let exports =
        cursor.after("exports", |cursor| cursor.list(BRACKETS, Cursor::name_and_arity))?;
    let info = cursor.after("info", Cursor::constant)?.unwrap_or(Constant::Nil);
    let lists_exports = exports.is_some();
    let module = Module { info, ..Module::new(name, origin, exports.unwrap_or_default()) };
    Ok(DeclaredModule { module, lists_exports })
}
