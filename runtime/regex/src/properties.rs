//! The named sets of characters, case folding and grapheme clusters.
//!
//! The Unicode tables are those of `regex-syntax`. Patterns that stay within ASCII never read them.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::set::{CharSet, MAX_CHARACTER, Range};

const fn span(first: char, last: char) -> Range {
    (first as u32, last as u32)
}

const fn one(character: char) -> Range {
    span(character, character)
}

const DIGITS: Range = span('0', '9');
const UPPER: Range = span('A', 'Z');
const LOWER: Range = span('a', 'z');

/// `\h`.
pub fn horizontal_space() -> CharSet {
    let singles = ['\t', ' ', '\u{A0}', '\u{1680}', '\u{180E}', '\u{202F}', '\u{205F}', '\u{3000}'];
    CharSet::of(&singles.map(one)).union(&CharSet::of(&[(0x2000, 0x200A)]))
}

/// `\v`.
pub fn vertical_space() -> CharSet {
    CharSet::of(&[span('\n', '\r'), (0x85, 0x85), (0x2028, 0x2029)])
}

/// The characters for which `\p{query}` holds, in the notation of `regex-syntax`.
fn look_up(query: &str) -> Option<CharSet> {
    let mut set = CharSet::default();
    match regex_syntax::parse(&format!("\\p{{{query}}}")).ok()?.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().for_each(|range| set.insert(span(range.start(), range.end())));
        }
        HirKind::Literal(literal) => {
            set.insert(one(str::from_utf8(&literal.0).ok()?.chars().next()?));
        }
        _ => return None,
    }
    Some(set)
}

fn union_of(queries: &[&str]) -> CharSet {
    let sets = queries.iter().filter_map(|query| look_up(query));
    sets.reduce(|all, set| all.union(&set)).unwrap_or_default()
}

/// A POSIX class, with its ASCII members only.
pub fn ascii_class(name: &[u8]) -> Option<CharSet> {
    Some(CharSet::of(match name {
        b"alpha" => &[UPPER, LOWER],
        b"lower" => &[LOWER],
        b"upper" => &[UPPER],
        b"alnum" => &[DIGITS, UPPER, LOWER],
        b"ascii" => &[(0, 0x7F)],
        b"blank" => &const { [one('\t'), one(' ')] },
        b"cntrl" => &[(0, 0x1F), (0x7F, 0x7F)],
        b"digit" => &[DIGITS],
        b"graph" => &const { [span('!', '~')] },
        b"print" => &const { [span(' ', '~')] },
        b"punct" => &const { [span('!', '/'), span(':', '@'), span('[', '`'), span('{', '~')] },
        b"space" => &const { [span('\t', '\r'), one(' ')] },
        b"word" => &const { [DIGITS, UPPER, LOWER, one('_')] },
        b"xdigit" => &const { [DIGITS, span('A', 'F'), span('a', 'f')] },
        _ => return None,
    }))
}

/// A POSIX class, as the option `ucp` widens it.
pub fn unicode_class(name: &[u8]) -> Option<CharSet> {
    let visible = || {
        let isolates = CharSet::of(&[(0x61C, 0x61C), (0x2066, 0x2069)]);
        union_of(&["L", "M", "N", "P", "S", "gc=Cf"]).without(&isolates)
    };
    Some(match name {
        b"alpha" => union_of(&["L"]),
        b"lower" => union_of(&["Ll"]),
        b"upper" => union_of(&["Lu"]),
        b"alnum" => union_of(&["L", "N"]),
        b"blank" => horizontal_space(),
        b"cntrl" => union_of(&["Cc"]),
        b"digit" => union_of(&["Nd"]),
        b"graph" => visible().without(&CharSet::of(&[one('\u{180E}')])),
        b"print" => visible().union(&union_of(&["Zs"])),
        b"punct" => union_of(&["P"]).union(&ascii_class(name)?),
        b"space" => horizontal_space().union(&vertical_space()),
        b"word" => WORD.clone(),
        b"xdigit" => union_of(&["Hex_Digit"]),
        _ => return ascii_class(name),
    })
}

static WORD: LazyLock<CharSet> = LazyLock::new(|| union_of(&["L", "N", "Mn", "Pc"]));

#[inline]
pub fn is_word(character: u32, unicode: bool) -> bool {
    match u8::try_from(character) {
        Ok(byte @ ..0x80) => byte.is_ascii_alphanumeric() || byte == b'_',
        _ => unicode && WORD.contains(character),
    }
}

/// `\p{name}`, where the name is in lower case and has no spaces, hyphens or underscores.
pub fn property(name: &str, caseless: bool) -> Option<CharSet> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"&:=".contains(&byte)) {
        return None;
    }
    let script = |name: &str| look_up(&format!("sc={name}"));
    let extended = |name: &str| Some(script(name)?.union(&union_of(&[&format!("scx={name}")])));
    match name.split_once([':', '=']) {
        Some(("sc" | "script", value)) => return script(value),
        Some(("scx" | "scriptextensions", value)) => return extended(value),
        Some(_) => return None,
        None => {}
    }
    match name {
        "any" => Some(CharSet::of(&[(0, MAX_CHARACTER)])),
        "ascii" => ascii_class(b"ascii"),
        "l&" | "lc" => look_up("gc=LC"),
        "lu" | "ll" | "lt" if caseless => look_up("gc=LC"),
        "cs" => Some(CharSet::of(&[(0xD800, 0xDFFF)])),
        "xan" => unicode_class(b"alnum"),
        "xsp" | "xps" => unicode_class(b"space"),
        "xwd" => unicode_class(b"word"),
        "xuc" => Some(CharSet::of(&[one('$'), one('@'), one('`'), (0xA0, MAX_CHARACTER)])),
        _ => match look_up(&format!("gc={name}")) {
            // PCRE2 knows the general categories by their short names only.
            Some(category) => (name.len() <= 2).then_some(category),
            None => extended(name).or_else(|| look_up(name)),
        },
    }
}

