//! Runs a program from one position of a subject, by backtracking.
//!
//! The alternatives not yet tried are a stack of *choices*, and the old values of slots are a
//! *trail* beside it. Dropping choices therefore makes a group atomic without losing what must be
//! undone. Calls have frames in an array, so nothing recurses and a run can pause at any failure.

use crate::program::capture_slot;
use crate::program::{Address, FRAME_SLOT, FRAMES_END_SLOT, Instruction, Program, Retry, Slot};
use crate::search::{Limit, SearchOptions};
use crate::subject::Subject;
use crate::syntax::{Greed, Repetition, UNBOUNDED};

pub const UNSET: usize = usize::MAX;

/// A frame is these words, followed by a copy of the slots.
const FRAME_RETURN: usize = 0;
const FRAME_GROUP: usize = 1;
const FRAME_POSITION: usize = 2;
const FRAME_CHOICES: usize = 3;
const FRAME_SLOTS: usize = 4;

#[derive(Clone, Copy)]
struct Choice {
    /// The instruction that made it, which says how to go on.
    address: usize,
    position: usize,
    /// For a lazy run, how many more characters it may take; otherwise the last position to try.
    bound: usize,
    trail_length: usize,
}

pub enum Outcome {
    /// The captures are in the slots.
    Matched,
    /// With the least position to try next.
    Failed(usize),
    /// No later position may be tried.
    Abandoned,
    Exceeded(Limit),
    /// The fuel ran out; [`Matcher::resume`] goes on.
    Paused,
}

/// The working memory of a search, and afterwards its captures. Reusing one saves allocations.
#[derive(Default)]
pub struct Matcher {
    slots: Vec<usize>,
    choices: Vec<Choice>,
    trail: Vec<(Slot, usize)>,
    frames: Vec<usize>,
    steps: usize,
    /// Roughly the steps left before a pause. It falls as the search runs, and may go below zero.
    pub fuel: isize,
}

/// What a run reads.
pub struct Input<'a> {
    pub program: &'a Program,
    pub subject: Subject<'a>,
    pub options: &'a SearchOptions,
}

/// An instruction's address and a position in the subject.
type Place = (usize, usize);

impl Matcher {
    /// After a match, where a group's capture starts and ends. Group 0 is the whole match.
    #[inline]
    pub fn capture(&self, group: u32) -> Option<(usize, usize)> {
        let slot = capture_slot(group) as usize;
        let end = self.slots[slot + 1];
        (end != UNSET).then(|| (self.slots[slot], end))
    }

    pub(crate) fn start(&mut self, input: &Input<'_>, position: usize) -> Outcome {
        self.slots.clear();
        self.slots.resize(input.program.slot_count as usize, UNSET);
        self.slots[FRAMES_END_SLOT as usize] = 0;
        self.slots[capture_slot(0) as usize] = position;
        self.choices.clear();
        self.trail.clear();
        self.steps = 0;
        self.advance(input, (0, position)).unwrap_or_else(|| self.resume(input))
    }

