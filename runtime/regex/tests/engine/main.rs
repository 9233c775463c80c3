//! Tests of the engine through its public interface. The conformance cases compare it with OTP.

mod fuzz;
mod generate;
mod limits;
mod semantics;

use joist_regex::{Matcher, Program, Progress, Search, SearchOptions, Settings, compile};

/// How a search ended, and after a match the range of each group.
#[derive(Debug, PartialEq)]
struct Found {
    progress: Progress,
    captures: Vec<Option<(usize, usize)>>,
}

/// Runs a search to its end, with this much fuel between pauses.
fn search_with(
    matcher: &mut Matcher,
    fuel: isize,
    program: &Program,
    subject: &[u8],
    options: SearchOptions,
) -> Found {
    let mut search = Search::new(program, subject, options);
    let mut progress = Progress::Paused;
    while progress == Progress::Paused {
        matcher.fuel = fuel;
        progress = search.advance(program, subject, matcher);
    }
    let groups = (0..=program.group_count()).filter(|_| progress == Progress::Matched);
    Found { progress, captures: groups.map(|group| matcher.capture(group)).collect() }
}

fn search(program: &Program, subject: &[u8], options: SearchOptions) -> Found {
    search_with(&mut Matcher::default(), isize::MAX, program, subject, options)
}

#[track_caller]
fn program(pattern: &str) -> Program {
    compile(pattern.as_bytes(), Settings::default()).unwrap()
}
