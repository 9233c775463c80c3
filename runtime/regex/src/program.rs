//! A compiled pattern: instructions for the backtracking matcher.
//!
//! The matcher's memory is an array of *slots*, whose changes it undoes when it backtracks.

use crate::properties::CaseFolding;
use crate::set::{ByteSet, CharSet};
use crate::settings::Settings;
use crate::syntax::{Anchor, Repetition, groups_named};
use crate::text::Text;

/// An index into [`Program::instructions`].
pub type Address = u32;
pub type Slot = u32;

/// Where the innermost call's frame starts.
pub const FRAME_SLOT: Slot = 0;
/// Where the next frame will start.
pub const FRAMES_END_SLOT: Slot = 1;

/// Where a group's capture starts. The next slot has its end, and the one after that has where
/// the group was last entered.
pub const fn capture_slot(group: u32) -> Slot {
    2 + 3 * group
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Byte(u8),
    /// One character of the set with this index.
    Set(u32),
    /// A repeated character of the set with this index.
    Run(u32, Repetition),
    AnyByte,
    LineBreak,
    Grapheme,
    Anchor(Anchor),
    /// Matches again the text of the first group that is set, in the list with this index.
    Backreference(u32, CaseFolding),
    /// Continues at the first address, and pushes a choice point for the second.
    Fork(Address, Address),
    Jump(Address),
    /// Jumps unless a group of the list with this index is set.
    JumpUnlessSet(u32, Address),
    /// Jumps unless the innermost call is of a group of the list, or of any if there is no list.
    JumpUnlessInCall(Option<u32>, Address),
    /// Jumps if the position is the one in the slot, which ends a loop that consumes nothing.
    JumpIfNoProgress(Slot, Address),
    /// Records where a capture group is entered.
    Open(u32),
    /// Sets the group's capture, or returns if it was called.
    Close(u32),
    /// Calls a group. The slot holds the position at which its innermost active call began.
    Call(u32, Slot),
    SavePosition(Slot),
    RestorePosition(Slot),
    RequirePosition(Slot),
    /// Stores the number of choice points.
    SaveChoices(Slot),
    /// Drops the choice points pushed since the `SaveChoices` of this slot.
    Cut(Slot),
    /// Goes back by a number of characters in this range, the farthest first.
    StepBack(u32, u32),
    /// `(*MARK:name)`, with the number of the name.
    Mark(u32),
    /// `(*COMMIT)`, `(*PRUNE)`, `(*SKIP)` or `(*THEN)`. Backtracking into it drops the choice
    /// points pushed since the slot was saved or the current call began. With neither, the attempt
    /// fails.
    Verb(Option<Slot>, Restart),
    Fail,
    Match,
}

/// Where the next attempt starts after a verb has failed this one.
#[derive(Clone, Copy)]
pub enum Restart {
    Never,
    NextCharacter,
    Here,
    AtMark(u32),
}

/// A compiled pattern. It never changes, so threads can share it.
pub struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) sets: Vec<CharSet>,
    pub(crate) group_lists: Vec<Vec<u32>>,
    /// Where each group starts; the whole pattern is group 0.
    pub(crate) group_addresses: Vec<Address>,
    pub(crate) slot_count: u32,
    pub(crate) settings: Settings,
    pub(crate) names: Vec<(Vec<u8>, u32)>,
    /// Only then may a match start between the CR and the LF of a newline.
    pub(crate) mentions_cr_or_lf: bool,
    pub(crate) prefilter: Prefilter,
}

/// Facts that rule out starting positions without running the program.
#[derive(Default)]
pub struct Prefilter {
    /// Only the first position can match.
    pub anchored: bool,
    pub first_byte: Option<u8>,
    pub first_bytes: Option<ByteSet>,
    /// A byte that every match contains.
    pub required_byte: Option<u8>,
    /// The set of an unbounded repetition that the pattern begins with, as in `\w+x`. If an attempt
    /// fails, so would one from any later character of the same run.
    pub leading_run: Option<u32>,
}

impl Program {
    /// The settings that it was compiled with, including those that the pattern itself set.
    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The number of capture groups, without the whole match.
    #[inline]
    pub fn group_count(&self) -> u32 {
        self.group_addresses.len() as u32 - 1
    }

    /// The names of the groups, sorted and without duplicates.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.names.chunk_by(|one, other| one.0 == other.0).map(|groups| &groups[0].0[..])
    }

    /// The numbers of the groups with this name, in the order of the pattern.
    pub fn groups_named(&self, name: &[u8]) -> impl Iterator<Item = u32> {
        groups_named(&self.names, name)
    }

    /// The number of instructions, which is a measure of the work that compiling took.
    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    /// Roughly the bytes that it occupies.
    pub fn memory_size(&self) -> usize {
        size_of_val(&self.instructions[..])
            + self.sets.iter().map(CharSet::memory_size).sum::<usize>()
    }

    /// Whether a search may start at this position, which in UTF-8 must not be inside a character.
    #[inline]
    pub fn is_boundary(&self, subject: &[u8], position: usize) -> bool {
        Text::new(subject, &self.settings).is_boundary(position)
    }

    /// Where to search next after an empty match at `position`: one character on, or past a CRLF
    /// that counts as one newline. At the end of the subject, it is one past the end.
    #[inline]
    pub fn next_offset(&self, subject: &[u8], position: usize) -> usize {
        let text = Text::new(subject, &self.settings);
        let is_crlf = text.newline.includes_crlf() && subject[position..].starts_with(b"\r\n");
        if is_crlf { position + 2 } else { text.next(position) }
    }
}
