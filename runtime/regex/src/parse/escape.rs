//! What follows a backslash, and the names and numbers by which groups are referred to.

use super::{Parsed, Parser};
use crate::properties::{self, ascii_class, unicode_class};
use crate::set::{CharSet, MAX_CHARACTER};
use crate::syntax::{Anchor, NO_SUCH_GROUP, Node, Reference, SyntaxError, Target};

pub(super) const MAX_GROUPS: u32 = 65535;
const MAX_NAME_LENGTH: usize = 128;

const PERL_ONLY: &str = r"PCRE2 does not support \F, \L, \l, \N{name}, \U, or \u";
const DIGITS_MISSING: &str = r"digits missing after \x or in \x{} or \o{} or \N{U+}";
const MALFORMED_PROPERTY: &str = r"malformed \P or \p sequence";
const MALFORMED_G: &str =
    r"\g is not followed by a braced, angle-bracketed, or quoted name/number or by a plain number";

pub(super) enum Escape {
    Character(u32),
    Set(CharSet),
    /// The letter of an escape whose meaning depends on whether it is in a class.
    Other(u8),
}

impl Parser<'_> {
    /// An escape outside a class, after its backslash.
    pub(super) fn escape_item(&mut self) -> Parsed<()> {
        let unicode = self.has_unicode_words();
        let node = match self.numbered_backreference()? {
            Some(node) => node,
            None => match self.escape()? {
                Escape::Character(character) => {
                    self.literal(character);
                    return Ok(());
                }
                Escape::Set(set) => self.set_node(set),
                Escape::Other(b'A') => Node::Anchor(Anchor::SubjectStart),
                Escape::Other(b'G') => Node::Anchor(Anchor::SearchStart),
                Escape::Other(b'Z') => Node::Anchor(Anchor::LastLineEnd),
                Escape::Other(b'z') => Node::Anchor(Anchor::SubjectEnd),
                Escape::Other(b'C') => Node::AnyByte,
                Escape::Other(b'K') => Node::ResetStart,
                Escape::Other(b'N') => self.not_newline(),
                Escape::Other(b'R') => Node::LineBreak,
                Escape::Other(b'X') => Node::Grapheme,
                Escape::Other(b'g') => self.g_reference()?,
                Escape::Other(b'k') => self.k_reference()?,
                Escape::Other(letter) => {
                    Node::Anchor(Anchor::WordBoundary { negated: letter == b'B', unicode })
                }
            },
        };
        self.push(node);
        Ok(())
    }

    pub(super) fn has_unicode_words(&self) -> bool {
        self.settings.unicode_properties && !self.flags.ascii_word
    }

    /// A number is a backreference if it is below 10, starts with 8 or 9, or names an earlier
    /// group. Otherwise it is an octal escape.
    fn numbered_backreference(&mut self) -> Parsed<Option<Node>> {
        let start = self.position;
        let Some(first @ b'1'..=b'9') = self.peek() else { return Ok(None) };
        let number = self.decimal().unwrap_or(0);
        if number >= 10 && first < b'8' && number > self.last_group {
            self.position = start;
            return Ok(None);
        }
        if number > MAX_GROUPS {
            return self.fail("subpattern number is too big");
        }
        let reference = Reference { target: Target::Number(number), offset: self.position };
        self.backreference(reference).map(Some)
    }

    pub(super) fn escape(&mut self) -> Parsed<Escape> {
        if matches!(self.peek(), Some(b'0'..=b'7')) {
            return match self.number(8, 3).unwrap_or(0) {
                0x100.. if !self.settings.utf8 => {
                    self.fail(r"octal value is greater than \377 in 8-bit non-UTF-8 mode")
                }
                code => Ok(Escape::Character(code)),
            };
        }
        let Some(character) = self.next_character() else {
            return self.fail(r"\ at end of pattern");
        };
        let Some(letter) = u8::try_from(character).ok().filter(u8::is_ascii_alphabetic) else {
            return Ok(Escape::Character(character));
        };
        if let Some(set) = self.escaped_set(letter.to_ascii_lowercase())? {
            return Ok(Escape::Set(set.complement_if(letter.is_ascii_uppercase())));
        }
        Ok(Escape::Character(match letter {
            b'a' => 0x07,
            b'e' => 0x1B,
            b'f' => 0x0C,
            b'n' => 0x0A,
            b'r' => 0x0D,
            b't' => 0x09,
            b'c' => match self.next_character() {
                None => return self.fail(r"\c at end of pattern"),
                Some(code @ 0x20..0x7F) => u32::from((code as u8).to_ascii_uppercase() ^ 0x40),
                _ => return self.fail(r"\c must be followed by a printable ASCII character"),
            },
            b'o' if self.eat("{") => self.braced_code(8)?,
            b'o' => return self.fail(r"missing opening brace after \o"),
            b'x' if self.eat("{") => self.braced_code(16)?,
            b'x' => self.number(16, 2).map_or_else(|| self.fail(DIGITS_MISSING), Ok)?,
            b'N' if self.eat("{") => return self.named_character(),
            b'A' | b'B' | b'C' | b'G' | b'K' | b'N' | b'R' | b'X' | b'Z' => {
                return Ok(Escape::Other(letter));
            }
            b'b' | b'g' | b'k' | b'z' => return Ok(Escape::Other(letter)),
            b'F' | b'L' | b'l' | b'U' | b'u' => return self.fail(PERL_ONLY),
            _ => return self.fail(r"unrecognized character follows \"),
        }))
    }

    fn escaped_set(&mut self, letter: u8) -> Parsed<Option<CharSet>> {
        Ok(match letter {
            b'd' => self.named_class(b"digit", self.flags.ascii_digit),
            b's' => self.named_class(b"space", self.flags.ascii_space),
            b'w' => self.named_class(b"word", self.flags.ascii_word),
            b'h' => Some(properties::horizontal_space()),
            b'v' => Some(properties::vertical_space()),
            b'p' => Some(self.property()?),
            _ => None,
        })
    }

    pub(super) fn named_class(&self, name: &[u8], only_ascii: bool) -> Option<CharSet> {
        let unicode = self.settings.unicode_properties && !only_ascii;
        if unicode { unicode_class(name) } else { ascii_class(name) }
    }

    /// After `\N{`, where the brace may also belong to a quantifier.
    fn named_character(&mut self) -> Parsed<Escape> {
        if self.at_bounds() {
            self.position -= 1;
            return Ok(Escape::Other(b'N'));
        }
        self.skip_blanks();
        if !self.eat("U+") {
            return self.fail(PERL_ONLY);
        }
        if !self.settings.utf8 {
            self.take_while(|byte| byte.is_ascii_hexdigit() || byte == b' ');
            self.eat("}");
            return self.fail(r"\N{U+dddd} is supported only in Unicode (UTF) mode");
        }
        self.braced_code(16).map(Escape::Character)
    }

    fn braced_code(&mut self, radix: u32) -> Parsed<u32> {
        self.skip_blanks();
        if matches!(self.peek(), None | Some(b'}')) {
            return self.fail(DIGITS_MISSING);
        }
        let code = self.number(radix, usize::MAX).unwrap_or(0);
        if code > if self.settings.utf8 { MAX_CHARACTER } else { 0xFF } {
            return self.fail(r"character code point value in \x{} or \o{} is too large");
        }
        self.skip_blanks();
        if self.peek() != Some(b'}') {
            return self.fail_past(match radix {
                8 => r"non-octal character in \o{} (closing brace missing?)",
                _ => r"non-hex character in \x{} (closing brace missing?)",
            });
        }
        if char::from_u32(code).is_none() {
            return self.fail("disallowed Unicode code point (>= 0xd800 && <= 0xdfff)");
        }
        self.position += 1;
        Ok(code)
    }

    fn property(&mut self) -> Parsed<CharSet> {
        let mut name = String::new();
        if self.eat("{") {
            while !self.eat("}") {
                match self.next_character().and_then(char::from_u32) {
                    Some('\t'..='\r' | ' ' | '-' | '_') => {}
                    Some(character @ '&'..='z') => name.push(character),
                    _ => return self.fail(MALFORMED_PROPERTY),
                }
            }
        } else {
            let letter = self.next_character().and_then(char::from_u32);
            name.extend(letter.filter(char::is_ascii_alphabetic));
            if name.is_empty() {
                return self.fail(MALFORMED_PROPERTY);
            }
        }
        name.make_ascii_lowercase();
        let plain = name.strip_prefix('^').unwrap_or(&name);
        match properties::property(plain, self.flags.caseless) {
            Some(set) => Ok(set.complement_if(plain.len() != name.len())),
            None if matches!(plain.split_once([':', '=']), Some(("bc" | "bidiclass", _))) => {
                self.fail(r"\p{Bidi_Class:...} is not supported by joist")
            }
            None => self.fail(r"unknown property after \P or \p"),
        }
    }

    pub(super) fn backreference(&self, reference: Reference) -> Parsed<Node> {
        if matches!(reference.target, Target::Number(0)) {
            return self.fail(NO_SUCH_GROUP);
        }
        Ok(Node::Backreference(reference, self.folding()))
    }

    fn opening_delimiter(&mut self) -> Option<&'static str> {
        let pairs = [("{", "}"), ("<", ">"), ("'", "'")];
        pairs.into_iter().find(|pair| self.eat(pair.0)).map(|pair| pair.1)
    }

    fn g_reference(&mut self) -> Parsed<Node> {
        let start = self.position;
        let Some(closing) = self.opening_delimiter() else {
            let Some(reference) = self.group_number()? else { return self.fail(MALFORMED_G) };
            return self.backreference(reference);
        };
        let braced = closing == "}";
        if braced {
            self.skip_blanks();
        }
        let number = self.group_number().map_err(|error| SyntaxError { offset: start, ..error })?;
        let reference = match number {
            None => self.group_name(closing)?,
            Some(reference) => {
                if braced {
                    self.skip_blanks();
                }
                if !self.eat(closing) {
                    return self.fail("syntax error in subpattern number (missing terminator?)");
                }
                Reference { offset: self.position, ..reference }
            }
        };
        if braced { self.backreference(reference) } else { Ok(Node::Call(reference)) }
    }

    fn k_reference(&mut self) -> Parsed<Node> {
        let Some(closing) = self.opening_delimiter() else {
            return self.fail(r"\k is not followed by a braced, angle-bracketed, or quoted name");
        };
        let reference = self.group_name(closing)?;
        self.backreference(reference)
    }

    /// A group's number. With a sign it is relative to the group opened last.
    pub(super) fn group_number(&mut self) -> Parsed<Option<Reference>> {
        let start = self.position;
        let sign = ["+", "-"].into_iter().find(|sign| self.eat(sign));
        let Some(count) = self.decimal() else {
            self.position = start;
            return Ok(None);
        };
        let number = match sign {
            _ if count > MAX_GROUPS => return self.fail("subpattern number is too big"),
            None => count,
            Some(_) if count == 0 => return self.fail("a relative value of zero is not allowed"),
            Some("+") => self.last_group + count,
            Some(_) if count > self.last_group => return self.fail(NO_SUCH_GROUP),
            Some(_) => self.last_group + 1 - count,
        };
        Ok(Some(Reference { target: Target::Number(number), offset: self.position }))
    }

    pub(super) fn group_name(&mut self, closing: &str) -> Parsed<Reference> {
        let (name, offset) = self.name(closing)?;
        Ok(Reference { target: Target::Name(name), offset })
    }

    /// A name with its closing delimiter, and where it starts.
    pub(super) fn name(&mut self, closing: &str) -> Parsed<(Vec<u8>, usize)> {
        if closing == "}" {
            self.skip_blanks();
        }
        let start = self.position;
        if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return self.fail_past("subpattern name must start with a non-digit");
        }
        while let Some((character, length)) = self.text().character(self.position)
            && properties::is_word(character, self.settings.utf8)
        {
            self.position += length;
        }
        let name = self.pattern[start..self.position].to_vec();
        if name.is_empty() {
            return self.fail("subpattern name expected");
        }
        if name.len() > MAX_NAME_LENGTH {
            return self.fail("subpattern name is too long (maximum 128 code units)");
        }
        if closing == "}" {
            self.skip_blanks();
        }
        if !self.eat(closing) {
            return self.fail("syntax error in subpattern name (missing terminator?)");
        }
        Ok((name, start))
    }
}
