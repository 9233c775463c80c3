//! Parses PCRE2's pattern syntax. This file has the main loop, literals and quantifiers.

mod class;
mod escape;
mod group;
mod prologue;

use crate::properties::CaseFolding;
use crate::set::CharSet;
use crate::settings::{Flags, Newline, Settings};
use crate::syntax::{
    Anchor, DOT_SET, Greediness, Group, GroupKind, MAX_NODES, Node, Repetition, SyntaxError,
    TOO_LARGE, Tree, UNBOUNDED,
};
use crate::text::{Text, newline_characters};

type Parsed<T> = Result<T, SyntaxError>;

const MAX_REPEAT: u32 = 65535;
const MISSING_PARENTHESIS: &str = "missing closing parenthesis";

struct Parser<'a> {
    pattern: &'a [u8],
    position: usize,
    settings: Settings,
    flags: Flags,
    /// Between `\Q` and `\E`.
    quoting: bool,
    /// Whether a quantifier may come next.
    repeatable: bool,
    current: OpenGroup,
    enclosing: Vec<OpenGroup>,
    /// The number of the group opened last, which `(?|` resets at each branch.
    last_group: u32,
    group_count: u32,
    node_count: usize,
    sets: Vec<CharSet>,
    names: Vec<(Vec<u8>, u32)>,
    mentions_cr_or_lf: bool,
}

/// A group whose closing parenthesis is still to come.
struct OpenGroup {
    kind: GroupKind,
    offset: usize,
    branches: Vec<Vec<Node>>,
    nodes: Vec<Node>,
    outer_flags: Flags,
    /// For `(?|`: the group number that each branch starts from, and the highest so far.
    shared_numbers: Option<(u32, u32)>,
}

impl OpenGroup {
    fn new(kind: GroupKind, offset: usize, outer_flags: Flags) -> Self {
        let (branches, nodes) = (Vec::new(), Vec::new());
        Self { kind, offset, branches, nodes, outer_flags, shared_numbers: None }
    }

    fn close(mut self, end: usize) -> Group {
        self.branches.push(self.nodes);
        Group { kind: self.kind, branches: self.branches, offset: self.offset, end }
    }
}

