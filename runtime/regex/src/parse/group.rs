//! What follows an opening parenthesis: groups, assertions, conditions, calls, options and verbs.

use super::escape::MAX_GROUPS;
use super::{MISSING_PARENTHESIS, OpenGroup, Parsed, Parser};
use crate::syntax::{
    Condition, GroupKind, Look, MAX_NESTING, NO_SUCH_GROUP, Node, Reference, SyntaxError, Target,
    Verb,
};

/// The release of PCRE2 whose behaviour is followed.
const VERSION: (u32, u32) = (10, 47);

const MAX_NAMES: usize = 10_000;

const fn look(behind: bool, negative: bool, atomic: bool) -> Look {
    Look { behind, negative, atomic }
}

/// Each assertion, with its three spellings.
const ASSERTIONS: [(Look, [&str; 3]); 6] = [
    (look(false, false, true), ["?=", "*pla:", "*positive_lookahead:"]),
    (look(false, true, true), ["?!", "*nla:", "*negative_lookahead:"]),
    (look(true, false, true), ["?<=", "*plb:", "*positive_lookbehind:"]),
    (look(true, true, true), ["?<!", "*nlb:", "*negative_lookbehind:"]),
    (look(false, false, false), ["?*", "*napla:", "*non_atomic_positive_lookahead:"]),
    (look(true, false, false), ["?<*", "*naplb:", "*non_atomic_positive_lookbehind:"]),
];

