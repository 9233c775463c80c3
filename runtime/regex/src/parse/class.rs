//! Character classes in square brackets.

use super::escape::Escape;
use super::{Parsed, Parser};
use crate::set::CharSet;
use crate::syntax::{Anchor, Node};

const INVALID_RANGE: &str = "invalid range in character class";
const COLLATING: &str = "POSIX collating elements are not supported";

enum Member {
    Character(u32),
    Set(CharSet),
}

impl<'a> Parser<'a> {
    /// After the opening bracket.
    pub(super) fn class(&mut self) -> Parsed<()> {
        let unicode = self.has_unicode_words();
        let node = if self.eat("[:<:]]") {
            Node::Anchor(Anchor::WordStart { unicode })
        } else if self.eat("[:>:]]") {
            Node::Anchor(Anchor::WordEnd { unicode })
        } else if self.posix_name()?.is_some() {
            return self.fail("POSIX named classes are supported only within a class");
        } else {
            let set = self.members()?;
            self.set_node(set)
        };
        self.push(node);
        Ok(())
    }

    fn members(&mut self) -> Parsed<CharSet> {
        let negated = self.eat_syntax("^");
        let mut set = CharSet::default();
        loop {
            match self.member()? {
                Member::Set(members) => {
                    if self.peek() == Some(b'-') && !matches!(self.rest(), b"-" | [_, b']', ..]) {
                        return self.fail_past(INVALID_RANGE);
                    }
                    set = set.union(&members);
                }
                Member::Character(first) => {
                    let last = self.range_end(first)?;
                    self.note_literal(first);
                    self.note_literal(last);
                    self.folding().insert(&mut set, (first, last));
                }
            }
            if self.eat_syntax("]") {
                return Ok(set.complement_if(negated));
            }
        }
    }

    fn range_end(&mut self, first: u32) -> Parsed<u32> {
        let before = (self.position, self.quoting);
        if !self.eat_syntax("-") || self.eat_syntax("]") {
            (self.position, self.quoting) = before;
            return Ok(first);
        }
        match self.member()? {
            Member::Character(last) if last >= first => Ok(last),
            Member::Character(_) => self.fail("range out of order in character class"),
            Member::Set(_) => self.fail(INVALID_RANGE),
        }
    }

    /// Skips `\Q`, `\E` and ignored spaces, then consumes `syntax` if it comes next, unquoted.
    fn eat_syntax(&mut self, syntax: &str) -> bool {
        loop {
            if self.eat("\\E") {
                self.quoting = false;
            } else if self.quoting {
                return false;
            } else if self.eat("\\Q") {
                self.quoting = true;
            } else if !(self.flags.extended_classes && (self.eat(" ") || self.eat("\t"))) {
                return self.eat(syntax);
            }
        }
    }

    fn member(&mut self) -> Parsed<Member> {
        if self.eat_syntax("\\") {
            return match self.escape()? {
                Escape::Character(character) => Ok(Member::Character(character)),
                Escape::Set(set) => Ok(Member::Set(set)),
                Escape::Other(b'b') => Ok(Member::Character(0x08)),
                Escape::Other(letter @ (b'g' | b'k')) => Ok(Member::Character(letter.into())),
                Escape::Other(b'N') => self.fail(r"\N is not supported in a class"),
                Escape::Other(_) => self.fail("escape sequence is invalid in character class"),
            };
        }
        let Some(character) = self.next_character() else {
            return self.fail("missing terminating ] for character class");
        };
        if character == u32::from(b'[')
            && !self.quoting
            && let Some(name) = self.posix_name()?
        {
            return self.posix_class(name).map(Member::Set);
        }
        Ok(Member::Character(character))
    }

    /// Takes `:name:]`, if that is what follows the bracket just read.
    fn posix_name(&mut self) -> Parsed<Option<&'a [u8]>> {
        let [mark @ (b':' | b'.' | b'='), inside @ ..] = self.rest() else { return Ok(None) };
        let mut length = 0;
        loop {
            length += match &inside[length..] {
                [b'\\', b']' | b'\\', ..] => 2,
                [last, b']', ..] if last == mark => break,
                [b'[', next, ..] if next == mark => return Ok(None),
                [] | [b']', ..] => return Ok(None),
                _ => 1,
            };
        }
        self.position += length + 3;
        if *mark == b':' { Ok(Some(&inside[..length])) } else { self.fail(COLLATING) }
    }

    fn posix_class(&self, name: &[u8]) -> Parsed<CharSet> {
        let plain = name.strip_prefix(b"^").unwrap_or(name);
        let is_digit = matches!(plain, b"digit" | b"xdigit");
        let only_ascii = !self.settings.unicode_properties
            || self.flags.ascii_posix
            || (is_digit && self.flags.ascii_posix_digit);
        let ignores_case =
            self.flags.caseless && only_ascii && matches!(plain, b"upper" | b"lower");
        match self.named_class(if ignores_case { b"alpha" } else { plain }, only_ascii) {
            Some(set) => Ok(set.complement_if(plain.len() != name.len())),
            None => self.fail("unknown POSIX class name"),
        }
    }
}
