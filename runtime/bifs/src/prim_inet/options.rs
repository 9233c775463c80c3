//! Socket options: those that the runtime keeps, and the natives that set and get any.

use joist_sys::Errno;

use super::kernel_options::{self, Setting};
use super::{Outcome, Phase, Reason, State, operate};
use crate::prelude::*;
use crate::support::errno;
use crate::support::packet::Format;

const DEFAULT_BUFFER: usize = 9216;
const LARGEST_DATAGRAM: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Active {
    No,
    Once,
    Yes,
    Count(i16),
}

#[derive(Clone, Copy)]
pub struct Options {
    pub active: Active,
    pub is_binary: bool,
    pub format: Format,
    /// The format as the program named it.
    pub format_name: Term<'static>,
    pub header: usize,
    /// Unless the program sets a size, a read takes as much as it can.
    pub buffer: Option<usize>,
    /// Until the program sets `buffer`, that grows with `recbuf`.
    pub has_set_buffer: bool,
    /// The seconds of `linger`, which the kernel keeps too.
    pub linger: Option<usize>,
    pub packet_size: usize,
    pub delimiter: u8,
    pub delivers_as_port: bool,
    pub exits_on_close: bool,
    pub shows_reset: bool,
    pub reads_ahead: bool,
    /// Whether the kernel was ever asked for ancillary data.
    pub reads_ancillary: bool,
    pub high_watermark: usize,
    pub low_watermark: usize,
    pub send_timeout: Option<u32>,
    pub closes_on_send_timeout: bool,
    /// The values of [`TUNING`].
    pub tuning: [Term<'static>; TUNING.len()],
}

/// Options that tune OTP's driver and have no counterpart here, with their first values. They are
/// only remembered, unless this system's kernel has one.
const TUNING: [(Atom, Term<'static>); 7] = [
    (atom!("delay_send"), atom!("false")),
    (atom!("debug"), atom!("false")),
    (atom!("non_block_send"), atom!("false")),
    (atom!("exclusiveaddruse"), atom!("false")),
    (atom!("read_packets"), Term::small(5)),
    (atom!("high_msgq_watermark"), Term::small(8192)),
    (atom!("low_msgq_watermark"), Term::small(4096)),
];

impl Default for Options {
    fn default() -> Self {
        Self {
            active: Active::No,
            is_binary: false,
            format: Format::Raw,
            format_name: Term::small(0),
            header: 0,
            buffer: None,
            has_set_buffer: false,
            linger: None,
            packet_size: 0,
            delimiter: b'\n',
            delivers_as_port: false,
            exits_on_close: true,
            shows_reset: false,
            reads_ahead: true,
            reads_ancillary: false,
            high_watermark: 8192,
            low_watermark: 4096,
            send_timeout: None,
            closes_on_send_timeout: false,
            tuning: TUNING.map(|(_, value)| value),
        }
    }
}

/// Whether `value` is the first or the second of two atoms.
fn choice(value: Term<'_>, first: Atom, second: Atom) -> Option<bool> {
    (value == first || value == second).then_some(value == first)
}

fn tuning_index(name: Term<'_>) -> Option<usize> {
    TUNING.iter().position(|&(known, _)| known == name).filter(|_| !kernel_options::is_known(name))
}

impl Options {
    pub fn buffer_size(&self) -> usize {
        self.buffer.unwrap_or(DEFAULT_BUFFER)
    }

    /// Returns `None` for a bad value, or an option that is not kept here. `{active, N}` is stored
    /// as given: the caller adds the old count.
    fn set(&mut self, name: Term<'_>, value: Term<'_>) -> Option<()> {
        match name {
            atom!("active") => {
                self.active = match value {
                    atom!("false") => Active::No,
                    atom!("once") => Active::Once,
                    atom!("true") => Active::Yes,
                    _ => Active::Count(value.as_integer()?),
                }
            }
            atom!("mode") => self.is_binary = choice(value, atom!("binary"), atom!("list"))?,
            atom!("packet") => {
                let name = if value == atom!("ssl") { atom!("ssl_tls") } else { value };
                self.format = Format::from_term(name)?;
                let is_raw = self.format == Format::Raw;
                self.format_name = if is_raw { Term::small(0) } else { name.as_immediate()? };
            }
            atom!("header") => self.header = value.as_usize()?,
            atom!("buffer") => self.buffer = Some(value.as_small()?.max(1).unsigned_abs()),
            atom!("packet_size") => self.packet_size = value.as_usize()?,
            atom!("line_delimiter") => self.delimiter = value.as_integer()?,
            atom!("deliver") => {
                self.delivers_as_port = choice(value, atom!("port"), atom!("term"))?
            }
            atom!("exit_on_close") => self.exits_on_close = value.as_boolean()?,
            atom!("show_econnreset") => self.shows_reset = value.as_boolean()?,
            atom!("read_ahead") => self.reads_ahead = value.as_boolean()?,
            atom!("high_watermark") => {
                self.high_watermark = value.as_usize()?;
                self.low_watermark = self.low_watermark.min(self.high_watermark);
            }
            atom!("low_watermark") => {
                self.low_watermark = value.as_usize()?;
                self.high_watermark = self.high_watermark.max(self.low_watermark);
            }
            atom!("send_timeout") if value == atom!("infinity") => self.send_timeout = None,
            atom!("send_timeout") => self.send_timeout = Some(value.as_integer()?),
            atom!("send_timeout_close") => self.closes_on_send_timeout = value.as_boolean()?,
            _ => {
                let old = &mut self.tuning[tuning_index(name)?];
                let fits =
                    if old.is_small() { value.is_small() } else { value.as_boolean().is_some() };
                *old = value.as_immediate().filter(|_| fits)?;
            }
        }
        Some(())
    }

    fn get<'p>(&self, heap: Heap<'p>, name: Term<'_>) -> Option<Term<'p>> {
        let either = |is_first, first, second| if is_first { first } else { second };
        Some(match name {
            atom!("active") => match self.active {
                Active::No => atom!("false"),
                Active::Once => atom!("once"),
                Active::Yes => atom!("true"),
                Active::Count(count) => heap.integer(count),
            },
            atom!("mode") => either(self.is_binary, atom!("binary"), atom!("list")),
            atom!("packet") => self.format_name,
            atom!("header") => heap.integer(self.header),
            atom!("buffer") => heap.integer(self.buffer_size()),
            atom!("packet_size") => heap.integer(self.packet_size),
            atom!("line_delimiter") => heap.integer(self.delimiter),
            atom!("deliver") => either(self.delivers_as_port, atom!("port"), atom!("term")),
            atom!("exit_on_close") => self.exits_on_close.into(),
            atom!("show_econnreset") => self.shows_reset.into(),
            atom!("read_ahead") => self.reads_ahead.into(),
            atom!("high_watermark") => heap.integer(self.high_watermark),
            atom!("low_watermark") => heap.integer(self.low_watermark),
            atom!("send_timeout") => {
                self.send_timeout.map_or(atom!("infinity"), |timeout| heap.integer(timeout))
            }
            atom!("send_timeout_close") => self.closes_on_send_timeout.into(),
            _ => self.tuning[tuning_index(name)?],
        })
    }
}

natives! {
    leaf "joist" "socket_set" 2 => |env, socket, list| {
        refuse_unsupported(env.heap(), list)?;
        operate(env, socket, |state| state.set_options(env.heap(), list))
    };
    leaf "joist" "socket_get" 2 => |env, socket, names| {
        operate(env, socket, |state| state.get_options(env.heap(), names))
    };
    leaf "joist" "socket_takes" 2 => |_, name, value| {
        let is_own = Options::default().set(name, value).is_some();
        Ok((is_own || Setting::parse(name, value).is_some()).into())
    };
}

fn refuse_unsupported<'p>(heap: Heap<'p>, list: Term<'_>) -> Result<(), Failure<'p>> {
    match list.iter().any(|option| matches!(option.as_array(), Some([atom!("netns"), _]))) {
        true => Err(Failure::unsupported(heap, "the socket option netns")),
        false => Ok(()),
    }
}

fn name_and_value<'p>(heap: Heap<'p>, option: Term<'p>) -> Option<[Term<'p>; 2]> {
    match option.as_tuple() {
        Some(&[name, value]) => Some([name, value]),
        Some([atom!("raw"), fields @ ..]) => Some([atom!("raw"), heap.tuple(fields)]),
        _ => choice(option, atom!("binary"), atom!("list")).map(|_| [atom!("mode"), option]),
    }
}

impl State {
    /// Nothing changes unless every option is well formed.
    fn set_options<'p>(&mut self, heap: Heap<'p>, list: Term<'p>) -> Outcome<'p> {
        let (mut options, mut settings, mut count) = (self.options, Vec::new(), None);
        let mut elements = list.iter();
        for option in &mut elements {
            let [name, value] = name_and_value(heap, option).ok_or(Errno::EINVAL)?;
            if options.set(name, value).is_none() {
                settings.push(Setting::parse(name, value).ok_or(Errno::EINVAL)?);
            }
            match name {
                atom!("active") => count = value.as_integer::<i16>(),
                atom!("buffer") => options.has_set_buffer = true,
                atom!("recbuf") if !options.has_set_buffer => {
                    let most = if self.is_stream { usize::MAX } else { LARGEST_DATAGRAM };
                    let size = value.as_usize().filter(|size| *size > DEFAULT_BUFFER);
                    options.buffer = options.buffer.max(size.map(|size| size.min(most)));
                }
                atom!("recvtos") | atom!("recvtclass") | atom!("recvttl") => {
                    options.reads_ancillary = true;
                }
                atom!("linger") => {
                    let when_on = value.as_array().filter(|[is_on, _]| *is_on == true.into());
                    options.linger = when_on.and_then(|[_, seconds]| seconds.as_usize());
                }
                _ => {}
            }
        }
        elements.rest().is_nil().then_some(()).ok_or(Errno::EINVAL)?;
        if let (Some(added), Active::Count(left)) = (count, self.options.active) {
            count = Some(added.checked_add(left).ok_or(Errno::EINVAL)?);
        }
        for setting in settings {
            setting.apply(self.descriptor().map_err(|_| Errno::EINVAL)?, self.family)?;
        }
        self.options = options;
        if let Some(count) = count {
            self.set_active_count(count);
        }
        if self.phase == Phase::Closed && self.options.active != Active::No {
            self.report_end(None);
        }
        self.deliver_packets();
        Ok(atom!("ok"))
    }

    /// An option that this socket or system lacks is left out.
    fn get_options<'p>(&self, heap: Heap<'p>, names: Term<'p>) -> Outcome<'p> {
        let mut found = ListBuilder::new(heap);
        for name in names.to_vec().ok_or(Errno::EINVAL)? {
            found.extend(match self.options.get(heap, name) {
                Some(value) => Some(heap.tuple(&[name, value])),
                None => kernel_options::get(heap, self.descriptor.as_ref(), name)
                    .map_err(Reason::from)?,
            });
        }
        Ok(errno::ok(heap, found.finish()))
    }
}
