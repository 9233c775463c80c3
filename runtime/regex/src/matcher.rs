//! Runs a program from one position of a subject, by backtracking.
//!
//! The alternatives not yet tried are a stack of *choice points*. The old values of the slots that
//! were written are in an undo log beside it, the *trail*. The two are separate so that an atomic
//! group can drop its choice points and still have its writes undone later.
//!
//! Subroutine calls keep their frames in an array. Nothing recurses natively, so a match can pause
//! at any step.

use crate::program::capture_slot;
use crate::program::{Address, FRAME_SLOT, FRAMES_END_SLOT, Instruction, Program, Restart, Slot};
use crate::search::{Limit, SearchOptions};
use crate::subject::Subject;
use crate::syntax::{Greediness, Repetition, UNBOUNDED};

const UNSET: usize = usize::MAX;

/// How many bytes, slots or choices can be scanned for the cost of one step.
const ITEMS_PER_FUEL: usize = 16;

/// Checking at every step would slow all matches down.
const STEPS_PER_MEMORY_CHECK: usize = 32;

// The words of a call frame: the return address, the called group and the number of choice points
// at the call, followed by a copy of the caller's slots.
const FRAME_RETURN: usize = 0;
const FRAME_GROUP: usize = 1;
const FRAME_CHOICES: usize = 2;
const FRAME_SLOTS: usize = 3;

#[derive(Clone, Copy)]
struct ChoicePoint {
    /// The instruction that pushed it, which determines the next alternative.
    address: usize,
    position: usize,
    /// For a lazy run, how many more characters it may take; otherwise the last position to try.
    bound: usize,
    trail_length: usize,
}

pub enum Outcome {
    /// The captures are in the slots.
    Matched,
    /// The next attempt must not start before this position. Only `(*SKIP)` gives more than 0.
    Failed(usize),
    /// The whole search fails, without trying later positions.
    Aborted,
    Exceeded(Limit),
    /// The fuel ran out; [`Matcher::resume`] continues.
    Paused,
}

/// The working memory of a search, and afterwards its captures. Reusing one saves allocations.
#[derive(Default)]
pub struct Matcher {
    slots: Vec<usize>,
    choices: Vec<ChoicePoint>,
    trail: Vec<(Slot, usize)>,
    frames: Vec<usize>,
    steps: usize,
    /// The step at which the limits on steps and memory are next checked.
    next_check: usize,
    /// Where [`Self::resume`] continues. `None` means by backtracking.
    next: Option<Place>,
    /// Roughly the steps left before a pause. It falls as the search runs, and may go below zero.
    pub fuel: isize,
}

