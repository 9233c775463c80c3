//! Links a stored function: builds its constants and sites, and writes its instructions with
//! their words and addresses in place.

use std::ops::Range;

use joist_abi::bytecode::Opcode;
use joist_term::WORD_BYTES;
use joist_term::code::Entry;
use joist_vm::actor::literal_collector::CollectedLiteral;
use joist_vm::code::profile;

use crate::operands::LINKERS;
use crate::{Stored, constants, sites};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    ForEver,
    UntilPurged,
}

/// A function that is ready to run.
pub struct Linked {
    /// The constants, and then the instructions.
    cells: Box<[u64]>,
    constant_count: usize,
    _live_maps: Vec<Box<[usize]>>,
    _literal: Option<CollectedLiteral>,
}

pub(crate) struct Linker<'a> {
    pub stored: Stored<'a>,
    pub frame_words: usize,
    constants: Vec<usize>,
    sites: Vec<usize>,
    bytes: Vec<u8>,
    /// The place of each target's distance, and the index of its instruction.
    targets: Vec<(usize, usize)>,
    live_maps: Vec<Box<[usize]>>,
}

impl Linked {
    pub fn new(mut stored: Stored<'_>, entry: &Entry, lifetime: Lifetime) -> Self {
        let frame_words = stored.number();
        let (constants, literal) = constants::build(&mut stored);
        let sites = sites::build(&mut stored, lifetime);
        let bytes = constants.iter().flat_map(|&word| (word as u64).to_ne_bytes()).collect();
        let (targets, live_maps) = Default::default();
        let mut linker =
            Linker { stored, frame_words, constants, sites, bytes, targets, live_maps };
        if let Some(counter) = profile::counter(entry, lifetime == Lifetime::ForEver) {
            linker.put(&[Opcode::Count as u8]);
            linker.put(&(std::ptr::from_ref(counter) as usize).to_ne_bytes());
        }
        linker.instructions();
        linker.bytes.resize(linker.length().next_multiple_of(size_of::<u64>()), 0);
        Self {
            cells: linker.bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect(),
            constant_count: linker.constants.len(),
            _live_maps: linker.live_maps,
            _literal: literal.map(CollectedLiteral::from),
        }
    }

    /// The address of the first instruction.
    pub(crate) fn start(&self) -> usize {
        self.cells[self.constant_count..].as_ptr() as usize
    }

    /// The addresses that its continuations lie within.
    pub(crate) fn extent(&self) -> Range<usize> {
        let range = self.cells.as_ptr_range();
        range.start as usize..range.end as usize
    }
}

impl Linker<'_> {
    fn instructions(&mut self) {
        let count = self.stored.number();
        let link = |_| {
            let (start, opcode) = (self.length(), self.stored.number());
            self.put(&[opcode as u8]);
            LINKERS[opcode](self);
            start
        };
        let starts: Vec<usize> = (0..count).map(link).collect();
        for &(place, index) in &self.targets {
            let distance = starts[index].wrapping_sub(place) as i32;
            self.bytes[place..][..size_of::<i32>()].copy_from_slice(&distance.to_ne_bytes());
        }
    }

    pub fn length(&self) -> usize {
        self.bytes.len()
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn align(&mut self) {
        self.bytes.resize(self.length().next_multiple_of(WORD_BYTES), 0);
    }

    pub fn put_target(&mut self, index: usize) {
        self.targets.push((self.length(), index));
        self.put(&[0; size_of::<i32>()]);
    }

    pub fn immediate(&mut self) -> usize {
        self.constants[self.stored.number()]
    }

    pub fn site(&mut self) -> usize {
        self.sites[self.stored.number()]
    }

    /// Reads a list of slots, and gives a continuation's `live`.
    pub fn live_map(&mut self) -> usize {
        const BITS: usize = usize::BITS as usize;
        let mut map: Box<[usize]> = vec![0; (self.frame_words - 1).div_ceil(BITS).max(1)].into();
        for _ in 0..self.stored.number() {
            let slot = self.stored.number();
            map[slot / BITS] |= 1 << (slot % BITS);
        }
        if let [only] = *map {
            return only;
        }
        self.live_maps.push(map);
        self.live_maps[self.live_maps.len() - 1].as_ptr() as usize
    }
}
