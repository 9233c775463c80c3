//! The identities of local processes and ports.

use joist_term::Term;

use super::{pid_numbers, port};

/// The identity of a local process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub(super) u32);

impl Pid {
    /// A pid that no process has. Out-of-range pids convert to it.
    pub const NOBODY: Self = Self(pid_numbers::LAST + 1);
    /// Stands for a process of another node. No term converts to it.
    pub(super) const ELSEWHERE: Self = Self(pid_numbers::LAST + 2);

    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        Some(Self(term.as_pid()?.min(Self::NOBODY.0 as usize) as u32))
    }

    #[inline]
    pub fn term(self) -> Term<'static> {
        Term::pid(self.0 as usize)
    }

    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// A local process or port: the far end of a link, or the holder of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(pub(super) usize);

impl Peer {
    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        term.as_pid().or(term.as_port()).map(|_| Self(term.word()))
    }

    #[inline]
    pub fn term(self) -> Term<'static> {
        Term::immediate(self.0)
    }

    /// The pid, or else the port.
    #[inline]
    pub fn split(self) -> Result<Pid, port::Port> {
        let port = || port::Port::from_term(self.term()).expect("a peer is a process or a port");
        Pid::from_term(self.term()).ok_or_else(port)
    }
}

impl From<Pid> for Peer {
    #[inline]
    fn from(pid: Pid) -> Self {
        Self(pid.term().word())
    }
}

impl From<Pid> for u64 {
    fn from(pid: Pid) -> Self {
        pid.0.into()
    }
}

impl From<Peer> for u64 {
    fn from(peer: Peer) -> Self {
        peer.0 as u64
    }
}
