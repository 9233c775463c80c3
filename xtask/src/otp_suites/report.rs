//! Compares the journals of OTP and joist with the list of expected failures.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::Journal;
use super::suite::Suite;
use super::{OTP, REASONS};
use crate::shell::Result;

#[derive(Clone, Copy, Default)]
struct Tally {
    counted: usize,
    passed: usize,
    /// By the index of the reason.
    expected: [usize; REASONS.len()],
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.counted += other.counted;
        self.passed += other.passed;
        self.expected.iter_mut().zip(other.expected).for_each(|(sum, count)| *sum += count);
    }

    fn print(&self, name: &str) {
        let Self { counted, passed, expected } = *self;
        let share = 100.0 * passed as f64 / counted.max(1) as f64;
        let unlisted = counted - passed - expected.iter().sum::<usize>();
        let expected: String = expected.iter().map(|count| format!("{count:>12}")).collect();
        println!("{name:<48}{counted:>7}{passed:>7}{share:>7.1}%{expected}{unlisted:>10}");
    }
}

/// Fails if anything is not as the list says.
pub fn print(suites: &[Suite], backend: &str) -> Result<()> {
    let reasons: String = REASONS.iter().map(|reason| format!("{reason:>12}")).collect();
    println!("{:<48}{:>7}{:>7}{:>8}{reasons}{:>10}", "suite", "OTP", "joist", "", "unlisted");
    let (mut surprises, mut applications) = (Vec::new(), BTreeMap::<_, Tally>::new());
    for suite in suites {
        let tally = judge(suite, &suite.journal(backend), &mut surprises);
        tally.print(&suite.name);
        applications.entry(&suite.application.name).or_default().add(tally);
    }
    println!();
    let mut total = Tally::default();
    for (name, tally) in applications {
        tally.print(name);
        total.add(tally);
    }
    total.print(&format!("all, with {backend}"));
    surprises.iter().for_each(|surprise| println!("{surprise}"));
    match surprises.len() {
        0 => Ok(()),
        count => Err(format!("{count} results are not as expected-failures lists them").into()),
    }
}

fn judge(suite: &Suite, joist: &Journal, surprises: &mut Vec<String>) -> Tally {
    let (name, expected, otp) = (&suite.name, &suite.session.expected, suite.journal(OTP));
    let presumed =
        joist.passed().filter(|case| suite.session.is_quick && otp.outcome(case).is_none());
    let counted: BTreeSet<_> = otp.passed().chain(presumed).collect();
    let failed: Vec<_> = counted.iter().filter(|case| !joist.has_passed(case)).collect();
    let passed = counted.len() - failed.len();
    let mut tally = Tally { counted: counted.len(), passed, ..Tally::default() };
    for case in &failed {
        let excuse = suite.excuse(joist, case);
        match (REASONS.iter().position(|it| Some(*it) == excuse), joist.outcome(case)) {
            (Some(reason), _) => tally.expected[reason] += 1,
            (None, Some(it)) => {
                surprises.push(format!("{name}{case} {}: {}", it.verdict.event(), it.detail));
            }
            (None, None) => surprises.push(format!("{name}{case} did not run")),
        }
    }
    // A variant is excused as its original is, but need not fail.
    for entry in expected.of(name) {
        let is_of_many = entry.name.is_empty() || entry.name.ends_with('/');
        let mut covered = counted.iter().filter(|case| entry.covers(name, case)).peekable();
        // A case's name may stand for several groups, in some of which it passes.
        let passes = match covered.peek() {
            None => false,
            Some(_) if is_of_many => covered.any(|case| joist.has_passed(case)),
            Some(_) => covered.all(|case| joist.has_passed(case)),
        };
        surprises.extend(passes.then(|| format!("{name}/{} is listed, and passes", entry.name)));
    }
    tally
}
