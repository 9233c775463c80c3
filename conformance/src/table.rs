//! The table of suites by configuration, with the time that each row and column took.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::Duration;

use crate::{Configuration, Failure, Outcome, Tier};

#[derive(Default)]
pub(crate) struct Table {
    suites: Vec<String>,
    cells: HashMap<(String, Option<Configuration>), Cell>,
    /// How many checks of each tier were left to `--full`.
    deferred: BTreeMap<Tier, usize>,
}

#[derive(Default)]
struct Cell {
    passed: usize,
    failed: usize,
    skipped: usize,
    counted: usize,
    deferred: usize,
    time: Duration,
}

impl Table {
    /// Makes this the last row, so a row that several suites share comes after them all.
    pub fn add_row(&mut self, suite: &str) {
        self.suites.retain(|known| known != suite);
        self.suites.push(suite.into());
    }

    /// Counts a check that was not run, because its tier was not selected.
    pub fn defer(&mut self, suite: &str, configuration: Option<Configuration>, tier: Tier) {
        self.cells.entry((suite.into(), configuration)).or_default().deferred += 1;
        *self.deferred.entry(tier).or_default() += 1;
    }

    pub fn add(
        &mut self,
        suite: &str,
        configuration: Option<Configuration>,
        outcome: &Result<Outcome, Failure>,
        time: Duration,
    ) {
        let cell = self.cells.entry((suite.into(), configuration)).or_default();
        cell.time += time;
        match outcome {
            Ok(Outcome::Passed) => cell.passed += 1,
            Ok(Outcome::Counted(count)) => {
                cell.passed += 1;
                cell.counted += count;
            }
            Ok(Outcome::Skipped(_)) => cell.skipped += 1,
            Err(_) => cell.failed += 1,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.passed, "ok"),
            (self.failed, "FAILED"),
            (self.skipped, "skipped"),
            (self.counted, "counted"),
            (self.deferred, "left"),
        ];
        let shown = parts.iter().filter(|(count, _)| *count > 0);
        let texts: Vec<_> = shown.map(|(count, word)| format!("{count} {word}")).collect();
        formatter.write_str(&texts.join(", "))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut columns: Vec<_> = Configuration::all_and_mixed().map(Some).chain([None]).collect();
        columns.retain(|column| self.cells.keys().any(|(_, used)| used == column));
        if columns.is_empty() {
            return Ok(());
        }
        let heads = columns.iter().map(|column| column.map_or("any".into(), |it| it.to_string()));
        let mut rows = vec![row("suite", heads, "seconds".into())];
        for suite in &self.suites {
            let cells = columns.iter().map(|&column| self.cells.get(&(suite.clone(), column)));
            if cells.clone().any(|cell| cell.is_some()) {
                let texts = cells.clone().map(|cell| cell.map_or("-".into(), Cell::to_string));
                rows.push(row(suite, texts, seconds(cells.flatten())));
            }
        }
        let times = columns.iter().map(|column| {
            seconds(self.cells.iter().filter(|(key, _)| key.1 == *column).map(|(_, cell)| cell))
        });
        rows.push(row("seconds", times, seconds(self.cells.values())));
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for row in &rows {
            let padded = row.iter().enumerate().map(|(at, text)| format!("{text:0$}  ", width(at)));
            writeln!(formatter, "{}", padded.collect::<String>().trim_end())?;
        }
        if !self.deferred.is_empty() {
            let counts = self.deferred.iter().map(|(tier, count)| format!("{count} in {tier}"));
            writeln!(formatter, "\nLeft to --full: {}", counts.collect::<Vec<_>>().join(", "))?;
        }
        writeln!(formatter)
    }
}

fn row(first: &str, middle: impl Iterator<Item = String>, last: String) -> Vec<String> {
    [first.to_owned()].into_iter().chain(middle).chain([last]).collect()
}

/// The sum over checks, of which several run at once.
fn seconds<'c>(cells: impl Iterator<Item = &'c Cell>) -> String {
    cells.map(|cell| cell.time).sum::<Duration>().as_secs().to_string()
}