/// What stays constant during a search.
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

    /// Prepares an attempt to match at this position.
    #[inline]
    pub(crate) fn start(&mut self, input: &Input<'_>, position: usize) {
        self.slots.resize(input.program.slot_count as usize, UNSET);
        self.slots.fill(UNSET);
        self.slots[FRAMES_END_SLOT as usize] = 0;
        self.slots[capture_slot(0) as usize] = position;
        self.choices.clear();
        self.trail.clear();
        self.steps = 0;
        self.next_check = input.options.match_limit.min(STEPS_PER_MEMORY_CHECK);
        self.next = Some((0, position));
    }

    /// Takes fuel for a pass over this many bytes, slots or choices.
    #[inline]
    pub(crate) fn spend(&mut self, items: usize) {
        self.fuel -= (items / ITEMS_PER_FUEL) as isize;
    }

    /// Runs the attempt that was started or paused, until there is an outcome.
    #[inline]
    pub(crate) fn resume(&mut self, input: &Input<'_>) -> Outcome {
        if let Some(outcome) = self.next.and_then(|place| self.advance(input, place)) {
            return outcome;
        }
        loop {
            let Some(choice) = self.choices.pop() else { return Outcome::Failed(0) };
            for (slot, value) in self.trail.drain(choice.trail_length..).rev() {
                self.slots[slot as usize] = value;
            }
            let outcome = match input.program.instructions[choice.address] {
                Instruction::Verb(scope, restart) => self
                    .backtrack_into_verb(input, choice, scope, restart)
                    .or_else(|| self.pause_if_spent(None)),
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
    fn push_choice(&mut self, (address, position): Place, bound: usize) {
        self.choices.push(ChoicePoint { address, position, bound, trail_length: self.trail.len() });
    }

    #[inline]
    fn pause_if_spent(&mut self, next: Option<Place>) -> Option<Outcome> {
        (self.fuel < 0).then(|| {
            self.next = next;
            Outcome::Paused
        })
    }

    /// Counts one step against the limits, or pauses before it.
    #[inline]
    fn step(&mut self, options: &SearchOptions, next: Place) -> Option<Outcome> {
        if let Some(paused) = self.pause_if_spent(Some(next)) {
            return Some(paused);
        }
        self.steps += 1;
        self.fuel -= 1;
        if self.steps >= self.next_check
            && let Some(limit) = self.check_limits(options)
        {
            return Some(Outcome::Exceeded(limit));
        }
        (self.choices.len() + 1 >= options.depth_limit).then_some(Outcome::Exceeded(Limit::Depth))
    }

    #[cold]
    fn check_limits(&mut self, options: &SearchOptions) -> Option<Limit> {
        if self.steps >= options.match_limit {
            return Some(Limit::Steps);
        }
        self.next_check = options.match_limit.min(self.steps + STEPS_PER_MEMORY_CHECK);
        let frames = self.slots[FRAMES_END_SLOT as usize] * size_of::<usize>();
        let bytes = size_of_val(&self.choices[..]) + size_of_val(&self.trail[..]) + frames;
        (bytes > options.memory_limit).then_some(Limit::Depth)
    }

    /// Matches forward. `None` means that an instruction failed, and the caller must backtrack.
    fn advance(&mut self, input: &Input<'_>, place: Place) -> Option<Outcome> {
        let Input { program, subject, options } = input;
        let text = &subject.text;
        let (mut address, mut position) = place;
        if let Some(outcome) = self.step(options, (address, position)) {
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
                    position = self.match_run(input, here, set, repetition)?
                }
                Instruction::AnyByte => {
                    position = text.bytes.get(position).map(|_| position + 1)?
                }
                Instruction::LineBreak => position = subject.line_break_end(position)?,
                Instruction::Grapheme => position = subject.grapheme_end(position)?,
                Instruction::Anchor(anchor) => subject.is_at(anchor, position).then_some(())?,
                Instruction::Backreference(list, folding) => {
                    let (start, end) = self.first_capture(&program.group_lists[list as usize])?;
                    self.spend(end.saturating_sub(start));
                    position = subject.backreference_end(start..end, position, folding)?;
                }
                Instruction::Fork(first, _) => {
                    self.push_choice(here, 0);
                    jump_if(true, first);
                    if let Some(outcome) = self.step(options, (address, position)) {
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
                Instruction::JumpIfNoProgress(slot, target) => {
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
                Instruction::Call(group, entry_slot) => {
                    // Calling a group again without having moved would recurse for ever.
                    if self.slots[entry_slot as usize] == position {
                        return Some(Outcome::Aborted);
                    }
                    self.enter_call(group, address);
                    self.write(entry_slot, position);
                    address = program.group_addresses[group as usize] as usize;
                    if let Some(outcome) = self.step(options, (address, position)) {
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
                        self.push_choice((here.0, position), nearest);
                    }
                }
                Instruction::Mark(_) | Instruction::Verb(..) => self.push_choice(here, 0),
                Instruction::Fail => return None,
                Instruction::Match if self.called_group().is_some() => address = self.leave_call(),
                Instruction::Match => {
                    let start = self.slots[capture_slot(0) as usize];
                    // `\K`, in a group called from an assertion, can move the start out of range.
                    if !(options.offset..=position).contains(&start) {
                        return Some(Outcome::Aborted);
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

    /// Matches a repeated set, with one choice point for all the other lengths it could take.
    #[inline]
    fn match_run(
        &mut self,
        input: &Input<'_>,
        here: Place,
        set: u32,
        run: Repetition,
    ) -> Option<usize> {
        let (text, set) = (&input.subject.text, &input.program.sets[set as usize]);
        let (shortest, count) = text.take_many(here.1, set, run.min as usize);
        if count < run.min as usize {
            return None;
        }
        let optional = if run.max == UNBOUNDED { usize::MAX } else { (run.max - run.min) as usize };
        if run.greediness == Greediness::Lazy {
            if optional > 0 {
                self.push_choice((here.0, shortest), optional);
            }
            return Some(shortest);
        }
        let (longest, count) = text.take_many(shortest, set, optional);
        self.fuel -= (count / 8) as isize;
        if run.greediness == Greediness::Greedy && count > 0 {
            self.push_choice((here.0, longest), shortest);
        }
        Some(longest)
    }

    /// Takes the next alternative of a choice point, and pushes it again if more remain.
    #[inline]
    fn retry(&mut self, input: &Input<'_>, choice: ChoicePoint) -> Option<Place> {
        let ChoicePoint { address, position, bound, .. } = choice;
        let Input { program, subject: Subject { text, .. }, .. } = input;
        let (position, bound, is_last) = match program.instructions[address] {
            Instruction::Fork(_, second) => return Some((second as usize, position)),
            Instruction::Run(set, Repetition { greediness: Greediness::Lazy, .. }) => {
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
            self.push_choice((address, position), bound);
        }
        Some((address + 1, position))
    }

    /// Acts on a verb that backtracking has reached. `None` means that backtracking continues.
    fn backtrack_into_verb(
        &mut self,
        input: &Input<'_>,
        verb: ChoicePoint,
        scope: Option<Slot>,
        restart: Restart,
    ) -> Option<Outcome> {
        let outcome = match restart {
            Restart::Never => Outcome::Aborted,
            Restart::NextCharacter => Outcome::Failed(0),
            Restart::Here => Outcome::Failed(verb.position),
            Restart::AtMark(name) => {
                let is_named = |choice: &ChoicePoint| {
                    let instruction = input.program.instructions[choice.address];
                    matches!(instruction, Instruction::Mark(mark) if mark == name)
                };
                let mark = self.choices.iter().rposition(is_named);
                self.spend(self.choices.len() - mark.unwrap_or(0));
                Outcome::Failed(self.choices[mark?].position)
            }
        };
        let in_group = scope.map(|slot| self.slots[slot as usize]).filter(|&count| count != UNSET);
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

    fn enter_call(&mut self, group: u32, return_to: usize) {
        let frame = self.slots[FRAMES_END_SLOT as usize];
        self.frames.truncate(frame);
        self.frames.extend([return_to, group as usize, self.choices.len()]);
        self.frames.extend_from_slice(&self.slots);
        self.spend(self.slots.len());
        self.write(FRAME_SLOT, frame);
        self.write(FRAMES_END_SLOT, self.frames.len());
    }

    /// Restores the caller's slots, and returns the address to continue at.
    fn leave_call(&mut self) -> usize {
        let frame = self.slots[FRAME_SLOT as usize];
        // A choice made during the call can backtrack into it, and then needs the frame.
        let keeps_frame = self.choices.len() > self.frames[frame + FRAME_CHOICES];
        for slot in 0..self.slots.len() as Slot {
            let saved = self.frames[frame + FRAME_SLOTS + slot as usize];
            let outlives_call = (slot == FRAMES_END_SLOT && keeps_frame) || slot == capture_slot(0);
            if !outlives_call && saved != self.slots[slot as usize] {
                self.write(slot, saved);
            }
        }
        self.frames[frame + FRAME_RETURN]
    }
}
