//! A profile: how often each function and each of its blocks ran. An instrumented program writes
//! it, and a build reads it.
//!
//! `docs/profiles.md` describes the text. A function that ran as bytecode has only its calls.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter, Write};

const HEADER: &str = "joist profile 1";
const RADIX: u32 = 36;
const NEVER: char = '-';

/// The counters of a native function in an instrumented program.
#[repr(C)]
pub struct Counters<Word> {
    pub module: Word,
    pub name: Word,
    pub arity: Word,
    pub shape: Word,
    /// The address of a word for each block, the entry block first.
    pub blocks: Word,
    pub block_count: Word,
}

/// `module:name/arity`, as profiles and symbols spell it. Characters that linkers and assemblers
/// give a meaning to, and those that would make two names the same, are written in hexadecimal.
pub struct Name<'a>(pub &'a str, pub &'a str, pub u8);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub calls: u64,
    /// A hash of the function's branches and calls. The blocks are for no other code.
    pub shape: u32,
    /// Empty if only calls were counted.
    pub blocks: Vec<u64>,
}

/// The functions that ran, by their [`Name`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(BTreeMap<String, Counts>);

/// The number, from 1, of the first line that does not belong in a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadLine(pub usize);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (part, end) in [(self.0, ':'), (self.1, '/')] {
            for byte in part.bytes() {
                if byte.is_ascii_graphic() && !b"%:@\"\\".contains(&byte) {
                    out.write_char(byte as char)?;
                } else {
                    write!(out, "%{byte:02X}")?;
                }
            }
            out.write_char(end)?;
        }
        write!(out, "{}", self.2)
    }
}

/// The module, name and arity that a [`Name`] was written from.
fn parse_name(text: &str) -> Option<(String, String, u8)> {
    let unescape = |text: &str| {
        let mut parts = text.split('%');
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            let (digits, rest) = part.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            bytes.extend(rest.bytes());
        }
        String::from_utf8(bytes).ok()
    };
    let (module, rest) = text.split_once(':')?;
    let (name, arity) = rest.rsplit_once('/')?;
    Some((unescape(module)?, unescape(name)?, arity.parse().ok()?))
}

/// The runs that a digit stands for.
fn runs(calls: u64, digit: u32) -> u64 {
    let halved = calls >> (digit / 2);
    (if digit % 2 == 1 { (u128::from(halved) * 181 / 256) as u64 } else { halved }).max(1)
}

impl Counts {
    /// How many blocks the function ran. Where they were not counted, a call stands for four.
    pub fn work(&self) -> u64 {
        let counted = self.blocks.iter().copied().reduce(u64::saturating_add);
        counted.unwrap_or(self.calls.saturating_mul(4))
    }

    fn parse<'t>(mut words: impl Iterator<Item = &'t str>) -> Option<Self> {
        let calls = words.next()?.parse().ok().filter(|&calls| calls > 0)?;
        let Some(shape) = words.next() else { return Some(Self { calls, ..Self::default() }) };
        let block = |mark: char| match mark {
            NEVER => Some(0),
            _ => Some(runs(calls, mark.to_digit(RADIX)?)),
        };
        let blocks = words.next()?.chars().map(block).collect::<Option<_>>()?;
        let shape = u32::from_str_radix(shape, 16).ok()?;
        words.next().is_none().then_some(Self { calls, shape, blocks })
    }
}

impl Display for Counts {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.calls)?;
        if !self.blocks.is_empty() {
            write!(out, " {:08x} ", self.shape)?;
        }
        self.blocks.iter().try_for_each(|&count| {
            let nearest = (0..RADIX).min_by_key(|&digit| runs(self.calls, digit).abs_diff(count));
            let mark = nearest.filter(|_| count > 0).and_then(|it| char::from_digit(it, RADIX));
            out.write_char(mark.unwrap_or(NEVER))
        })
    }
}

