//! Turns a parsed pattern into instructions.
//!
//! A repeated character is one instruction. Any other counted repetition is unrolled, as in PCRE2,
//! so the matcher needs no counters.

use crate::length::{LookbehindLengths, may_match_empty};
use crate::optimize::optimize;
use crate::parse::parse;
use crate::program::{Address, Instruction, Prefilter, Program, Restart, Slot, capture_slot};
use crate::set::CharSet;
use crate::settings::Settings;
use crate::syntax::{
    Condition, Greediness, Group, GroupKind, Look, MAX_NODES, Node, Reference, Repetition,
    SyntaxError, TOO_LARGE, Target, Tree, UNBOUNDED, Verb, groups_named,
};

type Compiled<T = ()> = Result<T, SyntaxError>;

/// One node can need many instructions, so they have a bound of their own. No pattern that PCRE2
/// accepts has as many.
const MAX_INSTRUCTIONS: usize = 1 << 19;

/// A jump's target until it is known.
const PENDING: Address = Address::MAX;

/// Compiles a pattern. Any bytes are safe to pass: a bad or oversized pattern is an error.
pub fn compile(pattern: &[u8], settings: Settings) -> Result<Program, SyntaxError> {
    let mut tree = parse(pattern, settings)?;
    let sets = std::mem::take(&mut tree.sets);
    let mut compiler = Compiler {
        tree: &tree,
        pattern_length: pattern.len(),
        node_count: 0,
        program: Program {
            instructions: Vec::new(),
            sets,
            group_lists: Vec::new(),
            group_addresses: vec![PENDING; tree.group_count as usize + 1],
            slot_count: capture_slot(tree.group_count + 1),
            settings: tree.settings,
            names: tree.names.clone(),
            mentions_cr_or_lf: tree.mentions_cr_or_lf,
            prefilter: Prefilter::default(),
        },
        scope: Scope::default(),
        has_then: memchr::memmem::find(pattern, b"(*THEN").is_some(),
        marks: Vec::new(),
        groups: vec![GroupReferences::default(); tree.group_count as usize + 1],
        lookbehinds: LookbehindLengths::new(&tree),
    };
    compiler.program.group_addresses[0] = 0;
    compiler.alternatives(&tree.root)?;
    compiler.emit(Instruction::Match);
    let mut program = compiler.program;
    optimize(&mut program, &tree.root);
    Ok(program)
}

struct Compiler<'a> {
    tree: &'a Tree,
    pattern_length: usize,
    node_count: usize,
    program: Program,
    scope: Scope,
    /// Whether the pattern may have `(*THEN)`, for which each branch must record its start.
    has_then: bool,
    /// The names that verbs use, sorted, each with its number.
    marks: Vec<(&'a [u8], u32)>,
    /// By group number.
    groups: Vec<GroupReferences>,
    lookbehinds: LookbehindLengths<'a>,
}

/// What all references to one group share.
#[derive(Clone, Default)]
struct GroupReferences {
    /// The index of the list of the groups with its name, if it is the first of them.
    name_list: Option<u32>,
    call_slot: Option<Slot>,
}

/// What verbs need to know about the groups around them, out to the nearest assertion.
#[derive(Default)]
struct Scope {
    open_groups: Vec<u32>,
    /// In an assertion, the jumps from each `(*ACCEPT)` to its end.
    accepts: Option<Vec<Address>>,
    /// Holds the number of choice points at the start of the branch, for `(*THEN)`.
    branch: Option<Slot>,
    /// The same for a negative or conditional assertion, which confines the other verbs.
    barrier: Option<Slot>,
}

impl<'a> Compiler<'a> {
    fn here(&self) -> Address {
        self.program.instructions.len() as Address
    }

    fn emit(&mut self, instruction: Instruction) -> Address {
        self.program.instructions.push(instruction);
        self.here() - 1
    }

    fn new_slot(&mut self) -> Slot {
        self.program.slot_count += 1;
        self.program.slot_count - 1
    }

    /// Emits an instruction that writes to a slot of its own.
    fn save(&mut self, instruction: fn(Slot) -> Instruction) -> Slot {
        let slot = self.new_slot();
        self.emit(instruction(slot));
        slot
    }

