//! A cursor over a file's tokens, and the parsers of the small phrases that both forms share.

use num_bigint::BigInt;

use super::token::{Token, tokens};
use super::{LocatedError, Parsed, Position};
use crate::text::VERSION;
use crate::text::keyword::Keyword;
use crate::{Atom, FunctionName};

const MAX_ATOM_LENGTH: usize = 255;

pub(super) struct Cursor<'s> {
    tokens: Vec<(Token<'s>, Position)>,
    /// The next token. It never passes the last one, and may be set back to read a part again.
    pub index: usize,
}

impl<'s> Cursor<'s> {
    /// Starts after the format's name and version.
    pub fn new(text: &'s str) -> Parsed<Self> {
        // The version is read by itself first, since a later one may have other tokens.
        let first_line = text.lines().map(|line| line.trim_start_matches('\u{FEFF}')).enumerate();
        let mut lines = first_line.map(|(index, line)| (index, line.split_whitespace()));
        let declared = lines.find_map(|(index, mut words)| {
            let first = words.next().filter(|word| !word.starts_with('%'))?;
            Some((index, first, words.next().and_then(|number| number.parse::<u32>().ok())))
        });
        if let Some((index, "jir", Some(version))) = declared
            && version > VERSION
        {
            return Err(Position { line: index as u32 + 1, column: 1 }.error(format!(
                "this file has format {version}, and this joist reads up to {VERSION}; \
                 upgrade joist"
            )));
        }
        let mut cursor = Self { tokens: tokens(text)?, index: 0 };
        let position = cursor.position();
        if !cursor.take("jir") || cursor.integer::<u32>().ok() != Some(VERSION) {
            return Err(position.error(format!("a .jir file must start with `jir {VERSION}`")));
        }
        Ok(cursor)
    }

    pub fn peek(&self) -> &Token<'s> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> &Token<'s> {
        self.tokens.get(self.index + distance).map_or(&Token::End, |token| &token.0)
    }

    pub fn position(&self) -> Position {
        self.tokens[self.index].1
    }

    /// Consumes the next token if `read` accepts it.
    pub fn take_with<T>(&mut self, read: impl FnOnce(&Token<'s>) -> Option<T>) -> Option<T> {
        let found = read(self.peek())?;
        self.index = (self.index + 1).min(self.tokens.len() - 1);
        Some(found)
    }

    /// Whether the next token is this word or punctuation.
    pub fn is_at(&self, text: &str) -> bool {
        matches!(*self.peek(), Token::Word(found) | Token::Punctuation(found) if found == text)
    }

    pub fn take(&mut self, text: &str) -> bool {
        let found = self.is_at(text);
        self.index += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed {
        if self.take(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, wanted: &str) -> LocatedError {
        let found = match self.peek() {
            Token::Word(text) | Token::Value(text) => format!("`{text}`"),
            Token::Punctuation(text) => format!("`{text}`"),
            Token::QuotedAtom(_) => "an atom".into(),
            Token::String(_) => "a string".into(),
            Token::Integer(_) => "an integer".into(),
            Token::Float(_) => "a float".into(),
            Token::End => "the end of the file".into(),
        };
        self.position().error(format!("expected {wanted}, found {found}"))
    }

    /// What `read` gives, if `word` comes first.
    pub fn after<T>(
        &mut self,
        word: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.take(word).then(|| read(self)).transpose()
    }

    pub fn take_keyword<K: Keyword>(&mut self) -> Option<K> {
        self.take_word().and_then(|word| {
            let choice = K::from_keyword(word);
            self.index -= usize::from(choice.is_none());
            choice
        })
    }

    pub fn keyword<K: Keyword>(&mut self) -> Parsed<K> {
        self.take_keyword().ok_or_else(|| self.expected(K::DESCRIPTION))
    }

    pub fn take_word(&mut self) -> Option<&'s str> {
        self.take_with(|token| if let Token::Word(word) = *token { Some(word) } else { None })
    }

    pub fn take_value(&mut self) -> Option<&'s str> {
        self.take_with(|token| if let Token::Value(name) = *token { Some(name) } else { None })
    }

    pub fn integer<T: for<'n> TryFrom<&'n BigInt>>(&mut self) -> Parsed<T> {
        let Token::Integer(value) = self.peek() else { return Err(self.expected("an integer")) };
        let value =
            T::try_from(value).map_err(|_| self.position().error("this is out of range"))?;
        self.index += 1;
        Ok(value)
    }

    pub fn string(&mut self) -> Parsed<String> {
        let Token::String(text) = self.peek().clone() else {
            return Err(self.expected("a string"));
        };
        self.index += 1;
        Ok(text)
    }

    pub fn atom(&mut self) -> Parsed<Atom> {
        let text = match self.peek() {
            Token::QuotedAtom(text) => text.as_str(),
            Token::Word(text) => text,
            Token::Value(text) if text.starts_with('v') => text,
            _ => return Err(self.expected("an atom")),
        };
        if text.chars().count() > MAX_ATOM_LENGTH {
            return Err(self.position().error("an atom has at most 255 characters"));
        }
        let atom = Atom::new(text);
        self.index += 1;
        Ok(atom)
    }

    /// `name/arity`.
    pub fn name_and_arity(&mut self) -> Parsed<(Atom, u8)> {
        let name = self.atom()?;
        self.expect("/")?;
        Ok((name, self.integer()?))
    }

    pub fn function_name(&mut self) -> Parsed<FunctionName> {
        let module = self.atom()?;
        self.expect(":")?;
        let (name, arity) = self.name_and_arity()?;
        Ok(FunctionName { module, name, arity })
    }

    /// Items between two delimiters, separated by commas. A trailing comma is allowed.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.take(",") && !self.is_at(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// A list in parentheses, which may be left out if it is empty.
    pub fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.is_at("(") { self.list(PARENTHESES, item) } else { Ok(Vec::new()) }
    }

    /// Whether `: float` follows a parameter.
    pub fn is_float(&mut self) -> Parsed<bool> {
        Ok(self.after(":", |cursor| cursor.expect("float"))?.is_some())
    }
}

pub(super) const PARENTHESES: [&str; 2] = ["(", ")"];
pub(super) const BRACKETS: [&str; 2] = ["[", "]"];
pub(super) const BRACES: [&str; 2] = ["{", "}"];