pub fn parse(pattern: &[u8], settings: Settings) -> Parsed<Tree> {
    let mut parser = Parser {
        pattern,
        position: 0,
        settings,
        flags: settings.flags,
        quoting: false,
        repeatable: false,
        current: OpenGroup::new(GroupKind::Plain, 0, settings.flags),
        enclosing: Vec::new(),
        last_group: 0,
        group_count: 0,
        node_count: 0,
        sets: Vec::new(),
        names: Vec::new(),
        mentions_cr_or_lf: false,
    };
    parser.prologue()?;
    // This is `DOT_SET`. It comes after the prologue, which can change the newline.
    parser.sets.push(CharSet::of(newline_characters(parser.settings.newline)).complement());
    while parser.position < pattern.len() {
        parser.item()?;
        if parser.node_count > MAX_NODES {
            return Err(TOO_LARGE);
        }
    }
    if !parser.enclosing.is_empty() {
        return parser.fail(MISSING_PARENTHESIS);
    }
    let Parser { current, settings, group_count, sets, names, mentions_cr_or_lf, .. } = parser;
    Ok(Tree {
        root: current.close(pattern.len()),
        settings,
        group_count,
        sets,
        names,
        mentions_cr_or_lf,
    })
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, message: &'static str) -> Parsed<T> {
        Err(SyntaxError { message, offset: self.position })
    }

    /// Fails with the offset after the offending character, which comes next.
    fn fail_past<T>(&mut self, message: &'static str) -> Parsed<T> {
        self.next_character();
        self.fail(message)
    }

    fn text(&self) -> Text<'a> {
        Text::new(self.pattern, &self.settings)
    }

    fn rest(&self) -> &'a [u8] {
        &self.pattern[self.position..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected.as_bytes());
        self.position += if found { expected.len() } else { 0 };
        found
    }

    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| accept(byte)).count();
        self.position += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
    }

    fn next_character(&mut self) -> Option<u32> {
        let (character, length) = self.text().character(self.position)?;
        self.position += length;
        Some(character)
    }

    /// A number of at most `max_digits` digits. It saturates.
    fn number(&mut self, radix: u32, max_digits: usize) -> Option<u32> {
        let digits = self.rest().iter().take(max_digits);
        let digits = digits.map_while(|&byte| char::from(byte).to_digit(radix));
        self.position += digits.clone().count();
        digits.reduce(|value, digit| value.saturating_mul(radix).saturating_add(digit))
    }

    fn decimal(&mut self) -> Option<u32> {
        self.number(10, usize::MAX)
    }

    fn push(&mut self, node: Node) {
        self.repeatable = match node {
            Node::Anchor(Anchor::WordStart { .. } | Anchor::WordEnd { .. }) => true,
            Node::Anchor(_) | Node::ResetStart | Node::Fail | Node::Verb(..) => false,
            _ => true,
        };
        self.node_count += 1;
        self.current.nodes.push(node);
    }

    fn set_node(&mut self, set: CharSet) -> Node {
        self.sets.push(set);
        Node::Set(self.sets.len() as u32 - 1)
    }

    fn push_set(&mut self, set: CharSet) {
        let node = self.set_node(set);
        self.push(node);
    }

    fn folding(&self) -> CaseFolding {
        match self.settings.utf8 || self.settings.unicode_properties {
            _ if !self.flags.caseless => CaseFolding::Exact,
            false => CaseFolding::Ascii,
            true if self.flags.restricted_case => CaseFolding::Restricted,
            true => CaseFolding::Unicode,
        }
    }

    fn note_literal(&mut self, character: u32) {
        self.mentions_cr_or_lf |= matches!(character, 0x0A | 0x0D);
    }

    fn literal(&mut self, character: u32) {
        self.note_literal(character);
        let may_have_cases = character >= 0x80 || (character as u8).is_ascii_alphabetic();
        if self.flags.caseless && may_have_cases {
            let mut cases = CharSet::default();
            self.folding().insert(&mut cases, (character, character));
            self.push_set(cases);
        } else {
            self.push(Node::Character(character));
        }
    }

    /// `\N`, and a dot that does not match everything.
    fn not_newline(&self) -> Node {
        if self.settings.newline != Newline::CrLf {
            return Node::Set(DOT_SET);
        }
        let branches = vec![vec![Node::Anchor(Anchor::NotAtNewline), Node::Set(DOT_SET)]];
        let (offset, end) = (self.position, self.position);
        Node::Group(Box::new(Group { kind: GroupKind::Plain, branches, offset, end }))
    }

    /// Skips one `\Q`, `\E`, comment or, in extended mode, white space. Returns whether it did.
    fn skip_ignored(&mut self) -> Parsed<bool> {
        if self.eat("\\E") {
            self.quoting = false;
        } else if self.quoting {
            return Ok(false);
        } else if self.eat("\\Q") {
            self.quoting = true;
        } else if self.eat("(?#") {
            self.take_while(|byte| byte != b')');
            if !self.eat(")") {
                return self.fail("missing ) after (?# comment");
            }
        } else if !self.flags.extended {
            return Ok(false);
        } else if self.eat("#") {
            let text = self.text();
            let mut starts = (self.position..self.pattern.len()).filter(|&at| text.is_boundary(at));
            self.position = starts.find_map(|at| text.newline_end(at)).unwrap_or(text.bytes.len());
        } else if let Some((
            0x09..=0x0D | 0x20 | 0x85 | 0x200E | 0x200F | 0x2028 | 0x2029,
            length,
        )) = self.text().character(self.position)
        {
            self.position += length;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn item(&mut self) -> Parsed<()> {
        if self.skip_ignored()? {
            return Ok(());
        }
        let Some(character) = self.next_character() else { return Ok(()) };
        let multiline = self.flags.multiline;
        match u8::try_from(character).ok().filter(|_| !self.quoting) {
            Some(b'\\') => self.escape_item()?,
            Some(b'[') => self.class()?,
            Some(b'(') => self.open_group()?,
            Some(b')') => self.close_group()?,
            Some(b'|') => self.next_branch(),
            Some(b'^') => self.push(Node::Anchor(Anchor::Caret { multiline })),
            Some(b'$') => self.push(Node::Anchor(Anchor::Dollar { multiline })),
            Some(b'.') if self.flags.dotall => self.push_set(CharSet::default().complement()),
            Some(b'.') => self.push(self.not_newline()),
            Some(b'*') => self.repeat(0, UNBOUNDED)?,
            Some(b'+') => self.repeat(1, UNBOUNDED)?,
            Some(b'?') => self.repeat(0, 1)?,
            Some(b'{') if self.at_bounds() => {
                let (min, max) = self.bounds()?;
                self.repeat(min, max)?;
            }
            _ => self.literal(character),
        }
        Ok(())
    }

    /// Whether the brace just read starts a quantifier. Otherwise it is a literal.
    fn at_bounds(&self) -> bool {
        let rest = self.rest();
        let length = rest.iter().take_while(|byte| b"0123456789, \t".contains(byte)).count();
        let numbers = || rest[..length].split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        rest.get(length) == Some(&b'}')
            && numbers().count() <= 2
            && numbers().any(|number| !number.is_empty())
            && numbers().flatten().all(u8::is_ascii_digit)
    }

    fn bounds(&mut self) -> Parsed<(u32, u32)> {
        let min = self.bound()?.unwrap_or(0);
        let max = if self.eat(",") { self.bound()?.unwrap_or(UNBOUNDED) } else { min };
        if max < min {
            return self.fail("numbers out of order in {} quantifier");
        }
        self.eat("}");
        Ok((min, max))
    }

    fn bound(&mut self) -> Parsed<Option<u32>> {
        self.skip_blanks();
        let bound = self.decimal();
        if bound > Some(MAX_REPEAT) {
            return self.fail("number too big in {} quantifier");
        }
        self.skip_blanks();
        Ok(bound)
    }

    fn repeat(&mut self, min: u32, max: u32) -> Parsed<()> {
        let Some(node) = self.current.nodes.pop().filter(|_| self.repeatable) else {
            return self.fail("quantifier does not follow a repeatable item");
        };
        while self.skip_ignored()? {}
        let greediness = if !self.quoting && self.eat("+") {
            Greediness::Possessive
        } else if (!self.quoting && self.eat("?")) != self.flags.ungreedy {
            Greediness::Lazy
        } else {
            Greediness::Greedy
        };
        self.current.nodes.push(match node {
            // PCRE2 reads `[[:<:]]` as `\b(?=\w)`, so a quantifier applies to the lookaround only.
            Node::Anchor(Anchor::WordStart { unicode } | Anchor::WordEnd { unicode })
                if min == 0 =>
            {
                Node::Anchor(Anchor::WordBoundary { negated: false, unicode })
            }
            Node::Anchor(_) => node,
            _ => Node::Repeat(Box::new(node), Repetition { min, max, greediness }),
        });
        self.repeatable = false;
        Ok(())
    }
}