impl Parser<'_> {
    /// After the opening parenthesis.
    pub(super) fn open_group(&mut self) -> Parsed<()> {
        let start = self.position - 1;
        self.repeatable = false;
        if !matches!(self.rest(), [b'?', ..] | [b'*', _, ..]) || self.rest().starts_with(b"*)") {
            let kind = match self.flags.no_auto_capture {
                true => GroupKind::Plain,
                false => GroupKind::Capture(self.new_number()?),
            };
            return self.enter(kind, start);
        }
        if let Some(look) = self.assertion() {
            self.enter_assertion(look)
        } else if self.eat("?>") || self.eat("*atomic:") {
            self.enter(GroupKind::Atomic, start)
        } else if self.eat("*") {
            self.verb()
        } else if self.eat("?|") {
            self.enter(GroupKind::Plain, start)?;
            self.current.shared_numbers = Some((self.last_group, self.last_group));
            Ok(())
        } else if self.eat("?(") {
            self.conditional(start)
        } else if self.eat("?<") || self.eat("?P<") {
            self.named_group(">", start)
        } else if self.eat("?'") {
            self.named_group("'", start)
        } else if self.eat("?C") {
            self.callout()
        } else if self.eat("?[") {
            self.fail("extended character classes, (?[...]), are not supported by joist")
        } else {
            self.position += 1;
            match self.reference_item()? {
                Some(node) => self.push(node),
                None => self.options(start)?,
            }
            Ok(())
        }
    }

    fn assertion(&mut self) -> Option<Look> {
        let mut assertions = ASSERTIONS.iter();
        assertions.find(|entry| entry.1.iter().any(|text| self.eat(text))).map(|entry| entry.0)
    }

    fn enter_assertion(&mut self, look: Look) -> Parsed<()> {
        // However a lookbehind is spelled, PCRE2 reports its errors as if it began with `(?<=`.
        self.enter(GroupKind::Look(look), self.position.saturating_sub("(?<=".len()))
    }

    fn enter(&mut self, kind: GroupKind, offset: usize) -> Parsed<()> {
        if self.enclosing.len() == MAX_NESTING {
            return self.fail("more than 250 nested groups are not supported by joist");
        }
        let inner = OpenGroup::new(kind, offset, self.flags);
        self.enclosing.push(std::mem::replace(&mut self.current, inner));
        Ok(())
    }

    pub(super) fn next_branch(&mut self) {
        self.repeatable = false;
        self.current.branches.push(std::mem::take(&mut self.current.nodes));
        if let Some((first, highest)) = &mut self.current.shared_numbers {
            *highest = self.last_group.max(*highest);
            self.last_group = *first;
        }
    }

    pub(super) fn close_group(&mut self) -> Parsed<()> {
        let Some(outer) = self.enclosing.pop() else {
            return self.fail("unmatched closing parenthesis");
        };
        let inner = std::mem::replace(&mut self.current, outer);
        self.flags = inner.outer_flags;
        if let Some((_, highest)) = inner.shared_numbers {
            self.last_group = self.last_group.max(highest);
        }
        let is_condition = self.current.nodes.is_empty()
            && self.current.branches.is_empty()
            && matches!(self.current.kind, GroupKind::Conditional(Condition::Assertion));
        self.push(Node::Group(Box::new(inner.close(self.position))));
        self.repeatable = !is_condition;
        Ok(())
    }

    fn new_number(&mut self) -> Parsed<u32> {
        if self.last_group == MAX_GROUPS {
            return self.fail("too many capturing groups (maximum 65535)");
        }
        self.last_group += 1;
        self.group_count = self.group_count.max(self.last_group);
        Ok(self.last_group)
    }

    fn named_group(&mut self, closing: &str, start: usize) -> Parsed<()> {
        let (name, _) = self.name(closing)?;
        let number = self.new_number()?;
        if self.names.len() == MAX_NAMES {
            return self.fail("too many named subpatterns (maximum 10000)");
        }
        match self.names.iter().find(|entry| entry.1 == number) {
            Some(entry) if entry.0 == name => {}
            Some(_) => {
                return self
                    .fail("different names for subpatterns of the same number are not allowed");
            }
            None if !self.flags.duplicate_names && self.names.iter().any(|old| old.0 == name) => {
                return self
                    .fail("two named subpatterns have the same name (PCRE2_DUPNAMES not set)");
            }
            None => {
                let place = self.names.partition_point(|entry| entry.0 <= name);
                self.names.insert(place, (name, number));
            }
        }
        self.enter(GroupKind::Capture(number), start)
    }

    /// A call or a backreference, after `(?`.
    fn reference_item(&mut self) -> Parsed<Option<Node>> {
        if self.eat("&") || self.eat("P>") {
            return Ok(Some(Node::Call(self.group_name(")")?)));
        }
        if self.eat("P=") {
            let reference = self.group_name(")")?;
            return self.backreference(reference).map(Some);
        }
        if self.eat("P") {
            let is_cut_short = self.peek().is_none();
            let unknown = "unrecognized character after (?P";
            return self.fail_past(if is_cut_short { MISSING_PARENTHESIS } else { unknown });
        }
        let (reference, unclosed) = if self.eat("R") {
            let unclosed = "(?R (recursive pattern call) must be followed by a closing parenthesis";
            (Reference { target: Target::Number(0), offset: self.position }, unclosed)
        } else if let Some(reference) = self.group_number()? {
            (reference, MISSING_PARENTHESIS)
        } else if self.eat("+") {
            return self.fail_past("digit expected after (?+");
        } else {
            return Ok(None);
        };
        if self.peek() == Some(b'(') {
            return self.fail("calls that return capture groups are not supported by joist");
        }
        if self.eat(")") { Ok(Some(Node::Call(reference))) } else { self.fail(unclosed) }
    }

    /// Letters that switch options, after `(?`.
    fn options(&mut self, start: usize) -> Parsed<()> {
        let mut flags = self.flags;
        let (mut on, mut may_negate) = (true, true);
        if self.eat("^") {
            (flags.caseless, flags.multiline, flags.dotall) = (false, false, false);
            (flags.extended, flags.extended_classes) = (false, false);
            (flags.no_auto_capture, flags.restricted_case, may_negate) = (false, false, false);
        }
        let mut has_xx = false;
        loop {
            match self.next_character().and_then(char::from_u32) {
                None => return self.fail(MISSING_PARENTHESIS),
                Some(')') => break,
                Some(':') => break self.enter(GroupKind::Plain, start)?,
                Some('-') if may_negate => (on, may_negate) = (false, false),
                Some('-') => return self.fail("invalid hyphen in option setting"),
                Some('i') => flags.caseless = on,
                Some('m') => flags.multiline = on,
                Some('n') => flags.no_auto_capture = on,
                Some('r') => flags.restricted_case = on,
                Some('s') => flags.dotall = on,
                Some('x') => {
                    has_xx |= self.eat("x");
                    (flags.extended, flags.extended_classes) = (on, on && has_xx);
                }
                Some('J') => flags.duplicate_names = on,
                Some('U') => flags.ungreedy = on,
                Some('a') if self.eat("D") => flags.ascii_digit = on,
                Some('a') if self.eat("S") => flags.ascii_space = on,
                Some('a') if self.eat("W") => flags.ascii_word = on,
                Some('a') if self.eat("T") => flags.ascii_posix_digit = on,
                Some('a') => {
                    (flags.ascii_posix, flags.ascii_posix_digit) = (on, on);
                    if !self.eat("P") {
                        (flags.ascii_digit, flags.ascii_space, flags.ascii_word) = (on, on, on);
                    }
                }
                Some(_) => return self.fail("unrecognized character after (? or (?-"),
            }
        }
        self.flags = flags;
        Ok(())
    }

    /// After `(?(`.
    fn conditional(&mut self, start: usize) -> Parsed<()> {
        if matches!(self.peek(), Some(b'?' | b'*')) {
            if self.eat("?C") {
                self.callout()?;
                self.eat("(");
            }
            let offset = self.position;
            let Some(look) = self.assertion().filter(|look| look.atomic) else {
                let message = "atomic assertion expected after (?( or (?(?C)";
                return Err(SyntaxError { message, offset });
            };
            self.enter(GroupKind::Conditional(Condition::Assertion), start)?;
            return self.enter_assertion(look);
        }
        let condition = self.condition()?;
        if !self.eat(")") {
            return self.fail("missing closing parenthesis for condition");
        }
        self.enter(GroupKind::Conditional(condition), start)
    }

    fn condition(&mut self) -> Parsed<Condition> {
        if self.peek().is_none() {
            return self.fail(MISSING_PARENTHESIS);
        }
        if let Some(reference) = self.group_number()? {
            return match reference.target {
                Target::Number(0) => self.fail(NO_SUCH_GROUP),
                _ => Ok(Condition::IsSet(Reference { offset: self.position - 2, ..reference })),
            };
        }
        if self.eat("<") {
            return self.group_name(">").map(Condition::IsSet);
        }
        if self.eat("'") {
            return self.group_name("'").map(Condition::IsSet);
        }
        if self.eat("VERSION>=") {
            return Ok(Condition::Constant(VERSION >= self.version()?));
        }
        if self.eat("VERSION=") {
            return Ok(Condition::Constant(VERSION == self.version()?));
        }
        let in_call = self.eat("R&");
        let (name, offset) = self.name(")")?;
        self.position -= 1;
        let number =
            name.strip_prefix(b"R").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let is_group = self.names.iter().any(|entry| entry.0 == name);
        let reference = |target| Reference { target, offset };
        Ok(match (&name[..], number) {
            _ if in_call => Condition::InCall(reference(Target::Name(name))),
            (b"DEFINE", _) => Condition::Define,
            (b"R", _) | (_, Some(0)) if !is_group => Condition::InAnyCall,
            (_, Some(number)) if !is_group => Condition::InCall(reference(Target::Number(number))),
            _ => Condition::IsSet(reference(Target::Name(name))),
        })
    }

    fn version(&mut self) -> Parsed<(u32, u32)> {
        const MALFORMED: &str = "syntax error or number too big in (?(VERSION condition";
        let major = self.decimal();
        let minor = if self.eat(".") { self.decimal() } else { Some(0) };
        match major.zip(minor) {
            Some(version) if self.peek() == Some(b')') => Ok(version),
            _ if major.is_none() => self.fail(MALFORMED),
            _ => self.fail_past(MALFORMED),
        }
    }

    /// After `(?C`. Erlang has no way to receive a callout, so it is only checked.
    fn callout(&mut self) -> Parsed<()> {
        match self.peek() {
            None | Some(b')' | b'0'..=b'9') => {
                if self.decimal() > Some(255) {
                    return self.fail("number after (?C is greater than 255");
                }
            }
            Some(opening @ (b'`' | b'\'' | b'"' | b'^' | b'%' | b'#' | b'$' | b'{')) => {
                let closing = if opening == b'{' { b'}' } else { opening };
                let offset = self.position;
                // A doubled delimiter stands for itself.
                while self.position == offset || self.peek() == Some(closing) {
                    self.position += 1;
                    self.take_while(|byte| byte != closing);
                    if self.next_character().is_none() {
                        let message =
                            "missing terminating delimiter for callout with string argument";
                        return Err(SyntaxError { message, offset });
                    }
                }
            }
            Some(_) => return self.fail_past("unrecognized string delimiter follows (?C"),
        }
        if self.eat(")") { Ok(()) } else { self.fail("closing parenthesis for (?C expected") }
    }

    /// After `(*`.
    fn verb(&mut self) -> Parsed<()> {
        const MALFORMED: &str = "(*VERB) not recognized or malformed";
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let mut node = match word {
            b"" | b"MARK" => Node::Verb(Verb::Mark, Vec::new()),
            b"COMMIT" => Node::Verb(Verb::Commit, Vec::new()),
            b"PRUNE" => Node::Verb(Verb::Prune, Vec::new()),
            b"SKIP" => Node::Verb(Verb::Skip, Vec::new()),
            b"THEN" => Node::Verb(Verb::Then, Vec::new()),
            b"F" | b"FAIL" => Node::Fail,
            b"ACCEPT" => Node::Accept,
            b"sr" | b"script_run" | b"asr" | b"atomic_script_run" => {
                return self.fail("script runs are not supported by joist");
            }
            b"scs" | b"scan_substring" => {
                return self.fail("(*scan_substring:...) is not supported by joist");
            }
            [b'a'..=b'z', ..] => {
                const UNKNOWN: &str = "(*alpha_assertion) not recognized";
                return match self.peek() {
                    None => self.fail(MISSING_PARENTHESIS),
                    Some(b':') => self.fail(UNKNOWN),
                    Some(_) => self.fail_past(UNKNOWN),
                };
            }
            _ => return self.fail(MALFORMED),
        };
        let name = if self.eat(":") { self.take_while(|byte| byte != b')') } else { b"" };
        if self.peek() != Some(b')') {
            return self.fail(MALFORMED);
        }
        if name.is_empty() && matches!(node, Node::Verb(Verb::Mark, _)) {
            return self.fail("(*MARK) must have an argument");
        }
        self.position += 1;
        if let Node::Verb(_, argument) = &mut node {
            *argument = name.to_vec();
        }
        self.push(node);
        Ok(())
    }
}