impl Profile {
    /// Adds the counts of a text, which may be several profiles one after another.
    pub fn read(&mut self, text: &str) -> Result<(), BadLine> {
        let lines = text.lines().map(|line| line.trim_start_matches('\u{FEFF}').trim());
        let mut has_header = false;
        for (number, line) in (1..).zip(lines).filter(|line| !line.1.is_empty()) {
            if line == HEADER {
                has_header = true;
                continue;
            }
            let mut words = line.split_whitespace();
            let name = words.next().filter(|_| has_header).and_then(parse_name);
            let ((module, name, arity), counts) =
                name.zip(Counts::parse(words)).ok_or(BadLine(number))?;
            self.add(Name(&module, &name, arity), counts);
        }
        Ok(())
    }

    /// Adds to a function's counts. Those of an earlier shape are dropped.
    pub fn add(&mut self, name: Name<'_>, mut counts: Counts) {
        if counts.calls == 0 {
            return;
        }
        let known = self.0.entry(name.to_string()).or_default();
        if (known.shape, known.blocks.len()) == (counts.shape, counts.blocks.len()) {
            counts.calls = counts.calls.saturating_add(known.calls);
            let pairs = counts.blocks.iter_mut().zip(&known.blocks);
            pairs.for_each(|(sum, &earlier)| *sum = sum.saturating_add(earlier));
        } else if counts.blocks.is_empty() {
            // Calls alone say less than what is there.
            return;
        }
        *known = counts;
    }

    pub fn get(&self, name: Name<'_>) -> Option<&Counts> {
        self.0.get(&name.to_string())
    }

    /// Each function's module, name and arity, with its counts.
    pub fn functions(&self) -> impl Iterator<Item = ((String, String, u8), &Counts)> {
        self.0.iter().filter_map(|(name, counts)| Some((parse_name(name)?, counts)))
    }

    pub fn counts(&self) -> impl Iterator<Item = &Counts> {
        self.0.values()
    }
}

impl Display for Profile {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{HEADER}")?;
        self.0.iter().try_for_each(|(name, counts)| writeln!(out, "{name} {counts}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, BadLine> {
        let mut profile = Profile::default();
        profile.read(text).map(|()| profile.to_string())
    }

    #[test]
    fn blocks_are_written_as_shares_of_the_calls() {
        let mut profile = Profile::default();
        let blocks = [1024, 700, 512, 0, 1, 5000].into();
        profile.add(Name("a b", "f:/é", 1), Counts { calls: 1024, shape: 0xAB, blocks });
        let text = "joist profile 1\na%20b:f%3A/%C3%A9/1 1024 000000ab 012-j0\n";
        assert_eq!(profile.to_string(), text);
        assert_eq!(read(text).as_deref(), Ok(text));
        let names: Vec<_> = profile.functions().map(|function| function.0).collect();
        assert_eq!(names, [("a b".into(), "f:/é".into(), 1)]);
    }

    #[test]
    fn profiles_add_up_and_the_newer_shape_wins() {
        let first = "joist profile 1\nm:f/0 8 1 00-\nm:g/0 8 1 0\nm:h/0 3\n";
        let second = "\u{FEFF}joist profile 1\r\nm:f/0 8 1 0-0\r\n\r\nm:g/0 2 2 0\r\nm:h/0 4 ";
        let sum = "joist profile 1\nm:f/0 16 00000001 022\nm:g/0 2 00000002 0\nm:h/0 7\n";
        assert_eq!(read(&[first, second].concat()).as_deref(), Ok(sum));
    }

    #[test]
    fn the_first_bad_line_is_named() {
        assert_eq!(read("m:f/0 1"), Err(BadLine(1)));
        for line in ["<<<<<<< HEAD", "m:f/0", "m:f/0 0", "m:f/256 1", "m:f/0 1 1", "m:%f/0 1"] {
            assert_eq!(read(&[HEADER, "m:g/0 1", line].join("\n")), Err(BadLine(3)), "{line}");
        }
    }
}
