//! Divides text into tokens. Literals are spelled as in Erlang, and line ends mean nothing.

use num_bigint::BigInt;

use super::{Parsed, Position};
use crate::text::keyword::value_number;

/// About as many decimal digits as OTP's largest integer has.
const MAX_DIGITS: usize = 1_300_000;

/// Longer ones come first.
const PUNCTUATION: &[&str] =
    &["#{", "<<", ">>", "=>", "(", ")", "[", "]", "{", "}", ",", ":", "/", "|", "=", "@"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'s> {
    /// A keyword, a label or a bare atom.
    Word(&'s str),
    Value(&'s str),
    QuotedAtom(String),
    String(String),
    Integer(BigInt),
    Float(f64),
    Punctuation(&'static str),
    End,
}

/// The last token is [`Token::End`].
pub(super) fn tokens(text: &str) -> Parsed<Vec<(Token<'_>, Position)>> {
    let rest = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let mut scanner = Scanner { rest, position: Position { line: 1, column: 1 } };
    let mut tokens = Vec::new();
    loop {
        scanner.take_while(char::is_whitespace);
        if scanner.take("%") {
            scanner.take_while(|character| character != '\n');
            continue;
        }
        let position = scanner.position;
        let token = scanner.token().map_err(|message| position.error(message))?;
        let is_last = token == Token::End;
        tokens.push((token, position));
        if is_last {
            return Ok(tokens);
        }
    }
}

struct Scanner<'s> {
    rest: &'s str,
    position: Position,
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

impl<'s> Scanner<'s> {
    fn advance(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at(length);
        for character in taken.chars() {
            let Position { line, column } = self.position;
            self.position = match character {
                '\n' => Position { line: line.saturating_add(1), column: 1 },
                _ => Position { line, column: column.saturating_add(1) },
            };
        }
        self.rest = rest;
        taken
    }

    fn take(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix);
        self.advance(if found { prefix.len() } else { 0 });
        found
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        self.advance(self.rest.find(|character| !wanted(character)).unwrap_or(self.rest.len()))
    }

    fn character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.advance(character.len_utf8());
        Some(character)
    }

    fn token(&mut self) -> Result<Token<'s>, String> {
        let Some(first) = self.rest.chars().next() else { return Ok(Token::End) };
        if first.is_ascii_alphabetic() || first == '_' {
            let word = self.take_while(|it| it.is_ascii_alphanumeric() || "_@".contains(it));
            let is_value = !first.is_ascii_lowercase() || value_number(word).is_some();
            return Ok(if is_value { Token::Value(word) } else { Token::Word(word) });
        }
        if starts_with_digit(self.rest.strip_prefix(['-', '+']).unwrap_or(self.rest)) {
            return self.number();
        }
        if let Some(mark) = PUNCTUATION.iter().find(|mark| self.take(mark)) {
            return Ok(Token::Punctuation(mark));
        }
        self.character();
        match first {
            '\'' => self.quoted(first).map(Token::QuotedAtom),
            '"' => self.quoted(first).map(Token::String),
            '$' => match self.character().ok_or("a character must follow `$`")? {
                '\\' => Ok(Token::Integer(u32::from(self.escape()?).into())),
                character => Ok(Token::Integer(u32::from(character).into())),
            },
            _ => Err(format!("{first:?} has no meaning here")),
        }
    }

    fn number(&mut self) -> Result<Token<'s>, String> {
        let digits = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let start = self.rest;
        let negative = self.take_while(|sign| "+-".contains(sign)) == "-";
        let mut whole = self.take_while(digits);
        if self.rest.strip_prefix('.').is_some_and(starts_with_digit) {
            self.take(".");
            if self.take_while(digits).ends_with(['e', 'E']) && (self.take("-") || self.take("+")) {
                self.take_while(digits);
            }
            let text = start[..start.len() - self.rest.len()].replace('_', "");
            let float = text.parse().ok().filter(|float: &f64| float.is_finite());
            return float.map(Token::Float).ok_or_else(|| "this is not a finite float".into());
        }
        let mut radix = 10;
        if self.take("#") {
            let base = whole.parse().ok().filter(|base| (2..=36).contains(base));
            radix = base.ok_or("the base of an integer must be from 2 to 36")?;
            whole = self.take_while(digits);
        }
        if whole.len() > MAX_DIGITS {
            return Err("this integer is too large".into());
        }
        let magnitude = BigInt::parse_bytes(whole.as_bytes(), radix);
        let magnitude =
            magnitude.ok_or_else(|| format!("this is not an integer in base {radix}"))?;
        Ok(Token::Integer(if negative { -magnitude } else { magnitude }))
    }

    /// What stands before the closing quote. It may not span lines, so that a file means the
    /// same with either kind of line end.
    fn quoted(&mut self, quote: char) -> Result<String, String> {
        let mut text = String::new();
        loop {
            match self.character() {
                None | Some('\n' | '\r') => return Err(format!("the closing {quote} is missing")),
                Some('\\') => text.push(self.escape()?),
                Some(character) if character == quote => return Ok(text),
                Some(character) => text.push(character),
            }
        }
    }

    fn escape(&mut self) -> Result<char, String> {
        Ok(match self.character() {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('s') => ' ',
            Some('e') => '\x1B',
            Some(literal @ ('\\' | '\'' | '"')) => literal,
            Some('x') if self.take("{") => {
                let digits = self.take_while(|digit| digit.is_ascii_hexdigit());
                let character = u32::from_str_radix(digits, 16).ok().and_then(char::from_u32);
                character.filter(|_| self.take("}")).ok_or("`\\x{...}` must hold a character")?
            }
            _ => return Err(r#"an escape is one of \n \r \t \s \e \\ \' \" \x{...}"#.into()),
        })
    }
}
