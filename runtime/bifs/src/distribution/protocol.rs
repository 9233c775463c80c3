//! The numbers of the protocol, and the forms that a signal takes for peers that know less of it.

use joist_vm::trace::sequential::Token;
use smallvec::{SmallVec, smallvec};

use crate::prelude::*;

/// What both ends of a connection can do, as their handshake has found.
#[derive(Clone, Copy)]
pub struct Flags(pub u64);

impl Flags {
    /// The node is not hidden.
    pub const PUBLISHED: u64 = 1;
    const ATOM_CACHES: u64 = 1 << 1 | 1 << 6 | 1 << 13;
    const MONITOR: u64 = 1 << 3;
    const MONITOR_NAME: u64 = 1 << 5;
    pub const UNICODE_IO: u64 = 1 << 12;
    const SMALL_ATOM_TAGS: u64 = 1 << 14;
    const SEND_SENDER: u64 = 1 << 19;
    const BIG_TRACE_LABELS: u64 = 1 << 20;
    const EXIT_PAYLOAD: u64 = 1 << 22;
    pub const FRAGMENTS: u64 = 1 << 23;
    /// Stands for all that OTP 25 demands.
    const DIGEST_25: u64 = 1 << 26;
    pub const SPAWN: u64 = 1 << 32;
    const ALIAS: u64 = 1 << 35;
    const ALTERNATE_ACTIONS: u64 = 1 << 37;
    const NATIVE_RECORDS: u64 = 1 << 38;

    /// What OTP 26 and later demand, all of which OTP 25 has.
    pub const MANDATORY: u64 = 0x4_0307_0F94;
    /// An atom cache is not offered. It saves bytes but no time, and orders all senders.
    pub const OFFERED: u64 = Self::MANDATORY
        | Self::MONITOR
        | Self::MONITOR_NAME
        | Self::UNICODE_IO
        | Self::SMALL_ATOM_TAGS
        | Self::SEND_SENDER
        | Self::BIG_TRACE_LABELS
        | Self::EXIT_PAYLOAD
        | Self::FRAGMENTS
        | Self::DIGEST_25
        | Self::SPAWN
        | Self::ALIAS
        | Self::ALTERNATE_ACTIONS
        | Self::NATIVE_RECORDS;
    /// A peer that lacks any of these gets no tokens of `seq_trace`.
    const FOR_TOKENS: u64 =
        Self::SEND_SENDER | Self::BIG_TRACE_LABELS | Self::EXIT_PAYLOAD | Self::SPAWN | Self::ALIAS;
    /// What a carrier may do without.
    pub const REJECTABLE: u64 = Self::ATOM_CACHES | Self::FRAGMENTS;

    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

/// The first bytes of a packet.
pub mod header {
    /// Terms follow, each with its version. It serves a peer that has no fragments.
    pub const PASS_THROUGH: u8 = 112;
    pub const VERSION: u8 = 131;
    pub const WHOLE: u8 = 68;
    pub const FIRST_FRAGMENT: u8 = 69;
    pub const NEXT_FRAGMENT: u8 = 70;
    pub const NO_CACHED_ATOMS: u8 = 0;
}

pub const FRAGMENT_BYTES: usize = 64 << 10;

/// The first element of a control message. One with `TRACED` also has a token of `seq_trace`, and
/// one with `PAYLOAD` has its reason after the control message in place of inside it.
pub mod operation {
    use crate::prelude::*;