    /// Emits a fork between the next instruction and a pending target.
    fn fork(&mut self, greediness: Greediness) -> Address {
        self.fork_between(self.here() + 1, greediness)
    }

    fn fork_between(&mut self, more: Address, greediness: Greediness) -> Address {
        self.emit(match greediness {
            Greediness::Lazy => Instruction::Fork(PENDING, more),
            _ => Instruction::Fork(more, PENDING),
        })
    }

    /// Points the pending targets of these jumps at the next instruction to be emitted.
    fn patch(&mut self, jumps: impl IntoIterator<Item = Address>) {
        let here = self.here();
        for jump in jumps {
            if let Instruction::Fork(target @ PENDING, _)
            | Instruction::Fork(_, target)
            | Instruction::Jump(target)
            | Instruction::JumpUnlessSet(_, target)
            | Instruction::JumpUnlessInCall(_, target)
            | Instruction::JumpIfNoProgress(_, target) =
                &mut self.program.instructions[jump as usize]
            {
                *target = here;
            }
        }
    }

    fn set(&mut self, set: CharSet) -> u32 {
        self.program.sets.push(set);
        self.program.sets.len() as u32 - 1
    }

    /// The index of the list of groups that a reference can mean.
    fn group_list(&mut self, reference: &Reference) -> Compiled<u32> {
        let first = self.tree.resolve(reference)?;
        let lists = &mut self.program.group_lists;
        let mut add = |list| {
            lists.push(list);
            lists.len() as u32 - 1
        };
        Ok(match &reference.target {
            Target::Number(_) => add(vec![first]),
            Target::Name(name) => *self.groups[first as usize]
                .name_list
                .get_or_insert_with(|| add(groups_named(&self.tree.names, name).collect())),
        })
    }

    fn call(&mut self, reference: &Reference) -> Compiled<Instruction> {
        let group = self.tree.resolve(reference)?;
        let slot = self.groups[group as usize].call_slot.unwrap_or_else(|| self.new_slot());
        self.groups[group as usize].call_slot = Some(slot);
        Ok(Instruction::Call(group, slot))
    }

    fn check_size(&self) -> Compiled {
        if self.node_count > MAX_NODES || self.program.instructions.len() > MAX_INSTRUCTIONS {
            return Err(TOO_LARGE);
        }
        Ok(())
    }

    fn sequence(&mut self, nodes: &'a [Node]) -> Compiled {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &'a Node) -> Compiled {
        self.node_count += 1;
        self.check_size()?;
        let instruction = match node {
            Node::Group(group) => return self.group(group),
            Node::Repeat(node, repetition) => return self.repeat(node, *repetition),
            &Node::Character(code) => self.character(code),
            &Node::Set(set) => Instruction::Set(set),
            Node::AnyByte => Instruction::AnyByte,
            Node::LineBreak => Instruction::LineBreak,
            Node::Grapheme => Instruction::Grapheme,
            &Node::Anchor(anchor) => Instruction::Anchor(anchor),
            Node::ResetStart if self.scope.accepts.is_some() => {
                let message =
                    r"\K is not allowed in lookarounds (but see PCRE2_EXTRA_ALLOW_LOOKAROUND_BSK)";
                return Err(SyntaxError { message, offset: self.pattern_length });
            }
            Node::ResetStart => Instruction::SavePosition(capture_slot(0)),
            Node::Fail => Instruction::Fail,
            Node::Accept => self.accept(),
            Node::Verb(verb, name) => self.verb(*verb, name),
            Node::Backreference(reference, folding) => {
                Instruction::Backreference(self.group_list(reference)?, *folding)
            }
            Node::Call(reference) => self.call(reference)?,
        };
        self.emit(instruction);
        Ok(())
    }

    /// Emits all but the last byte of a character, and returns the instruction for the last.
    fn character(&mut self, code: u32) -> Instruction {
        let Some(character) = char::from_u32(code).filter(|_| self.tree.settings.utf8) else {
            return Instruction::Byte(code as u8);
        };
        let mut bytes = [0; 4];
        let last = character.encode_utf8(&mut bytes).len() - 1;
        self.program.instructions.extend(bytes[..last].iter().copied().map(Instruction::Byte));
        Instruction::Byte(bytes[last])
    }

