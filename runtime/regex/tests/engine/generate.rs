//! Generates random patterns, settings, subjects and search options.
//!
//! Patterns and subjects draw on the same few characters, so that many searches find a match.

use fastrand::Rng;
use joist_regex::{Flags, Newline, SearchOptions, Settings};

// Each table is a list of pieces, separated by white space.
const PROLOGUES: &str = "(*UTF) (*UTF8) (*UCP) (*NOTEMPTY) (*NOTEMPTY_ATSTART) (*NO_START_OPT)
    (*CASELESS_RESTRICT) (*CR) (*LF) (*CRLF) (*NUL) (*ANYCRLF) (*ANY) (*BSR_ANYCRLF) (*BSR_UNICODE)
    (*LIMIT_MATCH=900) (*LIMIT_DEPTH=90) (*LIMIT_RECURSION=90) (*LIMIT_HEAP=9000)
    (*NO_AUTO_POSSESS) (*NO_DOTSTAR_ANCHOR) (*NO_JIT)";
const CHARACTER_ESCAPES: &str =
    r"\n \r \t \a \e \f \0 \141 \x61 \xe9 \x{85} \o{142} \cJ \. \\ \Qa\E";
const RARE_ITEMS: &str = r#"\x{212a} \N{U+e9} \400 \Q*a\E \Q\E \E (?#c) (?C) (?C7) (?C"a""b") { } ]
    (?[a]) (*sr:a) (*scs:(1)a) (?1(1)) \p{bc:L} (*TURKISH_CASING) [[.a.]] [:alpha:] \u"#;
const SETS: &str = r"\d \D \s \S \w \W \h \H \v \V";
const PROPERTIES: &str = r"\pL \PL \p{Lu} \p{^Ll} \p{L&} \p{Greek} \p{sc=Latin} \p{scx:Han} \p{Any}
    \p{Xan} \p{Xsp} \p{Xwd} \p{Xuc} \p{Mn} \p{Cs} \p{Alphabetic} \p{ASCII}";
const WILDCARDS: &str = r". . . . \N \R \X \C";
const CLASS_MEMBERS: &str = r"a-c A-Z 0-9 \0-\r \x80-\xff \b - ^ [:alpha:] [:^digit:] [:upper:]
    [:lower:] [:space:] [:word:] [:punct:] [:alnum:] [:ascii:] [:blank:] [:cntrl:] [:graph:]
    [:print:] [:xdigit:]";
const ANCHORS: &str = r"^ ^ $ $ \A \G \z \Z \b \B \K [[:<:]] [[:>:]]";
const OPTION_CHANGES: &str = "(?i) (?-i) (?m) (?s) (?x) (?xx) (?n) (?J) (?U) (?r) (?^) (?a) (?aD)
    (?aS) (?aW) (?aP) (?aT) (?im-sx)";
const VERBS: &str = "(*ACCEPT) (*ACCEPT) (*F) (*FAIL) (*COMMIT) (*PRUNE) (*SKIP) (*THEN) (*:m)
    (*MARK:m) (*SKIP:m) (*PRUNE:m) (*THEN:m) (*COMMIT:m)";
const BACKREFERENCES: &str = r"\1 \1 \1 \2 \g1 \g{-1} \g{+1} \k<n> \k'n' \k{n} \g{n} (?P=n)";
const CALLS: &str = r"(?1) (?1) (?1) (?2) (?-1) (?+1) (?R) (?0) (?&n) (?P>n) \g<1> \g'n'";
const GROUPS: &str = "( ( ( ( ( (?: (?: (?: (?> (*atomic: (?| (?i: (?s-i: (?<n> (?'m' (?P<o>";
const ASSERTIONS: &str = "(?= (?= (?! (?! (?<= (?<! (*pla: (*nlb: (*negative_lookahead:";
const NON_ATOMIC_ASSERTIONS: &str = "(?* (?<* (*napla: (*naplb:";
const CONDITIONS: &str = "(1) (1) (2) (-1) (+1) (<n>) ('n') (n) (R) (R1) (R&n) (DEFINE)
    (VERSION>=10.4) (VERSION=9)";
