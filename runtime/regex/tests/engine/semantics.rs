//! Corners of PCRE2's behaviour. Unless a test says otherwise, OTP gives the same results.

use joist_regex::{Progress, SearchOptions, Settings, SyntaxError, compile};

use crate::{program, search};

#[track_caller]
fn check(pattern: &str, subject: &str, expected: Option<(usize, usize)>) {
    let found = search(&program(pattern), subject.as_bytes(), SearchOptions::default());
    assert!(!matches!(found.progress, Progress::Exceeded(_)));
    assert_eq!(found.captures.first().copied().flatten(), expected);
}

#[track_caller]
fn check_error(pattern: &str, message: &'static str, offset: usize) {
    let error = compile(pattern.as_bytes(), Settings::default()).err();
    assert_eq!(error, Some(SyntaxError { message, offset }));
}

#[test]
fn a_loop_ends_when_a_call_accepts_without_consuming() {
    check("(?1)*b(?(DEFINE)((?:(*ACCEPT))a))", "b", Some((0, 1)));
}

#[test]
fn auto_possessification_can_be_switched_off() {
    check(r".+\R", "a\r", None);
    check(r"(*NO_AUTO_POSSESS).+\R", "a\r", Some((0, 2)));
}

#[test]
fn a_leading_verb_is_skipped_only_to_a_known_letter() {
    check("(*COMMIT)[ab]", "ca", None);
    check("(?i)(*COMMIT)a", "cA", Some((1, 2)));
}

#[test]
fn a_word_edge_takes_a_quantifier() {
    check(r"[[:<:]]*\W", "a ", Some((1, 2)));
    check("[[:<:]]+a", " a", Some((1, 2)));
}

#[test]
fn a_lookbehind_calls_the_first_group_of_a_shared_name() {
    check("(?J)(?<n>a)(?<n>bb)(?<=(?&n)bb)", "abb", Some((0, 3)));
}

#[test]
fn a_lookbehind_can_call_the_group_that_follows_directly() {
    check(r"(?<=\g<1>(a))b", "aab", Some((2, 3)));
}

#[test]
fn errors_in_lookbehinds() {
    let not_limited = "length of lookbehind assertion is not limited";
    check_error("(*nlb:a*)", not_limited, 2);
    check_error("(?<=(^)*)", not_limited, 0);
    check_error("(a(?<=(?1)))", not_limited, 2);
    check_error(r"(?<=\g1)", "reference to non-existent subpattern", 7);
    check_error(r"(*UTF)(?<=\C)", r"\C is not allowed in a lookbehind assertion in UTF-8 mode", 6);
}

#[test]
fn errors_in_the_names_of_assertions() {
    check_error("(*n#", "(*alpha_assertion) not recognized", 4);
    check_error("(*n:a)", "(*alpha_assertion) not recognized", 3);
    check_error("(*negative", "missing closing parenthesis", 10);
}

/// OTP crashes on some of these.
#[test]
fn a_start_moved_outside_the_match_is_no_match() {
    for pattern in [r"(?=(?1))(?(DEFINE)(a\K))", r"(?<=(?1))(?(DEFINE)(\Ka))"] {
        let options = SearchOptions { offset: 1, ..Default::default() };
        assert_eq!(search(&program(pattern), b"aa", options).progress, Progress::NoMatch);
    }
}

/// PCRE2 leaves the result undefined, but it must not be an overflow.
#[test]
fn invalid_utf8_before_the_offset_can_be_captured() {
    let program = program(r"(*UTF)(?i)(?<=(?=(\X))(?:(*ACCEPT)).)\1");
    let options = SearchOptions { offset: 8, anchored: true, ..Default::default() };
    let found = search(&program, b"\xFF\xBF\xBF\xBF\xBF\xBF\xBF\xBFa", options);
    assert_eq!(found.progress, Progress::NoMatch);
}

#[test]
fn a_third_x_keeps_spaces_out_of_classes() {
    check("(?xxx:[a b])", " ", None);
    check("(?xx)(?x:[a b])", " ", Some((0, 1)));
}
