//! Parses `.jir` text, without recursion. Whatever it returns has passed the verifier.

mod body;
mod constant;
mod cursor;
mod function;
mod link;
mod module;
mod names;
mod operation;
mod program;
mod token;

pub use module::parse_frames;
pub use program::parse_program;

/// The contents of a file, and the name that errors and stack traces give it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'s> {
    pub name: &'s str,
    pub text: &'s str,
}

/// The first fault in a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message}")]
pub struct ParseError {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Position {
    line: u32,
    column: u32,
}

/// An error that does not know its file yet.
#[derive(Debug)]
struct LocatedError {
    position: Position,
    message: String,
}

type Parsed<T = ()> = Result<T, LocatedError>;

impl Position {
    const START: Self = Self { line: 1, column: 1 };

    fn error(self, message: impl Into<String>) -> LocatedError {
        LocatedError { position: self, message: message.into() }
    }
}

impl LocatedError {
    fn in_file(self, file: &str) -> ParseError {
        let Position { line, column } = self.position;
        ParseError { file: file.into(), line, column, message: self.message }
    }
}
