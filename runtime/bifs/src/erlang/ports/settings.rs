//! The options of `open_port/2`.

use std::ops::Range;

use crate::prelude::*;
use crate::support::{environment, locale};

#[derive(Clone, Copy, Default)]
pub enum Framing {
    #[default]
    Stream,
    /// Each message follows its length in this many bytes.
    Packet(usize),
    /// Lines, delivered in parts of at most this length.
    Line(usize),
}

/// How a port's input reaches its owner.
#[derive(Clone, Copy, Default)]
pub struct Delivery {
    pub framing: Framing,
    pub is_binary: bool,
    /// The port sends `eof` and stays open when its input ends.
    pub stays_open_at_eof: bool,
}

#[derive(Default)]
pub struct Settings {
    pub delivery: Delivery,
    pub reads: bool,
    pub writes: bool,
    pub is_parallel: bool,
    pub busy_limits: Range<usize>,
    pub reports_status: bool,
    /// The subprocess talks through descriptors 3 and 4 and shares the standard streams.
    pub avoids_stdio: bool,
    pub merges_errors: bool,
    pub folder: Option<Vec<u8>>,
    /// A variable without a value is removed.
    pub variables: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    pub arguments: Option<Vec<Vec<u8>>>,
    pub program_name: Option<Vec<u8>>,
}

impl Settings {
    pub fn parse(list: Term<'_>) -> Option<Self> {
        let mut settings = Self { busy_limits: 4096..8192, ..Self::default() };
        for option in list.to_vec()? {
            match option.as_array() {
                Some([name, value]) => settings.set(name, value)?,
                None => settings.set_flag(option)?,
            }
        }
        if !settings.reads && !settings.writes {
            (settings.reads, settings.writes) = (true, true);
        }
        (!(settings.avoids_stdio && settings.merges_errors)).then_some(settings)
    }

    fn set_flag(&mut self, flag: Term<'_>) -> Option<()> {
        match flag {
            atom!("stream") => self.delivery.framing = Framing::Stream,
            atom!("binary") => self.delivery.is_binary = true,
            atom!("eof") => self.delivery.stays_open_at_eof = true,
            atom!("in") => self.reads = true,
            atom!("out") => self.writes = true,
            atom!("exit_status") => self.reports_status = true,
            atom!("use_stdio") => self.avoids_stdio = false,
            atom!("nouse_stdio") => self.avoids_stdio = true,
            atom!("stderr_to_stdout") => self.merges_errors = true,
            // These are for Windows, where no subprocess gets a console window anyway.
            atom!("hide") | atom!("overlapped_io") => {}
            atom!("line") => self.delivery.framing = Framing::Line(512),
            _ => return None,
        }
        Some(())
    }

    fn set(&mut self, name: Term<'_>, value: Term<'_>) -> Option<()> {
        match name {
            atom!("packet") => {
                let size = value.as_usize().filter(|size| matches!(size, 1 | 2 | 4))?;
                self.delivery.framing = Framing::Packet(size);
            }
            atom!("line") => {
                self.delivery.framing = Framing::Line(value.as_usize().filter(|&size| size > 0)?);
            }
            atom!("cd") => self.folder = Some(locale::encode(value)?).filter(|it| !it.is_empty()),
            atom!("arg0") => self.program_name = Some(locale::encode(value)?),
            atom!("args") => {
                let arguments = value.to_vec()?.into_iter().map(locale::encode);
                self.arguments = Some(arguments.collect::<Option<_>>()?);
            }
            atom!("env") => {
                self.variables =
                    value.to_vec()?.into_iter().map(variable).collect::<Option<_>>()?;
            }
            atom!("parallelism") => self.is_parallel = value.as_boolean()?,
            atom!("busy_limits_port") => self.busy_limits = limits(value)?,
            // A port has no message queue, since a command runs in the sending process.
            atom!("busy_limits_msgq") => _ = limits(value)?,
            _ => return None,
        }
        Some(())
    }
}

fn variable(pair: Term<'_>) -> Option<(Vec<u8>, Option<Vec<u8>>)> {
    let [name, value] = pair.as_array()?;
    let is_removed = value == atom!("false") || value.is_nil();
    let value = if is_removed { None } else { Some(locale::encode_string(value)?) };
    Some((environment::variable_name(name)?, value))
}

fn limits(value: Term<'_>) -> Option<Range<usize>> {
    if value == atom!("disabled") {
        return Some(usize::MAX..usize::MAX);
    }
    let limit = |term: Term<'_>| term.as_integer().filter(|it| (1..usize::MAX).contains(it));
    let [low, high] = value.as_array()?.map(limit);
    Some(low?.min(high?)..high?)
}
