//! The trace flags of a process, and the list that sets them.

use std::ops::BitOr;

use joist_bifs::for_tracing::Tracer;
use joist_vm::prelude::*;

/// The bits are OTP's, since `process_info` shows them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags(u32);

macro_rules! flags {
    ($($constant:ident $name:tt $bit:literal,)*) => {
        impl Flags {
            $(pub const $constant: Self = Self(1 << $bit);)*
            pub const ALL: Self = Self(0 $(| 1 << $bit)*);
            /// In the order in which `trace_info` lists them.
            const NAMED: &[(Atom, Self)] = &[$((atom!($name), Self::$constant),)*];
        }
    };
}

flags! {
    RUNNING_PROCS "running_procs" 21,
    RUNNING_PORTS "running_ports" 20,
    PORTS "ports" 22,
    SCHEDULER_ID "scheduler_id" 23,
    SILENT "silent" 17,
    RETURN_TO "return_to" 16,
    ARITY "arity" 15,
    GARBAGE_COLLECTION "garbage_collection" 14,
    EXITING "exiting" 24,
    RUNNING "running" 13,
    SET_ON_FIRST_LINK "set_on_first_link" 9,
    SET_ON_LINK "set_on_link" 8,
    SET_ON_FIRST_SPAWN "set_on_first_spawn" 7,
    PROCS "procs" 11,
    CALL "call" 10,
    SET_ON_SPAWN "set_on_spawn" 6,
    RECEIVE "receive" 5,
    SEND "send" 4,
    MONOTONIC_TIMESTAMP "monotonic_timestamp" 2,
    STRICT_MONOTONIC_TIMESTAMP "strict_monotonic_timestamp" 1,
    TIMESTAMP "timestamp" 0,
}

impl Flags {
    pub const NONE: Self = Self(0);
    pub const ONLY_FOR_PORTS: Self = Self(Self::PORTS.0 | Self::RUNNING_PORTS.0);

    pub fn named(name: Term<'_>) -> Option<Self> {
        let all = (name == atom!("all")).then_some(Self::ALL);
        all.or_else(|| Self::NAMED.iter().find(|flag| flag.0 == name).map(|flag| flag.1))
    }

    pub fn has_any(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }

    pub fn bits(self) -> usize {
        self.0 as usize
    }

    pub fn list(self, heap: Heap<'_>) -> Term<'_> {
        heap.list(Self::NAMED.iter().filter(|flag| self.has_any(flag.1)).map(|flag| flag.0))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub const BAD_OPTION: Failure<'static> = Failure::BadargBecause(atom!("badopt"));

/// Reads a list of flags, which may name a tracer if `takes_tracer`.
pub fn parse<'p>(
    heap: Heap<'p>,
    list: Term<'_>,
    takes_tracer: bool,
) -> Result<(Flags, Option<Tracer>), Failure<'p>> {
    let (mut flags, mut tracer) = (Flags::NONE, None);
    for item in list.to_vec().ok_or(BAD_OPTION)? {
        match item.as_tuple() {
            Some([atom!("tracer"), parts @ ..]) if takes_tracer => {
                tracer = Some(Tracer::parse(heap, parts)?.ok_or(BAD_OPTION)?);
            }
            _ if item == atom!("cpu_timestamp") => {}
            _ => flags = flags | Flags::named(item).ok_or(BAD_OPTION)?,
        }
    }
    Ok((flags, tracer))
}