    /// Backtracks until there is an outcome.
    pub(crate) fn resume(&mut self, input: &Input<'_>) -> Outcome {
        loop {
            let Some(choice) = self.choices.pop() else { return Outcome::Failed(0) };
            if self.fuel < 0 {
                self.choices.push(choice);
                return Outcome::Paused;
            }
            for (slot, value) in self.trail.drain(choice.trail_length..).rev() {
                self.slots[slot as usize] = value;
            }
            let outcome = match input.program.instructions[choice.address] {
                Instruction::Abandon(floor, retry) => self.abandon(input, choice, floor, retry),
                _ => self.retry(input, choice).and_then(|place| self.advance(input, place)),
            };
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }

    #[inline]
    fn write(&mut self, slot: Slot, value: usize) {
        let old = std::mem::replace(&mut self.slots[slot as usize], value);
        if !self.choices.is_empty() {
            self.trail.push((slot, old));
        }
    }

    #[inline]
    fn choose(&mut self, (address, position): Place, bound: usize) {
        self.choices.push(Choice { address, position, bound, trail_length: self.trail.len() });
    }

    #[inline]
    fn step(&mut self, options: &SearchOptions) -> Option<Outcome> {
        self.steps += 1;
        self.fuel -= 1;
        if self.steps >= options.match_limit {
            return Some(Outcome::Exceeded(Limit::Steps));
        }
        (self.choices.len() + 1 >= options.depth_limit).then_some(Outcome::Exceeded(Limit::Depth))
    }

    /// Runs until there is an outcome, or a failure.
    fn advance(&mut self, input: &Input<'_>, place: Place) -> Option<Outcome> {
        let Input { program, subject, options } = input;
        let text = &subject.text;
        let (mut address, mut position) = place;
        if let Some(outcome) = self.step(options) {
            return Some(outcome);
        }
        loop {
            let here = (address, position);
            address += 1;
            let mut jump_if = |condition: bool, target: Address| {
                address = if condition { target as usize } else { address };
            };
            match program.instructions[here.0] {
                Instruction::Byte(byte) => {
                    (text.bytes.get(position) == Some(&byte)).then_some(())?;
                    position += 1;
                }
                Instruction::Set(set) => {
                    position = text.take(position, &program.sets[set as usize])?
                }
                Instruction::Run(set, repetition) => {
                    position = self.run(input, here, set, repetition)?
                }
                Instruction::AnyByte => {
                    position = text.bytes.get(position).map(|_| position + 1)?
                }
                Instruction::LineBreak => position = subject.line_break_end(position)?,
                Instruction::Cluster => position = subject.cluster_end(position)?,
                Instruction::Anchor(anchor) => subject.is_at(anchor, position).then_some(())?,
                Instruction::Backreference(list, folding) => {
                    let (start, end) = self.first_capture(&program.group_lists[list as usize])?;
                    position = subject.repetition_end(start..end, position, folding)?;
                }
                Instruction::Fork(first, _) => {
                    self.choose(here, 0);
                    jump_if(true, first);
                    if let Some(outcome) = self.step(options) {
                        return Some(outcome);
                    }
                }
                Instruction::Jump(target) => jump_if(true, target),
                Instruction::JumpUnlessSet(list, target) => {
                    let capture = self.first_capture(&program.group_lists[list as usize]);
                    jump_if(capture.is_none(), target);
                }
                Instruction::JumpUnlessInCall(list, target) => {
                    let list = list.map(|list| &program.group_lists[list as usize]);
                    let is_listed = |group| list.is_none_or(|list| list.contains(&group));
                    jump_if(!self.called_group().is_some_and(is_listed), target);
                }
                Instruction::JumpIfStill(slot, target) => {
                    jump_if(self.slots[slot as usize] == position, target);
                }
                Instruction::Open(group) => self.write(capture_slot(group) + 2, position),
                Instruction::Close(group) if self.called_group() == Some(group) => {
                    address = self.leave_call();
                }
                Instruction::Close(group) => {
                    let slot = capture_slot(group);
                    self.write(slot, self.slots[slot as usize + 2]);
                    self.write(slot + 1, position);
                }
                Instruction::Call(group) => {
                    if !self.enter_call(group, (address, position)) {
                        return Some(Outcome::Abandoned);
                    }
                    address = program.group_addresses[group as usize] as usize;
                    if let Some(outcome) = self.step(options) {
                        return Some(outcome);
                    }
                }
                Instruction::SavePosition(slot) => self.write(slot, position),
                Instruction::RestorePosition(slot) => position = self.slots[slot as usize],
                Instruction::RequirePosition(slot) => {
                    (self.slots[slot as usize] == position).then_some(())?;
                }
                Instruction::SaveChoices(slot) => self.write(slot, self.choices.len()),
                Instruction::Cut(slot) => self.choices.truncate(self.slots[slot as usize]),
                Instruction::StepBack(min, max) => {
                    let nearest = (0..min).try_fold(position, |at, _| text.previous(at))?;
                    position = (min..max).fold(nearest, |at, _| text.previous(at).unwrap_or(at));
                    if position != nearest {
                        self.choose((here.0, position), nearest);
                    }
                }
                Instruction::Mark(_) | Instruction::Abandon(..) => self.choose(here, 0),
                Instruction::Fail => return None,
                Instruction::Match if self.called_group().is_some() => address = self.leave_call(),
                Instruction::Match => {
                    let start = self.slots[capture_slot(0) as usize];
                    // Only a `\K` that an assertion has called can put the start elsewhere.
                    if !(options.offset..=position).contains(&start) {
                        return Some(Outcome::Abandoned);
                    }
                    if position == start && options.refuses_empty_match(start) {
                        return None;
                    }
                    self.slots[capture_slot(0) as usize + 1] = position;
                    return Some(Outcome::Matched);
                }
            }
        }
    }

    #[inline]
    fn run(&mut self, input: &Input<'_>, here: Place, set: u32, run: Repetition) -> Option<usize> {
        let (text, set) = (&input.subject.text, &input.program.sets[set as usize]);
        let (least, count) = text.take_many(here.1, set, run.min as usize);
        if count < run.min as usize {
            return None;
        }
        let optional = if run.max == UNBOUNDED { usize::MAX } else { (run.max - run.min) as usize };
        if run.greed == Greed::Lazy {
            if optional > 0 {
                self.choose((here.0, least), optional);
            }
            return Some(least);
        }
        let (most, count) = text.take_many(least, set, optional);
        self.fuel -= (count / 8) as isize;
        if run.greed == Greed::Greedy && count > 0 {
            self.choose((here.0, most), least);
        }
        Some(most)
    }

    /// The next alternative of a choice. If more remain, the choice is made again.
    #[inline]
    fn retry(&mut self, input: &Input<'_>, choice: Choice) -> Option<Place> {
        let Choice { address, position, bound, .. } = choice;
        let Input { program, subject: Subject { text, .. }, .. } = input;
        let (position, bound, is_last) = match program.instructions[address] {
            Instruction::Fork(_, second) => return Some((second as usize, position)),
            Instruction::Run(set, Repetition { greed: Greed::Lazy, .. }) => {
                (text.take(position, &program.sets[set as usize])?, bound - 1, bound == 1)
            }
            Instruction::Run(..) => {
                let shorter = match program.instructions[address + 1] {
                    Instruction::Byte(next) => {
                        bound
                            + text.bytes[bound..position].iter().rposition(|&byte| byte == next)?
                    }
                    _ => text.previous(position)?.max(bound),
                };
                (shorter, bound, shorter == bound)
            }
            Instruction::StepBack(..) => {
                let nearer = text.next(position).min(bound);
                (nearer, bound, nearer == bound)
            }
            _ => return None,
        };
        if !is_last {
            self.choose((address, position), bound);
        }
        Some((address + 1, position))
    }

    /// Backtracks into a verb.
    fn abandon(
        &mut self,
        input: &Input<'_>,
        verb: Choice,
        floor: Option<Slot>,
        retry: Retry,
    ) -> Option<Outcome> {
        let outcome = match retry {
            Retry::Never => Outcome::Abandoned,
            Retry::NextCharacter => Outcome::Failed(0),
            Retry::Here => Outcome::Failed(verb.position),
            Retry::AtMark(name) => {
                let is_named = |choice: &&Choice| {
                    let instruction = input.program.instructions[choice.address];
                    matches!(instruction, Instruction::Mark(mark) if mark == name)
                };
                Outcome::Failed(self.choices.iter().rfind(is_named)?.position)
            }
        };
        let in_group = floor.map(|slot| self.slots[slot as usize]).filter(|&count| count != UNSET);
        let in_call = self.frame().map(|frame| self.frames[frame + FRAME_CHOICES]);
        let Some(count) = in_group.max(in_call) else { return Some(outcome) };
        self.choices.truncate(count);
        None
    }

    /// The capture of the first of these groups that is set.
    pub fn first_capture(&self, groups: &[u32]) -> Option<(usize, usize)> {
        groups.iter().find_map(|&group| self.capture(group))
    }

    #[inline]
    fn frame(&self) -> Option<usize> {
        Some(self.slots[FRAME_SLOT as usize]).filter(|&frame| frame != UNSET)
    }

    #[inline]
    fn called_group(&self) -> Option<u32> {
        self.frame().map(|frame| self.frames[frame + FRAME_GROUP] as u32)
    }

    /// Fails if the group is already being matched from here, which would never end.
    fn enter_call(&mut self, group: u32, (return_to, position): Place) -> bool {
        let caller = |&frame: &usize| {
            Some(self.frames[frame + FRAME_SLOTS + FRAME_SLOT as usize]).filter(|&at| at != UNSET)
        };
        let mut frames = std::iter::successors(self.frame(), caller);
        let earlier = frames.find(|frame| self.frames[frame + FRAME_GROUP] == group as usize);
        if earlier.is_some_and(|frame| self.frames[frame + FRAME_POSITION] == position) {
            return false;
        }
        let frame = self.slots[FRAMES_END_SLOT as usize];
        self.frames.truncate(frame);
        self.frames.extend([return_to, group as usize, position, self.choices.len()]);
        self.frames.extend_from_slice(&self.slots);
        self.write(FRAME_SLOT, frame);
        self.write(FRAMES_END_SLOT, self.frames.len());
        true
    }

    /// Gives the caller its slots back, and the address to return to. The frame stays, because
    /// backtracking may enter the call again.
    fn leave_call(&mut self) -> usize {
        let frame = self.slots[FRAME_SLOT as usize];
        for slot in 0..self.slots.len() as Slot {
            let saved = self.frames[frame + FRAME_SLOTS + slot as usize];
            let outlives_call = slot == FRAMES_END_SLOT || slot == capture_slot(0);
            if !outlives_call && saved != self.slots[slot as usize] {
                self.write(slot, saved);
            }
        }
        self.frames[frame + FRAME_RETURN]
    }
}