    fn accept(&mut self) -> Instruction {
        let closes = self.scope.open_groups.iter().rev().copied().map(Instruction::Close);
        self.program.instructions.extend(closes);
        let here = self.here();
        let Some(accepts) = &mut self.scope.accepts else { return Instruction::Match };
        accepts.push(here);
        Instruction::Jump(PENDING)
    }

    fn verb(&mut self, verb: Verb, name: &'a [u8]) -> Instruction {
        let index = self.marks.binary_search_by_key(&name, |mark| mark.0).unwrap_or_else(|index| {
            self.marks.insert(index, (name, self.marks.len() as u32));
            index
        });
        let mark = self.marks[index].1;
        let Scope { barrier, branch, .. } = self.scope;
        match verb {
            Verb::Mark => Instruction::Mark(mark),
            Verb::Commit => Instruction::Verb(barrier, Restart::Never),
            Verb::Prune => Instruction::Verb(barrier, Restart::NextCharacter),
            Verb::Skip if name.is_empty() => Instruction::Verb(barrier, Restart::Here),
            Verb::Skip => Instruction::Verb(barrier, Restart::AtMark(mark)),
            Verb::Then => Instruction::Verb(branch, Restart::NextCharacter),
        }
    }

    fn group(&mut self, group: &'a Group) -> Compiled {
        match &group.kind {
            GroupKind::Plain => self.alternatives(group)?,
            &GroupKind::Capture(number) => {
                let address = self.emit(Instruction::Open(number));
                let first = &mut self.program.group_addresses[number as usize];
                *first = address.min(*first);
                self.scope.open_groups.push(number);
                self.alternatives(group)?;
                self.scope.open_groups.pop();
                self.emit(Instruction::Close(number));
            }
            GroupKind::Atomic => {
                let choices = self.save(Instruction::SaveChoices);
                self.alternatives(group)?;
                self.emit(Instruction::Cut(choices));
            }
            &GroupKind::Look(look) => {
                let otherwise = self.assertion(group, look, look.negative)?;
                if look.negative {
                    self.emit(Instruction::Fail);
                }
                self.patch(otherwise);
            }
            GroupKind::Conditional(condition) => self.conditional(group, condition)?,
        }
        Ok(())
    }

    fn alternatives(&mut self, group: &'a Group) -> Compiled {
        let is_behind = matches!(group.kind, GroupKind::Look(Look { behind: true, .. }));
        let is_choice = group.branches.len() > 1 || matches!(group.kind, GroupKind::Look(_));
        let outer_branch = self.scope.branch;
        let mut exits = Vec::new();
        for (index, branch) in group.branches.iter().enumerate() {
            self.check_size()?;
            let fork = (index + 1 < group.branches.len()).then(|| self.fork(Greediness::Greedy));
            if self.has_then && is_choice {
                self.scope.branch = Some(self.save(Instruction::SaveChoices));
            }
            let end = if is_behind { self.step_back(branch, group.offset)? } else { None };
            self.sequence(branch)?;
            self.program.instructions.extend(end.map(Instruction::RequirePosition));
            exits.extend(fork.map(|_| self.emit(Instruction::Jump(PENDING))));
            self.patch(fork);
        }
        self.scope.branch = outer_branch;
        self.patch(exits);
        Ok(())
    }

    /// Emits the step back before a branch of a lookbehind. If its length varies, returns the slot
    /// with the position at which it must end.
    fn step_back(&mut self, branch: &[Node], offset: usize) -> Compiled<Option<Slot>> {
        let (min, max) = self.lookbehinds.branch(branch, offset)?;
        let end = (min != max).then(|| self.save(Instruction::SavePosition));
        self.emit(Instruction::StepBack(min, max));
        Ok(end)
    }

