//! What a build tells the user, all of it on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::Error;

/// Fewer units than this are compiled before a progress bar could be read.
const UNITS_WORTH_A_BAR: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reporter {
    pub quiet: bool,
    pub verbose: bool,
}

impl Reporter {
    pub fn status(self, label: &str, message: impl Display) {
        if !self.quiet {
            line(AnsiColor::Green, label, message);
        }
    }

    pub fn warning(self, message: impl Display) {
        if !self.quiet {
            line(AnsiColor::Yellow, "warning:", message);
        }
    }

    /// Passes on another program's warnings as they are.
    pub fn relay(self, messages: &str) {
        if !self.quiet {
            write(messages);
        }
    }

    pub fn detail(self, message: impl Display) {
        if self.verbose {
            write(&format!("{:12}{message}\n", ""));
        }
    }

    /// Does one stage of the build, and says how long it took if that was asked for.
    pub fn stage<T>(self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        if self.verbose {
            write(&format!("{:7} ms  {name}\n", start.elapsed().as_millis()));
        }
        result
    }

    /// A bar that counts up to `weight`. It draws itself only on a terminal.
    pub fn progress(self, units: usize, weight: usize) -> ProgressBar {
        if self.quiet || units < UNITS_WORTH_A_BAR {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("Compiling [{bar:40}] {percent}% {wide_msg}");
        let style = style.expect("the template is well formed").progress_chars("=> ");
        ProgressBar::new(weight as u64).with_style(style)
    }
}

pub(crate) fn error(error: &Error) {
    if let Error::Several(errors) = error {
        return errors.iter().for_each(self::error);
    }
    line(AnsiColor::Red, "error:", error);
    if let Some(remedy) = error.remedy() {
        line(AnsiColor::Cyan, "help:", remedy);
    }
}

fn line(color: AnsiColor, label: &str, message: impl Display) {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let colored = !plain && io::stderr().is_terminal();
    let style = if colored { color.on_default().bold() } else { Style::new() };
    write(&format!("{style}{label}{style:#} {message}\n"));
}

fn write(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A number of bytes as people say it.
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
