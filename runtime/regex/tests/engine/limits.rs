//! Short inputs must not take much memory, much native stack or long without a pause.

use joist_regex::{Limit, Matcher, Progress, Search, SearchOptions, Settings, compile};

use crate::{program, search};

const TOO_LARGE: &str = "regular expression is too large";

#[track_caller]
fn refusal(pattern: &str) -> &'static str {
    compile(pattern.as_bytes(), Settings::default()).err().expect("it compiled").message
}

/// Groups of which each calls the one before it twice, so the last runs `first` 2^levels times.
fn doubling_calls(first: &str, levels: usize) -> String {
    let calls: String = (1..=levels).map(|group| format!("((?{group})(?{group}))")).collect();
    format!("(?(DEFINE)({first}){calls})")
}

fn nested(opening: &str, inner: &str, closing: &str, depth: usize) -> String {
    opening.repeat(depth) + inner + &closing.repeat(depth)
}

#[test]
fn the_deepest_patterns_fit_a_small_native_stack() {
    let check = || {
        for (opening, closing) in [("(", ")+"), ("(?=", ")"), ("(?<=", ")"), ("(?(R)b|", ")?+")] {
            let deepest = program(&nested(opening, "a", closing, 250));
            assert_eq!(search(&deepest, b"a", Default::default()).progress, Progress::Matched);
            assert!(refusal(&nested(opening, "a", closing, 100_000)).contains("250 nested"));
        }
        let chain: String = (2..5000).map(|next| format!("((?{next}))")).collect();
        let pattern = nested("(?:", "(?<=(?1))", ")", 249) + &chain + "(a)";
        assert_eq!(refusal(&pattern), "lookbehind is too complicated");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn deep_recursion_needs_no_native_stack() {
    let subject = nested("(", "", ")", 200_000);
    let found = search(&program(r"((?2)(?1)?\))(\(){0}"), subject.as_bytes(), Default::default());
    assert_eq!(found.captures[0], Some((0, subject.len())));
}

#[test]
fn unrolling_is_bounded() {
    assert_eq!(refusal("(?:(?:(?:){65535}){65535}){65535}"), TOO_LARGE);
    assert_eq!(refusal(&format!("(?:{}){{65535}}", "|".repeat(100))), TOO_LARGE);
    assert_eq!(refusal(&nested("(", "(?:(*ACCEPT)){60000}", ")", 100)), TOO_LARGE);
}

#[test]
fn an_oversized_pattern_is_refused_before_its_end() {
    assert_eq!(refusal(&("a".repeat(200_000) + "(")), TOO_LARGE);
    let names: String = (0..=10_000).map(|number| format!("(?<n{number}>)")).collect();
    assert_eq!(refusal(&names), "too many named subpatterns (maximum 10000)");
}

#[test]
fn unrolled_copies_share_their_sets() {
    let (once, often) = (program(r"(?:\pL)"), program(r"(?:\pL){4000}"));
    assert!(once.memory_size() > 1000, "the ranges of a set count");
    assert!(often.memory_size() < once.memory_size() + 4000 * 32);
}

#[test]
fn a_lookbehind_measures_each_group_once() {
    let lookbehind = program(&(doubling_calls("a", 15) + "(?<=(?16))b"));
    let subject = "a".repeat(1 << 15) + "b";
    let options = SearchOptions { offset: 1 << 15, ..Default::default() };
    assert_eq!(search(&lookbehind, subject.as_bytes(), options).progress, Progress::Matched);
    let too_long = doubling_calls("a", 60) + "(?<=(?61))";
    assert_eq!(refusal(&too_long), "lookbehind assertion is too long");
}

#[test]
fn exponential_backtracking_reaches_the_match_limit() {
    let options = SearchOptions { match_limit: 100_000, ..Default::default() };
    let found = search(&program(r"(a+)+\d"), &[b'a'; 100], options);
    assert_eq!(found.progress, Progress::Exceeded(Limit::Steps));
}

#[test]
fn frames_and_the_trail_count_towards_the_memory_limit() {
    let options = SearchOptions { memory_limit: 1 << 20, ..Default::default() };
    for pattern in [doubling_calls("b??", 14) + "(?15)", "(?:(){1000}a)*".into()] {
        let found = search(&program(&pattern), &[b'a'; 100], options);
        assert_eq!(found.progress, Progress::Exceeded(Limit::Depth), "{pattern}");
    }
}

#[test]
fn a_call_that_leaves_no_choice_point_frees_its_frame() {
    let options = SearchOptions { memory_limit: 1 << 20, ..Default::default() };
    let found = search(&program(&(doubling_calls("", 14) + "(?15)")), b"", options);
    assert_eq!(found.progress, Progress::Matched);
}

#[test]
fn a_match_that_never_backtracks_still_pauses() {
    for pattern in [doubling_calls("", 14) + "(?15)", "(?:a|b){5000}".into()] {
        let (program, subject) = (program(&pattern), [b'a'; 5000]);
        let mut matcher = Matcher::default();
        matcher.fuel = 1000;
        let mut search = Search::new(&program, &subject, Default::default());
        assert_eq!(search.advance(&program, &subject, &mut matcher), Progress::Paused);
        assert!(matcher.fuel > -100);
    }
}
