//! The identity of this node. Local pids, ports and references do not hold it, so they follow it
//! when the program takes a name.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{Atom, Term, atom};

/// One run of a named node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub name: Atom,
    /// Tells it from earlier and later nodes of that name.
    pub creation: u32,
}

static NAME: AtomicUsize = AtomicUsize::new(Node::UNNAMED.name.word());
static CREATION: AtomicU32 = AtomicU32::new(Node::UNNAMED.creation);

impl Node {
    pub const UNNAMED: Self = Self { name: atom!("nonode@nohost"), creation: 0 };

    #[inline]
    pub fn this() -> Self {
        Self { name: Term::immediate(NAME.load(Acquire)), creation: CREATION.load(Acquire) }
    }

    /// Makes it the identity of this node.
    pub fn assume(self) {
        CREATION.store(self.creation, Release);
        NAME.store(self.name.word(), Release);
    }

    /// The first number in the printed form of another node's identifiers. It need only differ from
    /// this node's 0 and, usually, from other nodes'.
    pub fn printed_number(name: Atom) -> u64 {
        name.hash_exact() % 9000 + 1000
    }
}