/// Which characters count as the same when case is ignored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaseFolding {
    Exact,
    Ascii,
    Unicode,
    /// As `Unicode`, but an ASCII character never equals a non-ASCII one.
    Restricted,
}

impl CaseFolding {
    /// Adds the range to the set, in all its cases.
    pub fn insert(self, set: &mut CharSet, (first, last): Range) {
        set.insert((first, last));
        if self == Self::Exact {
            return;
        }
        for (from, to) in [(UPPER, LOWER), (LOWER, UPPER)] {
            if first <= from.1 && last >= from.0 {
                set.insert((first.max(from.0) - from.0 + to.0, last.min(from.1) - from.0 + to.0));
            }
        }
        // Only these ASCII letters have a case variant outside ASCII.
        let has_wide_case = "KkSs".chars().any(|letter| (first..=last).contains(&letter.into()));
        let (first, lowest) = match self {
            Self::Unicode if last >= 0x80 || has_wide_case => (first, '\0'),
            Self::Restricted if last >= 0x80 => (first.max(0x80), '\u{80}'),
            _ => return,
        };
        let Some((first, last)) = char::from_u32(first).zip(char::from_u32(last)) else { return };
        let mut class = ClassUnicode::new([ClassUnicodeRange::new(first, last)]);
        class.case_fold_simple();
        let cases = class.iter().filter(|range| range.start() >= lowest);
        cases.for_each(|range| set.insert(span(range.start(), range.end())));
    }

    pub fn equal(self, one: u32, other: u32) -> bool {
        // A lookbehind can capture unvalidated UTF-8, which may decode to any number.
        if one == other || one > MAX_CHARACTER {
            return one == other;
        }
        let mut cases = CharSet::default();
        self.insert(&mut cases, (one, one));
        cases.contains(other)
    }
}

/// A character's Grapheme_Cluster_Break property, or Extended_Pictographic (Unicode's UAX #29).
#[derive(Clone, Copy, PartialEq, Eq)]
enum BreakClass {
    Control,
    Extend,
    Joiner,
    SpacingMark,
    Prepend,
    RegionalIndicator,
    Pictograph,
    HangulL,
    HangulV,
    HangulT,
    HangulLv,
    HangulLvt,
    Other,
}

fn break_class(character: u32) -> BreakClass {
    static CLASSES: LazyLock<[(BreakClass, CharSet); 12]> = LazyLock::new(|| {
        [
            (BreakClass::Control, &["gcb=Control", "gcb=CR", "gcb=LF"][..]),
            (BreakClass::Extend, &["gcb=Extend"]),
            (BreakClass::Joiner, &["gcb=ZWJ"]),
            (BreakClass::SpacingMark, &["gcb=SpacingMark"]),
            (BreakClass::Prepend, &["gcb=Prepend"]),
            (BreakClass::RegionalIndicator, &["gcb=RI"]),
            (BreakClass::Pictograph, &["Extended_Pictographic"]),
            (BreakClass::HangulL, &["gcb=L"]),
            (BreakClass::HangulV, &["gcb=V"]),
            (BreakClass::HangulT, &["gcb=T"]),
            (BreakClass::HangulLv, &["gcb=LV"]),
            (BreakClass::HangulLvt, &["gcb=LVT"]),
        ]
        .map(|(class, queries)| (class, union_of(queries)))
    });
    CLASSES
        .iter()
        .find(|(_, set)| set.contains(character))
        .map_or(BreakClass::Other, |(class, _)| *class)
}

/// The length of the first grapheme cluster, from the characters and their lengths.
pub fn grapheme_length(mut characters: impl Iterator<Item = (u32, usize)>) -> Option<usize> {
    use BreakClass::*;
    let (first, mut length) = characters.next()?;
    let mut previous = break_class(first);
    let (mut in_pictograph, mut indicators) =
        (previous == Pictograph, usize::from(previous == RegionalIndicator));
    for (character, width) in characters {
        let next = break_class(character);
        let joins = match (previous, next) {
            (Control, _) => length == 1 && (first, character) == ('\r'.into(), '\n'.into()),
            (_, Control) => false,
            (_, Extend | Joiner | SpacingMark) | (Prepend, _) => true,
            (HangulL, HangulL | HangulV | HangulLv | HangulLvt) => true,
            (HangulLv | HangulV, HangulV | HangulT) => true,
            (HangulLvt | HangulT, HangulT) => true,
            (Joiner, Pictograph) => in_pictograph,
            (RegionalIndicator, RegionalIndicator) => indicators == 1,
            _ => false,
        };
        if !joins {
            break;
        }
        in_pictograph = next == Pictograph || (in_pictograph && matches!(next, Extend | Joiner));
        indicators += usize::from(next == RegionalIndicator);
        (previous, length) = (next, length + width);
    }
    Some(length)
}
