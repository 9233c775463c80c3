//! A pid, port or reference as a node and a list of numbers, which is the form that the external
//! term format and the portable hashes use.

use joist_abi::term::BYTE_TAG_BITS;
use joist_term::{External, Node, PID_NUMBER_BITS, Reference};
use smallvec::{SmallVec, smallvec};

use crate::prelude::*;

/// The first number of a local reference has only this many bits.
pub const FIRST_NUMBER_BITS: u32 = joist_term::REFERENCE_LOW_BITS;

/// Those of a local port on OTP.
const PORT_NUMBER_BITS: u32 = 60;

pub const MAX_REFERENCE_NUMBERS: usize = 5;

pub type Numbers = SmallVec<[u32; MAX_REFERENCE_NUMBERS]>;

/// Stands for this node, whatever its name is by now.
const WHICHEVER: Node = Node { name: atom!(""), creation: 0 };

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identifier {
    /// `ExternalPid`, `ExternalPort` or `ExternalReference`, even for a local term.
    pub kind: Kind,
    pub node: Atom,
    pub creation: u32,
    /// As in [`External`]. An alias has its owner's number as its fourth.
    pub numbers: Numbers,
}

impl Identifier {
    pub fn of(term: Term<'_>) -> Option<Self> {
        let Node { name: node, creation } = Node::this();
        let local = |kind, numbers| Some(Self { kind, node, creation, numbers });
        if let Some(parts) = term.as_pid_parts() {
            local(Kind::ExternalPid, parts[..].into())
        } else if let Some(number) = term.as_port() {
            local(Kind::ExternalPort, halves(number as u64))
        } else if let Some(Reference { id, owner }) = term.as_reference() {
            let mut numbers = halves(id >> FIRST_NUMBER_BITS);
            numbers.insert(0, id as u32 % (1 << FIRST_NUMBER_BITS));
            numbers.extend(owner.as_pid().into_iter().flat_map(|pid| halves(pid as u64)));
            local(Kind::ExternalReference, numbers)
        } else {
            let External { node, creation, numbers } = term.as_external()?;
            Some(Self { kind: term.kind()?, node, creation, numbers: numbers.into() })
        }
    }

    /// `None` unless it is an external term of this kind.
    pub fn of_external(kind: Kind, term: Term<'_>) -> Option<Self> {
        Self::of(term).filter(|_| term.is_kind(kind))
    }

    /// The term that it was made of, if that was external.
    pub fn as_external<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        let Self { kind, node, creation, ref numbers } = *self;
        heap.external(kind, External { node, creation, numbers })
    }

    pub fn without_node(self) -> Self {
        Self { node: WHICHEVER.name, creation: WHICHEVER.creation, ..self }
    }

    pub fn number(&self, index: usize) -> u32 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    fn wide_number(&self, index: usize) -> u64 {
        u64::from(self.number(index + 1)) << 32 | u64::from(self.number(index))
    }

    pub fn to_term<'p>(&self, heap: Heap<'p>) -> Option<Term<'p>> {
        let Self { kind, node, creation, .. } = *self;
        if [Node::this(), WHICHEVER].contains(&Node { name: node, creation }) {
            let is_too_wide = match kind {
                Kind::ExternalReference => self.number(0) >> FIRST_NUMBER_BITS != 0,
                Kind::ExternalPid => self.number(0) >> PID_NUMBER_BITS != 0 && self.number(1) != 0,
                _ => self.wide_number(0) >> PORT_NUMBER_BITS != 0,
            };
            if is_too_wide {
                return None;
            }
            if let Some(local) = self.to_local(heap) {
                return Some(local);
            }
        }
        Some(self.as_external(heap))
    }

    /// An unnamed OTP node can write numbers beyond the range of local ones. Such a term stays
    /// external, so that it loses no bits and cannot equal a local term.
    fn to_local<'p>(&self, heap: Heap<'p>) -> Option<Term<'p>> {
        let immediate = |index| {
            let number = self.wide_number(index);
            (number >> (usize::BITS - BYTE_TAG_BITS).min(u32::BITS) == 0).then_some(number as usize)
        };
        match self.kind {
            // Stored terms may have all 32 bits of a pid in its number.
            Kind::ExternalPid if self.number(1) == 0 => Some(Term::pid(immediate(0)?)),
            Kind::ExternalPid => Term::pid_of_parts([self.number(0), self.number(1)])
                .filter(|pid| pid.as_pid().is_some_and(|number| u32::try_from(number).is_ok())),
            Kind::ExternalPort => Some(Term::port(immediate(0)?)),
            _ => {
                let id = self.wide_number(1).checked_mul(1 << FIRST_NUMBER_BITS)?;
                let owner =
                    if self.numbers.len() > 3 { Term::pid(immediate(3)?) } else { Term::NIL };
                Some(heap.revive_reference(Reference { id: id | u64::from(self.number(0)), owner }))
            }
        }
    }
}

fn halves(number: u64) -> Numbers {
    smallvec![number as u32, (number >> 32) as u32]
}
