//! The parsers, the printers and the verifier, tested together on the texts in `cases`.

use joist_abi::symbol::NativeForm;

use super::{ParseError, Source, excerpt, parse_frames, parse_program};
use crate::ssa::Program;
use crate::{Constant, FunctionName};

const PRINTED: &str = include_str!("cases/printed.jir");
const PRINTED_FRAMES: &str = include_str!("cases/printed_frames.jir");
const BY_HAND: &str = include_str!("cases/by_hand.jir");

fn has_native(name: &FunctionName, form: NativeForm) -> bool {
    match form {
        NativeForm::Leaf => matches!(name.parts(), ("erlang", "+", 2) | ("erlang", "display", 1)),
        NativeForm::Suspending => name.parts() == ("joist", "wait", 1),
        NativeForm::Attempt => name.parts() == ("lists", "reverse", 1),
    }
}

fn program(text: &str) -> Result<Program, ParseError> {
    parse_program(&[Source { name: "test.jir", text }], None, &has_native)
}

fn reprinted(text: &str) -> Result<String, ParseError> {
    if text.starts_with("jir 1 frames") {
        return parse_frames(Source { name: "test.jir", text }).map(|module| module.to_string());
    }
    program(text).map(|program| program.to_string())
}

#[test]
fn printed_text_comes_back_the_same() {
    for text in [PRINTED, PRINTED_FRAMES] {
        assert_eq!(reprinted(text).unwrap(), text);
    }
}

#[test]
fn what_is_left_out_is_inferred() {
    assert_eq!(reprinted(BY_HAND).unwrap(), include_str!("cases/by_hand_printed.jir"));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let windows = format!("\u{FEFF}{}", BY_HAND.replace('\n', "\r\n"));
    assert_eq!(program(&windows).unwrap(), program(BY_HAND).unwrap());
}

#[test]
fn an_excerpt_parses_and_is_its_own_excerpt() {
    let whole = program(BY_HAND).unwrap();
    let text = excerpt(&whole, &whole.functions[..1]);
    assert!(text.contains("function demo:lambda/1"));
    let part = program(&text).unwrap();
    assert_eq!(excerpt(&part, &part.functions), text);
}

#[test]
fn several_files_make_one_program() {
    let main = Source { name: "a.jir", text: "jir 1 function a:main/1(A) { tail_call b:f/0() }" };
    let other = Source { name: "b.jir", text: "jir 1 function b:f/0() { return B }" };
    let error = parse_program(&[main, other], None, &has_native).unwrap_err();
    assert_eq!(error.to_string(), "b.jir:1:33: B is never defined");
    let other = Source { text: "jir 1 function b:f/0() { return 1 }", ..other };
    assert_eq!(parse_program(&[main, other], None, &has_native).unwrap().modules.len(), 2);
}

/// Each case ends with a line that points at the fault in the line above and returns the message.
#[test]
fn faults_are_named_and_located() {
    for case in include_str!("cases/rejected.txt").split("\n\n") {
        let (text, marker) = case.trim_end().rsplit_once('\n').unwrap();
        let (indent, message) = marker.split_once("^ ").unwrap();
        let wanted = format!("test.jir:{}:{}: {message}", text.lines().count(), indent.len() + 1);
        assert_eq!(reprinted(text).map_err(|error| error.to_string()), Err(wanted), "in {text}");
    }
}

#[test]
fn damaged_text_is_rejected_or_round_trips() {
    let (mut accepted, mut rejected) = (0, 0);
    for text in [PRINTED, PRINTED_FRAMES] {
        for (start, character) in text.char_indices() {
            let (before, after) = (&text[..start], &text[start + character.len_utf8()..]);
            let digit = if character == '1' { '0' } else { '1' };
            for damaged in [before.into(), format!("{before}{digit}{after}")] {
                match reprinted(&damaged) {
                    Ok(printed) => {
                        accepted += 1;
                        assert_eq!(reprinted(&printed).as_ref(), Ok(&printed));
                    }
                    Err(_) => rejected += 1,
                }
            }
        }
    }
    assert!(accepted > 100 && rejected > 100);
}

#[test]
fn nesting_is_limited_and_length_is_not() {
    let nested = |depth| {
        let data = format!("{}x{}", "{".repeat(depth), "}".repeat(depth));
        program(&format!("jir 1 data {data} function m:main/1(A) {{ return A }}"))
    };
    let deepest = nested(Constant::MAX_DEPTH).unwrap();
    assert_eq!(deepest.data.to_string().len(), 2 * Constant::MAX_DEPTH + 1);
    assert_eq!(nested(100_000).unwrap_err().message, "a constant may nest 2000 deep");

    let chain: String = (0..20_000).map(|label| format!("jump b{label} b{label}:\n")).collect();
    let long = program(&format!("jir 1 function m:main/1(v4000000000) {{ {chain} return 1 }}"));
    let function = &long.unwrap().functions[0];
    assert_eq!((function.blocks.len(), function.values.len()), (20_001, 2));
}
