//! `re:run`: one search, or with `global` one after another.

use joist_regex::{Limit, Matcher, Progress, Search, SearchOptions};
use joist_term::pace::{Pace, WORK_PER_BREAK};
use joist_vm::paced_natives;

use super::captures::{Captures, Form, Selection};
use super::options::{BAD_OPTION, Request};
use super::pattern::{Pattern, error_to_term, flatten};
use crate::prelude::*;
use crate::unicode;

/// The cost of one step of the matcher, in the units of work that `Pace` counts.
const WORK_PER_FUEL: usize = 2;
const FUEL: isize = (WORK_PER_BREAK / WORK_PER_FUEL) as isize;

paced_natives! {
    pure "re" "run" 2 (subject, pattern) =>
        |env, pace, subject, pattern| run(env, pace, subject, pattern, Term::NIL);
    pure "re" "run" 3 (subject, pattern, options) => run;
    pure "re" "internal_run" 4 (subject, pattern, options, _is_first) =>
        |env, pace, subject, pattern, options, _is_first|
            run(env, pace, subject, pattern, options);
}

async fn run<'p>(
    env: Env<'p>,
    pace: &Pace,
    subject: Term<'p>,
    source: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let request = Request::new(options).filter(|request| !request.export).ok_or(BAD_OPTION)?;
    let pattern = match Pattern::from_term(source) {
        Some(pattern) if request.is_compatible_with(pattern.program.settings()) => pattern,
        _ => {
            let source = flatten(source, request.settings.utf8).or_badarg()?;
            match Pattern::compile(env.heap(), &source, request.settings) {
                Ok(pattern) => pattern,
                Err(error) if request.report_errors => {
                    let reason = env.tuple(&[atom!("compile"), error_to_term(env.heap(), error)]);
                    return Ok(env.tuple(&[atom!("error"), reason]));
                }
                Err(error) if error.is_unsupported() => {
                    return Err(Failure::unsupported(env.heap(), error.message));
                }
                Err(_) => return Err(Failure::Badarg),
            }
        }
    };
    let bytes = flatten(subject, pattern.unicode).or_badarg()?;
    let (program, offset) = (&*pattern.program, request.search.offset);
    if program.settings().utf8 {
        // OTP validates the subject only from the offset on, unless the pattern is a Unicode list.
        let unchecked = if pattern.unicode && source.is_list() { 0 } else { offset };
        let checked = bytes.get(unchecked..).unwrap_or_default();
        pace.spend_bytes(checked.len()).await;
        str::from_utf8(checked).ok().filter(|_| program.is_boundary(&bytes, offset)).or_badarg()?;
    }
    let mut run = Run {
        env,
        pace,
        pattern: &pattern,
        subject,
        bytes: &bytes,
        selection: Selection::from_term(request.capture.0, program).or_badarg()?,
        form: Form::from_term(request.capture.1).or_badarg()?,
        matcher: Matcher::default(),
        exceeded: None,
    };
    let found = if request.global {
        run.all(request.search).await?
    } else if offset > bytes.len() {
        return Err(Failure::Badarg);
    } else if let Some(captures) = run.search(request.search).await {
        Some(run.values(&captures).await?)
    } else {
        None
    };
    let limit_name = |limit| match limit {
        Limit::Steps => atom!("match_limit"),
        Limit::Depth => atom!("match_limit_recursion"),
    };
    Ok(match (found, run.exceeded) {
        (_, Some(limit)) if request.report_errors => {
            env.tuple(&[atom!("error"), limit_name(limit)])
        }
        (None, _) => atom!("nomatch"),
        (Some(_), _) if matches!(run.selection, Selection::None) => atom!("match"),
        (Some(values), _) => env.tuple(&[atom!("match"), values]),
    })
}

struct Run<'p, 'a> {
    env: Env<'p>,
    pace: &'a Pace,
    pattern: &'a Pattern,
    subject: Term<'p>,
    bytes: &'a [u8],
    selection: Selection,
    form: Form,
    matcher: Matcher,
    exceeded: Option<Limit>,
}

impl<'p> Run<'p, '_> {
    async fn search(&mut self, options: SearchOptions) -> Option<Captures> {
        let program = &*self.pattern.program;
        let mut search = Search::new(program, self.bytes, options);
        loop {
            self.matcher.fuel = FUEL;
            let progress = search.advance(program, self.bytes, &mut self.matcher);
            self.pace.spend(1 + (FUEL - self.matcher.fuel) as usize * WORK_PER_FUEL).await;
            match progress {
                Progress::Paused => continue,
                Progress::Matched => return Some(self.selection.read(program, &self.matcher)),
                Progress::Exceeded(limit) => self.exceeded = Some(limit),
                Progress::NoMatch => {}
            }
            return None;
        }
    }

    /// Finds every match. After an empty one, it retries at the same offset for a non-empty one.
    async fn all(&mut self, mut options: SearchOptions) -> Result<Option<Term<'p>>, Failure<'p>> {
        let mut matches = ListBuilder::new(self.env.heap());
        let mut previous = None;
        while options.offset <= self.bytes.len()
            && let Some(found) = self.search(options).await
            && let Some((start, end)) = found[0]
        {
            if previous.as_ref() != Some(&found) {
                matches.push(self.values(&found).await?);
            }
            let mut longer = None;
            if end == start {
                let again = SearchOptions { anchored: true, not_empty_at_start: true, ..options };
                longer = self.search(again).await.filter(|longer| *longer != found);
            }
            options.offset = match longer.as_ref().and_then(|longer| longer[0]) {
                Some((from, to)) if to > from => start + (to - from),
                _ if end > start => end,
                _ if start == options.offset || start == self.bytes.len() => {
                    self.pattern.program.next_offset(self.bytes, start)
                }
                _ => start,
            };
            previous = Some(found);
            if let Some(longer) = longer {
                matches.push(self.values(&longer).await?);
                previous = None;
            }
        }
        Ok(Some(matches.finish()).filter(|matches| !matches.is_nil()))
    }

    async fn values(&self, captures: &Captures) -> NativeResult<'p> {
        let heap = self.env;
        let mut values = ListBuilder::new(heap.heap());
        for &capture in &captures[1..] {
            let range = capture.map_or(0..0, |(start, end)| start..end);
            let bytes = &self.bytes[range.clone()];
            values.push(match self.form {
                Form::Index => {
                    let start = capture.map_or(Term::small(-1), |_| Term::count(range.start));
                    heap.tuple(&[start, Term::count(range.len())])
                }
                Form::Binary if self.subject.is_bits() => {
                    crate::support::binaries::part(heap.heap(), self.subject, range)
                }
                Form::Binary => heap.binary(bytes),
                Form::List if self.pattern.unicode && !bytes.is_ascii() => {
                    unicode::to_list(heap, self.pace, heap.binary(bytes), atom!("utf8")).await?
                }
                Form::List => heap.byte_list(bytes, Term::NIL),
            });
        }
        Ok(values.finish())
    }
}
