//! Checks properties that hold for every pattern and subject, on generated ones.
//!
//! A seed stands for one pattern and its subjects. `JOIST_SEEDS=FIRST..END` replaces the short run.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use joist_regex::{Limit, Matcher, Program, Progress, SearchOptions, Settings, compile};

use crate::generate::Generator;
use crate::{Found, search, search_with};

const SHORT_RUN: Range<u64> = 0..40_000;
const SUBJECTS_PER_PATTERN: usize = 8;

/// Low enough that a pattern with exponential backtracking ends quickly.
const MATCH_LIMIT: usize = 5_000;
/// No pattern of a few hundred bytes may compile to more.
const MAX_PROGRAM_BYTES: usize = 16 << 20;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("JOIST_SEEDS") else { return SHORT_RUN };
    let (first, end) = text.split_once("..").expect("JOIST_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[derive(Debug, Default)]
struct Counts {
    refused: usize,
    compiled: usize,
    searches: usize,
    matches: usize,
}

#[test]
fn generated_cases_keep_the_invariants() {
    let mut counts = Counts::default();
    // One matcher serves all paused searches, so state left over from another would show.
    let mut matcher = Matcher::default();
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let (pattern, settings) = (generator.pattern(), generator.settings());
        let check = || check_pattern(&pattern, settings, &mut generator, &mut matcher, &mut counts);
        if catch_unwind(AssertUnwindSafe(check)).is_err() {
            panic!("seed {seed}: /{}/ with {settings:?}", pattern.escape_ascii());
        }
    }
    println!("{counts:?}");
    // A generator that drifted towards errors or mismatches would test little.
    if counts.compiled >= 1_000 {
        assert!(counts.compiled > counts.refused / 2 && counts.matches > counts.searches / 5);
    }
}

fn check_pattern(
    pattern: &[u8],
    settings: Settings,
    generator: &mut Generator,
    matcher: &mut Matcher,
    counts: &mut Counts,
) {
    let program = match compile(pattern, settings) {
        Ok(program) => program,
        Err(error) => {
            assert!(error.offset <= pattern.len(), "{error:?}");
            counts.refused += 1;
            return;
        }
    };
    counts.compiled += 1;
    assert!(program.memory_size() <= MAX_PROGRAM_BYTES);
    assert!(!program.settings().utf8 || str::from_utf8(pattern).is_ok());
    let settings = Settings { no_auto_possess: true, ..settings };
    let without_possessive = compile(pattern, settings).unwrap();
    let unoptimized = compile(pattern, Settings { no_start_optimize: true, ..settings }).unwrap();

    for _ in 0..SUBJECTS_PER_PATTERN {
        let subject = &generator.subject();
        let options = SearchOptions { match_limit: MATCH_LIMIT, ..generator.options(subject) };
        let case = Case { pattern, program: &program, subject, options };
        let found = search(&program, subject, options);
        counts.searches += 1;
        counts.matches += usize::from(found.progress == Progress::Matched);

        case.check_captures(&found);
        case.check_pausing(&found, matcher);
        case.check_lower_limits(&found);
        if case.is_well_formed() {
            case.check_optimizer(&found, &without_possessive, &unoptimized);
        }
    }
}

struct Case<'a> {
    pattern: &'a [u8],
    program: &'a Program,
    subject: &'a [u8],
    options: SearchOptions,
}

impl std::fmt::Display for Case<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "on \"{}\" with {:?}", self.subject.escape_ascii(), self.options)
    }
}

impl Case<'_> {
    fn pattern_has(&self, text: &str) -> bool {
        self.pattern.windows(text.len()).any(|window| window == text.as_bytes())
    }

    /// Whether the search can only ever see whole characters. `\C` may split one.
    fn is_well_formed(&self) -> bool {
        let starts_at_boundary = |text: &str| text.is_char_boundary(self.options.offset);
        !self.program.settings().utf8
            || (str::from_utf8(self.subject).is_ok_and(starts_at_boundary)
                && !self.pattern_has(r"\C"))
    }

    fn check_captures(&self, found: &Found) {
        let Some(&whole) = found.captures.first() else { return };
        let (start, end) = whole.expect("a match sets group 0");
        assert!(start >= self.options.offset, "{found:?} {self}");
        assert!(start < end || !self.options.not_empty, "{found:?} {self}");
        assert!(end > self.options.offset || !self.options.not_empty_at_start, "{found:?} {self}");
        for &(start, end) in found.captures.iter().flatten() {
            assert!(start <= end && end <= self.subject.len(), "{found:?} {self}");
            if self.program.settings().utf8 && self.is_well_formed() {
                assert!(str::from_utf8(&self.subject[..start]).is_ok(), "{found:?} {self}");
                assert!(str::from_utf8(&self.subject[..end]).is_ok(), "{found:?} {self}");
            }
        }
    }

    fn check_pausing(&self, found: &Found, matcher: &mut Matcher) {
        for fuel in [0, 3] {
            let paused = search_with(matcher, fuel, self.program, self.subject, self.options);
            assert_eq!(&paused, found, "fuel {fuel} {self}");
        }
    }

    /// A lower limit either is reported or changes nothing.
    fn check_lower_limits(&self, found: &Found) {
        let lowered = [
            (SearchOptions { match_limit: 6, ..self.options }, Limit::Steps),
            (SearchOptions { depth_limit: 3, ..self.options }, Limit::Depth),
            (SearchOptions { memory_limit: 200, ..self.options }, Limit::Depth),
        ];
        for (options, limit) in lowered {
            let limited = search(self.program, self.subject, options);
            assert!(limited.progress == Progress::Exceeded(limit) || limited == *found, "{self}");
        }
    }

    fn check_optimizer(&self, found: &Found, without_possessive: &Program, unoptimized: &Program) {
        let assert_same = |fast: &Found, slow: &Found, what: &str| {
            let gave_up = |found: &Found| matches!(found.progress, Progress::Exceeded(_));
            assert!(
                fast == slow || gave_up(fast) || gave_up(slow),
                "{what}: {fast:?} {slow:?} {self}"
            );
        };
        let backtracking = search(without_possessive, self.subject, self.options);
        // As in PCRE2, a repeated dot gives nothing back to `\R`.
        if !self.pattern_has(r"\R") {
            assert_same(found, &backtracking, "auto-possessification");
        }
        // As in PCRE2, these verbs act only at the starting positions that are tried.
        if !self.pattern_has("(*COMMIT") && !self.pattern_has("(*SKIP") {
            let exhaustive = search(unoptimized, self.subject, self.options);
            assert_same(&backtracking, &exhaustive, "start optimizations");
        }
    }
}