    macro_rules! operations {
        ($($name:ident = $number:literal),* $(,)?) => {
            $(pub const $name: Term<'static> = Term::small($number);)*
        };
    }

    operations! {
        LINK = 1, SEND = 2, EXIT = 3, NODE_LINK = 5, SEND_TO_NAME = 6, GROUP_LEADER = 7, EXIT2 = 8,
        TRACED_SEND = 12, TRACED_EXIT = 13, TRACED_SEND_TO_NAME = 16, TRACED_EXIT2 = 18,
        MONITOR = 19, DEMONITOR = 20, DOWN = 21, SEND_FROM = 22, TRACED_SEND_FROM = 23,
        PAYLOAD_EXIT = 24, TRACED_PAYLOAD_EXIT = 25, PAYLOAD_EXIT2 = 26, TRACED_PAYLOAD_EXIT2 = 27,
        PAYLOAD_DOWN = 28, SPAWN = 29, TRACED_SPAWN = 30, SPAWN_REPLY = 31,
        TRACED_SPAWN_REPLY = 32, SEND_TO_ALIAS = 33, TRACED_SEND_TO_ALIAS = 34, UNLINK = 35,
        UNLINK_ACK = 36, ALTERNATE_ACTION = 37,
    }
}

/// The flags of an `ALTERNATE_ACTION`.
pub mod action {
    pub const PRIORITY: usize = 1;
    pub const TOKEN: usize = 2;
    pub const ALIAS: usize = 4;
    pub const EXIT: usize = 16;
}

/// The flags of a `SPAWN_REPLY`.
pub mod spawned {
    pub const LINKED: usize = 1;
    pub const MONITORED: usize = 2;
}

/// The elements of a control message, and the term that follows it.
pub type Signal<'h> = (Control<'h>, Option<Term<'h>>);
pub type Control<'h> = SmallVec<[Term<'h>; 7]>;

/// Each operation that can have a token, and the one that it then is.
const TRACED: [[Term<'static>; 2]; 10] = {
    use operation::*;
    [
        [SEND, TRACED_SEND],
        [SEND_FROM, TRACED_SEND_FROM],
        [SEND_TO_NAME, TRACED_SEND_TO_NAME],
        [SEND_TO_ALIAS, TRACED_SEND_TO_ALIAS],
        [PAYLOAD_EXIT, TRACED_PAYLOAD_EXIT],
        [PAYLOAD_EXIT2, TRACED_PAYLOAD_EXIT2],
        [SPAWN, TRACED_SPAWN],
        [SPAWN_REPLY, TRACED_SPAWN_REPLY],
        [EXIT, TRACED_EXIT],
        [EXIT2, TRACED_EXIT2],
    ]
};

/// The control message with a token of `seq_trace`, if there is one.
#[inline]
pub fn with_token<'h>(heap: Heap<'h>, control: &[Term<'h>], token: Option<&Token>) -> Control<'h> {
    let mut control = Control::from_slice(control);
    if let Some(token) = token {
        match TRACED.iter().find(|pair| pair[0] == control[0]) {
            Some(pair) => control[0] = pair[1],
            None => control[1] = Term::count(control[1].as_usize().unwrap_or(0) | action::TOKEN),
        }
        control.push(token.term(heap));
    }
    control
}

/// Undoes [`with_token`].
#[inline]
pub fn without_token<'h>(control: &[Term<'h>]) -> (Control<'h>, Option<Term<'h>>) {
    use operation::*;
    let mut plain = Control::from_slice(control);
    let place = match *control {
        [TRACED_EXIT | TRACED_EXIT2, _, _, _, _] => 3,
        [ALTERNATE_ACTION, flags, _, _, _] => {
            plain[1] = flags.as_usize().map_or(flags, |it| Term::count(it & !action::TOKEN));
            4
        }
        [kind, .., _] if TRACED.iter().any(|pair| pair[1] == kind) => control.len() - 1,
        _ => return (plain, None),
    };
    TRACED.iter().filter(|pair| pair[1] == control[0]).for_each(|pair| plain[0] = pair[0]);
    let token = plain.remove(place);
    (plain, Some(token))
}

/// A signal in its newest form, as a peer with these flags takes it. `None` if it has no such
/// signal.
#[inline]
pub fn adapt<'h>(
    flags: Flags,
    control: &[Term<'h>],
    payload: Option<Term<'h>>,
) -> Option<Signal<'h>> {
    use operation::*;
    if flags.0 & Flags::FOR_TOKENS != Flags::FOR_TOKENS
        && let (plain, Some(_)) = without_token(control)
    {
        return adapt(flags, &plain, payload);
    }
    let with_reason = |operation| {
        let fields = control[1..].iter().copied().chain(payload);
        Some(([operation].into_iter().chain(fields).collect(), None))
    };
    match *control {
        [SEND_FROM, _, to] if !flags.has(Flags::SEND_SENDER) => {
            Some((smallvec![SEND, atom!(""), to], payload))
        }
        [PAYLOAD_EXIT, ..] if !flags.has(Flags::EXIT_PAYLOAD) => with_reason(EXIT),
        [PAYLOAD_EXIT2, ..] if !flags.has(Flags::EXIT_PAYLOAD) => with_reason(EXIT2),
        [PAYLOAD_DOWN, ..] if !flags.has(Flags::EXIT_PAYLOAD) => with_reason(DOWN),
        [ALTERNATE_ACTION, kind, from, alias, ..] if !flags.has(Flags::ALTERNATE_ACTIONS) => {
            let is_message = kind.as_usize()? & action::EXIT == 0;
            (is_message && flags.has(Flags::ALIAS))
                .then(|| (smallvec![SEND_TO_ALIAS, from, alias], payload))
        }
        [SEND_TO_ALIAS, ..] if !flags.has(Flags::ALIAS) => None,
        [SPAWN, ..] if !flags.has(Flags::SPAWN) => None,
        [MONITOR | DEMONITOR, _, target, _]
            if !flags.has(if target.is_atom() { Flags::MONITOR_NAME } else { Flags::MONITOR }) =>
        {
            None
        }
        _ => Some((control.into(), payload)),
    }
}