    /// Emits code that falls through if the assertion's branches match. With `catch_failure`,
    /// returns the pending jump that is taken when they do not.
    fn assertion(
        &mut self,
        group: &'a Group,
        look: Look,
        catch_failure: bool,
    ) -> Compiled<Option<Address>> {
        let position = self.save(Instruction::SavePosition);
        let choices = self.save(Instruction::SaveChoices);
        let otherwise = catch_failure.then(|| self.fork(Greediness::Greedy));
        let barrier = otherwise.map(|_| self.save(Instruction::SaveChoices)).or(self.scope.barrier);
        let inner = Scope { accepts: Some(Vec::new()), barrier, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        self.alternatives(group)?;
        let inner = std::mem::replace(&mut self.scope, outer);
        self.patch(inner.accepts.into_iter().flatten());
        if look.atomic {
            self.emit(Instruction::Cut(choices));
        }
        self.emit(Instruction::RestorePosition(position));
        Ok(otherwise)
    }

    fn conditional(&mut self, group: &'a Group, condition: &Condition) -> Compiled {
        let (mut yes, mut no): (&[Node], &[Node]) = match (&group.branches[..], condition) {
            ([yes], _) => (yes, &[]),
            (_, Condition::Define) => {
                let message = "DEFINE subpattern contains more than one branch";
                return Err(SyntaxError { message, offset: group.offset + "(?(".len() });
            }
            ([yes, no], _) => (yes, no),
            _ => {
                let message = "conditional subpattern contains more than two branches";
                return Err(SyntaxError { message, offset: group.offset });
            }
        };
        let test = match condition {
            Condition::IsSet(reference) => {
                Some(Instruction::JumpUnlessSet(self.group_list(reference)?, PENDING))
            }
            Condition::InCall(reference) => {
                Some(Instruction::JumpUnlessInCall(Some(self.group_list(reference)?), PENDING))
            }
            Condition::InAnyCall => Some(Instruction::JumpUnlessInCall(None, PENDING)),
            Condition::Constant(false) | Condition::Define => Some(Instruction::Jump(PENDING)),
            Condition::Constant(true) | Condition::Assertion => None,
        };
        let mut otherwise = test.map(|test| self.emit(test));
        if let (Condition::Assertion, [Node::Group(assertion), rest @ ..]) = (condition, yes)
            && let GroupKind::Look(look) = assertion.kind
        {
            otherwise = self.assertion(assertion, look, true)?;
            (yes, no) = if look.negative { (no, rest) } else { (rest, no) };
        }
        self.sequence(yes)?;
        let exit = self.emit(Instruction::Jump(PENDING));
        self.patch(otherwise);
        self.sequence(no)?;
        self.patch([exit]);
        Ok(())
    }

    fn repeat(&mut self, node: &'a Node, repetition: Repetition) -> Compiled {
        let instruction = match *node {
            Node::Character(code) => {
                Instruction::Run(self.set(CharSet::of(&[(code, code)])), repetition)
            }
            Node::Set(set) => Instruction::Run(set, repetition),
            _ if repetition.greediness != Greediness::Possessive => {
                return self.unroll(node, repetition);
            }
            _ => {
                let choices = self.save(Instruction::SaveChoices);
                self.unroll(node, repetition)?;
                Instruction::Cut(choices)
            }
        };
        self.emit(instruction);
        Ok(())
    }

    fn unroll(
        &mut self,
        node: &'a Node,
        Repetition { min, max, greediness }: Repetition,
    ) -> Compiled {
        let mut exits = Vec::new();
        if max == 0 {
            // The groups in it can still be called.
            exits.push(self.emit(Instruction::Jump(PENDING)));
        }
        let count = if max == UNBOUNDED { min } else { max }.max(1);
        for index in 0..count {
            if index >= min {
                exits.push(self.fork(greediness));
            }
            if max != UNBOUNDED || index + 1 < count {
                self.node(node)?;
                continue;
            }
            let start = self.here();
            let position = may_match_empty(node).then(|| self.save(Instruction::SavePosition));
            self.node(node)?;
            exits.extend(
                position.map(|slot| self.emit(Instruction::JumpIfNoProgress(slot, PENDING))),
            );
            exits.push(self.fork_between(start, greediness));
        }
        self.patch(exits);
        Ok(())
    }
}
