//! The options that a program takes from `JOIST_FLAGS`.

use std::sync::OnceLock;

use joist_abi::context::DEFAULT_REDUCTIONS;

use crate::code::instrument::is_instrumented;

pub const MAX_SCHEDULERS: usize = 1024;
const MAX_REDUCTIONS: usize = 1 << 30;
/// A pid of a 32-bit target has 24 bits for its number.
const MAX_PROCESSES: usize = if usize::BITS == 64 { (1 << 27) - 1 } else { 1 << 22 };
const USAGE: &str = "--schedulers N, --reductions N, --max-processes N, --max-stack SIZE, \
                     --max-heap SIZE, --max-memory SIZE, --stats, --profile FILE, --name NAME, \
                     --sname NAME, --cookie-file FILE, --config FILE, --pa DIR and --vm-args FILE";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flags {
    /// `None` means one scheduler for each CPU.
    pub schedulers: Option<usize>,
    pub reductions: usize,
    pub max_processes: usize,
    /// This and the following limits are in bytes.
    pub max_stack: Option<usize>,
    pub max_heap: Option<usize>,
    pub max_memory: Option<usize>,
    pub stats: bool,
    /// Each option with its value, in order. `joist_settings` sees to those that have no field.
    pub given: Vec<(String, String)>,
}

static DEFAULTS: Flags = Flags {
    schedulers: None,
    reductions: DEFAULT_REDUCTIONS,
    max_processes: 1 << 20,
    max_stack: None,
    max_heap: None,
    max_memory: None,
    stats: false,
    given: Vec::new(),
};

static FLAGS: OnceLock<Flags> = OnceLock::new();
/// The same, with the limit of processes that a `vm.args` file gives.
static ADJUSTED: OnceLock<Flags> = OnceLock::new();

#[inline]
pub fn get() -> &'static Flags {
    ADJUSTED.get().or(FLAGS.get()).unwrap_or(&DEFAULTS)
}

/// Takes effect only once.
pub fn set_max_processes(count: usize) {
    ADJUSTED.get_or_init(|| Flags { max_processes: count.min(MAX_PROCESSES), ..get().clone() });
}

/// Reads `JOIST_FLAGS`. The error is a message for the user.
pub fn load(is_open: bool) -> Result<(), String> {
    let text = std::env::var_os("JOIST_FLAGS").unwrap_or_default();
    let flags = parse(&text.to_string_lossy(), is_open);
    let flags = flags.map_err(|why| format!("JOIST_FLAGS: {why}"))?;
    FLAGS.get_or_init(|| flags);
    Ok(())
}

fn parse(text: &str, is_open: bool) -> Result<Flags, String> {
    let mut flags = DEFAULTS.clone();
    let mut words = text.split_ascii_whitespace();
    while let Some(word) = words.next() {
        let (name, attached) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        let mut value = || {
            let value = attached.or_else(|| words.next()).filter(|value| !value.is_empty());
            value
                .inspect(|value| flags.given.push((name.into(), (*value).into())))
                .ok_or_else(|| format!("{name} needs a value"))
        };
        match name {
            "--schedulers" => flags.schedulers = Some(count(name, value()?, MAX_SCHEDULERS)?),
            "--reductions" => flags.reductions = count(name, value()?, MAX_REDUCTIONS)?,
            "--max-processes" => flags.max_processes = count(name, value()?, MAX_PROCESSES)?,
            "--max-stack" => flags.max_stack = Some(size(name, value()?)?),
            "--max-heap" => flags.max_heap = Some(size(name, value()?)?),
            "--max-memory" => flags.max_memory = Some(size(name, value()?)?),
            "--stats" if attached.is_none() => flags.stats = true,
            "--profile" if is_instrumented() => _ = value()?,
            "--profile" => return Err(format!("{name} needs a program built with --instrument")),
            "--name" | "--sname" | "--cookie-file" | "--config" | "--pa" | "--vm-args" => {
                if !is_open {
                    return Err(format!(
                        "{name} needs an open program, and this one is closed; \
                         `--keep net_kernel` at build time gives one that takes it"
                    ));
                }
                value()?;
            }
            _ => return Err(format!("unknown option `{word}`; the options are {USAGE}")),
        }
    }
    Ok(flags)
}

fn count(name: &str, text: &str, most: usize) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=most).contains(count));
    count.ok_or_else(|| format!("{name} takes a number from 1 to {most}, not `{text}`"))
}

fn size(name: &str, text: &str) -> Result<usize, String> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, unit) = text.split_at(digits);
    let scale = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kb" | "kib" => Some(1 << 10),
        "m" | "mb" | "mib" => Some(1 << 20),
        "g" | "gb" | "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes = number.parse::<usize>().ok().zip(scale).and_then(|(n, unit)| n.checked_mul(unit));
    bytes.filter(|&bytes| bytes > 0).ok_or_else(|| {
        format!("{name} takes a size in bytes, such as 65536, 512K, 64M or 2G, not `{text}`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_follow_a_space_or_an_equals_sign() {
        let given = [("--schedulers", "3"), ("--max-stack", "64M"), ("--sname", "a")];
        let expected = Flags {
            schedulers: Some(3),
            max_stack: Some(64 << 20),
            stats: true,
            given: given.map(|(name, value)| (name.into(), value.into())).into(),
            ..DEFAULTS.clone()
        };
        assert_eq!(parse(" --schedulers 3\t--max-stack=64M --stats --sname a", true), Ok(expected));
    }

    #[test]
    fn a_wrong_option_is_named() {
        for (text, complaint) in [
            ("--schedulers 0", "--schedulers takes a number from 1 to 1024, not `0`"),
            ("--reductions", "--reductions needs a value"),
            ("--max-heap 12Q", "--max-heap takes a size"),
            ("--max-memory 99999999999999999G", "--max-memory takes a size"),
            ("--stats=yes", "unknown option `--stats=yes`"),
            ("--profile a.pgo", "--profile needs a program built with --instrument"),
            ("--sname a", "--sname needs an open program"),
        ] {
            assert!(parse(text, false).unwrap_err().starts_with(complaint), "{text}");
        }
    }
}