const QUANTIFIERS: &str = "* * * + + + ? ? ? {0} {1} {2} {2,} {0,2} {1,3} {,2}";
/// For mutations: syntax that is cut short, and numbers at the edges of what is allowed.
const FRAGMENTS: &str = r"( ) (? (* (?( (?P (?< [ [^ [[: ] \ \g \k \p{ \x{ \N{ \c \Q { } , - | # *
    0 255 256 65535 65536 4294967295 99999999999999999999 {300} {65535}";

const CHARACTERS: [&str; 26] = [
    "A", "B", "c", "k", "S", "1", "_", " ", "-", "\n", "\n", "\r", "\r\n", "\0", "\x0B", "\u{85}",
    "é", "É", "ſ", "\u{212A}", "σ", "\u{301}", "\u{2028}", "\u{200D}", "한", "😀",
];
const INVALID_UTF8: [&[u8]; 8] = [
    b"\x80",
    b"\xC3",
    b"\xC0\x80",
    b"\xE2\x82",
    b"\xED\xA0\x80",
    b"\xF4\x90\x80\x80",
    b"\xFC\x84\x80\x80\x80\x80",
    b"\xFF\xBF\xBF\xBF\xBF\xBF\xBF\xBF",
];

pub struct Generator {
    random: Rng,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed) }
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick(&mut self, table: &'static str) -> &'static str {
        let pieces: Vec<_> = table.split_ascii_whitespace().collect();
        self.random.choice(pieces).unwrap()
    }

    fn several(&mut self, count: u32, mut part: impl FnMut(&mut Self) -> String) -> Vec<String> {
        (0..self.random.u32(1..=count)).map(|_| part(self)).collect()
    }

    fn character(&mut self) -> &'static str {
        match self.random.u32(..8) {
            0..3 => "a",
            3..5 => "b",
            _ => self.random.choice(CHARACTERS).unwrap(),
        }
    }

    /// A pattern from the grammar. One in four is then damaged.
    pub fn pattern(&mut self) -> Vec<u8> {
        let mut pattern = String::new();
        while self.one_in(8) {
            pattern += self.pick(PROLOGUES);
        }
        // The optimizer treats a leading repetition specially, which a backreference can observe.
        if self.one_in(16) {
            pattern += &format!(r"({}+){}\1", self.pick(r"a . \w [ab]"), self.sequence(0));
        }
        let depth = self.random.u32(..4);
        pattern += &self.alternatives(depth);
        // Without these groups, most references would have no target.
        if self.one_in(2) {
            pattern += &format!("(?:({})(?<n>{})){{0}}", self.sequence(1), self.sequence(0));
        }
        let mut pattern = pattern.into_bytes();
        while self.one_in(4) {
            self.mutate(&mut pattern);
        }
        pattern
    }

    fn alternatives(&mut self, depth: u32) -> String {
        let most = if self.one_in(2) { 3 } else { 1 };
        self.several(most, |generator| generator.sequence(depth)).join("|")
    }

    fn sequence(&mut self, depth: u32) -> String {
        if self.one_in(16) {
            return String::new();
        }
        self.several(3, |generator| generator.item(depth)).concat()
    }

    fn item(&mut self, depth: u32) -> String {
        let atom = match self.random.u32(..if depth == 0 { 30 } else { 48 }) {
            0..10 => self.character().into(),
            10 => self.pick(CHARACTER_ESCAPES).into(),
            11..14 => self.pick(WILDCARDS).into(),
            14..17 => self.pick(SETS).into(),
            17 => self.pick(PROPERTIES).into(),
            18..20 => self.class(),
            20..22 => self.pick(BACKREFERENCES).into(),
            22 => self.pick(CALLS).into(),
            23..26 => return self.pick(ANCHORS).into(),
            26 => return self.pick(OPTION_CHANGES).into(),
            27..29 => return self.pick(VERBS).into(),
            29 if self.one_in(4) => self.pick(RARE_ITEMS).into(),
            29 => self.character().into(),
            30..42 => self.group(GROUPS, depth),
            42..45 => self.group(ASSERTIONS, depth),
            45 => self.group(NON_ATOMIC_ASSERTIONS, depth),
            _ => self.conditional(depth),
        };
        match self.random.u32(..16) {
            0..4 => atom + self.pick(QUANTIFIERS),
            4..6 => atom + self.pick(QUANTIFIERS) + self.pick("? ? +"),
            _ => atom,
        }
    }

    fn group(&mut self, openings: &'static str, depth: u32) -> String {
        format!("{}{})", self.pick(openings), self.alternatives(depth - 1))
    }

    fn conditional(&mut self, depth: u32) -> String {
        let condition = if self.one_in(3) {
            self.group(ASSERTIONS, depth)
        } else {
            self.pick(CONDITIONS).into()
        };
        let branches = self.several(2, |generator| generator.sequence(depth - 1));
        format!("(?{condition}{})", branches.join("|"))
    }

    fn class(&mut self) -> String {
        let members = self.several(3, |generator| {
            let table = match generator.random.u32(..8) {
                0..3 => return generator.character().into(),
                3..6 => CLASS_MEMBERS,
                6 => SETS,
                _ => CHARACTER_ESCAPES,
            };
            generator.pick(table).into()
        });
        format!("{}{}]", self.pick("[ [ [^"), members.concat())
    }

    fn mutate(&mut self, pattern: &mut Vec<u8>) {
        let start = self.random.usize(..=pattern.len());
        let end = pattern.len().min(start + self.random.usize(..3));
        let replacement = match self.random.u32(..8) {
            0 => return pattern.truncate(start),
            1 => Vec::new(),
            2 => vec![self.random.u8(..)],
            3 => self.random.choice(INVALID_UTF8).unwrap().to_vec(),
            4 => pattern[self.random.usize(..=start)..start].to_vec(),
            _ => self.pick(FRAGMENTS).into(),
        };
        pattern.splice(start..end, replacement);
    }

    pub fn settings(&mut self) -> Settings {
        use Newline::*;
        let newline = self.random.choice([Lf, Lf, Lf, Lf, Cr, CrLf, Nul, AnyCrLf, Any]).unwrap();
        Settings {
            // The other flags have no option in Erlang. Patterns set them.
            flags: Flags {
                caseless: self.one_in(5),
                multiline: self.one_in(5),
                dotall: self.one_in(8),
                extended: self.one_in(12),
                no_auto_capture: self.one_in(30),
                duplicate_names: self.one_in(2),
                ungreedy: self.one_in(10),
                ..Flags::default()
            },
            utf8: self.one_in(2),
            never_utf8: self.one_in(100),
            unicode_properties: self.one_in(6),
            anchored: self.one_in(20),
            dollar_end_only: self.one_in(10),
            first_line: self.one_in(15),
            no_start_optimize: self.one_in(15),
            newline,
            only_crlf_breaks: self.one_in(8),
            ..Settings::default()
        }
    }

    /// A short subject. One in eight has invalid UTF-8.
    pub fn subject(&mut self) -> Vec<u8> {
        let length = self.random.usize(..10);
        let mut subject: Vec<u8> = (0..length).flat_map(|_| self.character().bytes()).collect();
        if self.one_in(8) {
            let at = self.random.usize(..=subject.len());
            subject.splice(at..at, self.random.choice(INVALID_UTF8).unwrap().iter().copied());
        }
        subject
    }

    /// The offset may be inside a character.
    pub fn options(&mut self, subject: &[u8]) -> SearchOptions {
        SearchOptions {
            offset: if self.one_in(3) { self.random.usize(..=subject.len()) } else { 0 },
            anchored: self.one_in(15),
            not_line_start: self.one_in(10),
            not_line_end: self.one_in(10),
            not_empty: self.one_in(6),
            not_empty_at_start: self.one_in(10),
            ..SearchOptions::default()
        }
    }
}
