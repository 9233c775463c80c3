//! Links a stored function: builds its constants and sites, and writes its instructions with
//! their words and addresses in place.

use std::cell::Cell;
use std::ops::Range;

use joist_abi::bytecode::Opcode;
use joist_term::WORD_BYTES;
use joist_term::code::Entry;
use joist_term::heap::ScratchMemory;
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
    work: Buffers,
    live_maps: Vec<Box<[usize]>>,
}

/// A program links hundreds of functions as it starts, so each thread keeps these for the next.
#[derive(Default)]
struct Buffers {
    memory: ScratchMemory,
    constants: Vec<usize>,
    sites: Vec<usize>,
    bytes: Vec<u8>,
    /// The place of each instruction.
    starts: Vec<usize>,
    /// The place of each target's distance, and the index of its instruction.
    targets: Vec<(usize, usize)>,
}

/// The buffers of a larger function are not kept.
const MAX_KEPT_BYTES: usize = 32 << 10;

thread_local!(static SPARE: Cell<Option<Buffers>> = const { Cell::new(None) });

impl Buffers {
    fn keep(mut self) {
        if self.bytes.len() <= MAX_KEPT_BYTES {
            [&mut self.constants, &mut self.sites, &mut self.starts]
                .into_iter()
                .for_each(Vec::clear);
            self.bytes.clear();
            self.targets.clear();
            SPARE.set(Some(self));
        }
    }
}

impl Linked {
    pub fn new(mut stored: Stored<'_>, entry: &Entry, lifetime: Lifetime) -> Self {
        let (frame_words, mut work) = (stored.number(), SPARE.take().unwrap_or_default());
        let literal = constants::build(&mut stored, &mut work.memory, &mut work.constants);
        sites::build(&mut stored, lifetime, &mut work.sites);
        work.bytes.extend(work.constants.iter().flat_map(|&word| (word as u64).to_ne_bytes()));
        let mut linker = Linker { stored, frame_words, work, live_maps: Vec::new() };
        if let Some(counter) = profile::counter(entry, lifetime == Lifetime::ForEver) {
            linker.put(&[Opcode::Count as u8]);
            linker.put(&(std::ptr::from_ref(counter) as usize).to_ne_bytes());
        }
        linker.instructions();
        let Linker { mut work, live_maps, .. } = linker;
        work.bytes.resize(work.bytes.len().next_multiple_of(size_of::<u64>()), 0);
        let linked = Self {
            cells: work.bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect(),
            constant_count: work.constants.len(),
            _live_maps: live_maps,
            _literal: literal.map(CollectedLiteral::from),
        };
        work.keep();
        linked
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
        for _ in 0..self.stored.number() {
            self.work.starts.push(self.length());
            let opcode = self.stored.number();
            self.put(&[opcode as u8]);
            LINKERS[opcode](self);
        }
        let Buffers { bytes, starts, targets, .. } = &mut self.work;
        for &(place, index) in &*targets {
            let distance = starts[index].wrapping_sub(place) as i32;
            bytes[place..][..size_of::<i32>()].copy_from_slice(&distance.to_ne_bytes());
        }
    }

    pub fn length(&self) -> usize {
        self.work.bytes.len()
    }

    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.work.bytes.extend_from_slice(bytes);
    }

    pub fn align(&mut self) {
        self.work.bytes.resize(self.length().next_multiple_of(WORD_BYTES), 0);
    }

    pub fn put_target(&mut self, index: usize) {
        self.work.targets.push((self.length(), index));
        self.put(&[0; size_of::<i32>()]);
    }

    pub fn immediate(&mut self) -> usize {
        self.work.constants[self.stored.number()]
    }

    pub fn site(&mut self) -> usize {
        self.work.sites[self.stored.number()]
    }

    /// Reads a list of slots, and gives a continuation's `live`.
    pub fn live_map(&mut self) -> usize {
        const BITS: usize = usize::BITS as usize;
        let count = self.stored.number();
        if self.frame_words - 1 <= BITS {
            return (0..count).fold(0, |map, _| map | 1 << self.stored.number());
        }
        let mut map: Box<[usize]> = vec![0; (self.frame_words - 1).div_ceil(BITS)].into();
        for _ in 0..count {
            let slot = self.stored.number();
            map[slot / BITS] |= 1 << (slot % BITS);
        }
        self.live_maps.push(map);
        self.live_maps[self.live_maps.len() - 1].as_ptr() as usize
    }
}
