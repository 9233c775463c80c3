//! The table of suites by configuration.

use std::collections::HashMap;
use std::fmt;

use crate::{Configuration, Failure, Verdict};

#[derive(Default)]
pub(crate) struct Table {
    suites: Vec<String>,
    cells: HashMap<(String, Option<Configuration>), Cell>,
}

#[derive(Default)]
struct Cell {
    passed: usize,
    failed: usize,
    skipped: usize,
    counted: usize,
}

impl Table {
    /// Gives the suite its place among the rows. It shows only if one of its checks runs.
    pub fn declare(&mut self, suite: &str) {
        if !self.suites.iter().any(|known| known == suite) {
            self.suites.push(suite.into());
        }
    }

    pub fn add(
        &mut self,
        suite: &str,
        configuration: Option<Configuration>,
        outcome: &Result<Verdict, Failure>,
    ) {
        let cell = self.cells.entry((suite.into(), configuration)).or_default();
        match outcome {
            Ok(Verdict::Passed) => cell.passed += 1,
            Ok(Verdict::Counted(count)) => {
                cell.passed += 1;
                cell.counted += count;
            }
            Ok(Verdict::Skipped(_)) => cell.skipped += 1,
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
        ];
        let shown = parts.iter().filter(|(count, _)| *count > 0);
        let texts: Vec<_> = shown.map(|(count, word)| format!("{count} {word}")).collect();
        formatter.write_str(&texts.join(", "))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut columns: Vec<_> = Configuration::ALL.map(Some).into_iter().chain([None]).collect();
        columns.retain(|column| self.cells.keys().any(|(_, used)| used == column));
        if columns.is_empty() {
            return Ok(());
        }
        let heads = columns.iter().map(|column| column.map_or("any".into(), |it| it.to_string()));
        let mut rows: Vec<Vec<String>> = vec![["suite".into()].into_iter().chain(heads).collect()];
        for suite in &self.suites {
            let cells = columns.iter().map(|&column| self.cells.get(&(suite.clone(), column)));
            if cells.clone().any(|cell| cell.is_some()) {
                let texts = cells.map(|cell| cell.map_or("-".into(), Cell::to_string));
                rows.push([suite.clone()].into_iter().chain(texts).collect());
            }
        }
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for row in &rows {
            let padded = row.iter().enumerate().map(|(at, text)| format!("{text:0$}  ", width(at)));
            writeln!(formatter, "{}", padded.collect::<String>().trim_end())?;
        }
        writeln!(formatter)
    }
}
