//! Turns a parsed pattern into instructions.
//!
//! A repeated character is one instruction. Anything else that is repeated a fixed number of
//! times is copied, as PCRE2 copies it, so the matcher needs no counters.

use crate::length::Measure;
use crate::optimize::optimize;
use crate::parse::parse;
use crate::program::{Address, DOT_SET, Instruction, Program, Retry, Slot, Start, capture_slot};
use crate::set::CharSet;
use crate::settings::Settings;
use crate::syntax::{
    Condition, Greed, Group, GroupKind, Look, Node, Reference, Repetition, SyntaxError, Tree,
    UNBOUNDED, Verb,
};
use crate::text::newline_characters;

type Compiled<T = ()> = Result<T, SyntaxError>;

/// With all copies counted. No pattern that PCRE2 accepts has as many.
const MAX_NODES: usize = 1 << 17;
const MAX_VARIABLE_LOOKBEHIND: u32 = 255;
const MAX_LOOKBEHIND: u32 = 65535;

/// A jump's target until it is known.
const PENDING: Address = Address::MAX;

/// Compiles a pattern. Any bytes are safe to pass: a bad or oversized pattern is an error.
pub fn compile(pattern: &[u8], settings: Settings) -> Result<Program, SyntaxError> {
    let tree = parse(pattern, settings)?;
    let mut compiler = Compiler {
        tree: &tree,
        pattern_length: pattern.len(),
        node_count: 0,
        program: Program {
            instructions: Vec::new(),
            sets: vec![CharSet::of(newline_characters(tree.settings.newline)).complement()],
            group_lists: Vec::new(),
            group_addresses: vec![PENDING; tree.group_count as usize + 1],
            slot_count: capture_slot(tree.group_count + 1),
            settings: tree.settings,
            names: tree.names.clone(),
            mentions_cr_or_lf: tree.mentions_cr_or_lf,
            start: Start::default(),
        },
        scope: Scope::default(),
        has_then: memchr::memmem::find(pattern, b"(*THEN").is_some(),
        marks: Vec::new(),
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
    /// Only then do branches need to record where they start.
    has_then: bool,
    marks: Vec<&'a [u8]>,
}

/// What verbs need to know about the groups around them, out to the nearest assertion.
#[derive(Default)]
struct Scope {
    open_groups: Vec<u32>,
    /// In an assertion, the jumps to its end.
    accepts: Option<Vec<Address>>,
    /// The choices at the start of the branch.
    branch: Option<Slot>,
    /// The choices at the start of an assertion whose failure is not the match's.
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

    /// Emits an instruction that writes to a slot of its own.
    fn save(&mut self, instruction: fn(Slot) -> Instruction) -> Slot {
        let slot = self.program.slot_count;
        self.program.slot_count += 1;
        self.emit(instruction(slot));
        slot
    }

    /// Emits a fork between the next instruction and a pending target.
    fn fork(&mut self, greed: Greed) -> Address {
        self.fork_between(self.here() + 1, greed)
    }

    fn fork_between(&mut self, more: Address, greed: Greed) -> Address {
        self.emit(match greed {
            Greed::Lazy => Instruction::Fork(PENDING, more),
            _ => Instruction::Fork(more, PENDING),
        })
    }

    /// Makes the pending targets of these instructions the next one.
    fn land(&mut self, jumps: impl IntoIterator<Item = Address>) {
        let here = self.here();
        for jump in jumps {
            if let Instruction::Fork(target @ PENDING, _)
            | Instruction::Fork(_, target)
            | Instruction::Jump(target)
            | Instruction::JumpUnlessSet(_, target)
            | Instruction::JumpUnlessInCall(_, target)
            | Instruction::JumpIfStill(_, target) = &mut self.program.instructions[jump as usize]
            {
                *target = here;
            }
        }
    }

    fn set(&mut self, set: CharSet) -> u32 {
        self.program.sets.push(set);
        self.program.sets.len() as u32 - 1
    }

    fn group_list(&mut self, reference: &Reference) -> Compiled<u32> {
        self.program.group_lists.push(self.tree.resolve(reference)?);
        Ok(self.program.group_lists.len() as u32 - 1)
    }

    fn sequence(&mut self, nodes: &'a [Node]) -> Compiled {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &'a Node) -> Compiled {
        self.node_count += 1;
        if self.node_count > MAX_NODES {
            return Err(SyntaxError { message: "regular expression is too large", offset: 0 });
        }
        let instruction = match node {
            Node::Group(group) => return self.group(group),
            Node::Repeat(node, repetition) => return self.repeat(node, *repetition),
            &Node::Character(code) => self.character(code),
            Node::Set(set) => Instruction::Set(self.set(set.clone())),
            Node::Dot => Instruction::Set(DOT_SET),
            Node::AnyByte => Instruction::AnyByte,
            Node::LineBreak => Instruction::LineBreak,
            Node::Cluster => Instruction::Cluster,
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
            Node::Call(reference) => Instruction::Call(self.tree.resolve(reference)?[0]),
        };
        self.emit(instruction);
        Ok(())
    }

    /// Emits all but the last byte of a character.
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
        let mark = self.marks.iter().position(|&mark| mark == name).unwrap_or_else(|| {
            self.marks.push(name);
            self.marks.len() - 1
        });
        let Scope { barrier, branch, .. } = self.scope;
        match verb {
            Verb::Mark => Instruction::Mark(mark as u32),
            Verb::Commit => Instruction::Abandon(barrier, Retry::Never),
            Verb::Prune => Instruction::Abandon(barrier, Retry::NextCharacter),
            Verb::Skip if name.is_empty() => Instruction::Abandon(barrier, Retry::Here),
            Verb::Skip => Instruction::Abandon(barrier, Retry::AtMark(mark as u32)),
            Verb::Then => Instruction::Abandon(branch, Retry::NextCharacter),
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
                self.land(otherwise);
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
            let fork = (index + 1 < group.branches.len()).then(|| self.fork(Greed::Greedy));
            if self.has_then && is_choice {
                self.scope.branch = Some(self.save(Instruction::SaveChoices));
            }
            let end = if is_behind { self.step_back(branch, group.offset)? } else { None };
            self.sequence(branch)?;
            self.program.instructions.extend(end.map(Instruction::RequirePosition));
            exits.extend(fork.map(|_| self.emit(Instruction::Jump(PENDING))));
            self.land(fork);
        }
        self.scope.branch = outer_branch;
        self.land(exits);
        Ok(())
    }

    /// Goes back by the length of a branch. If that varies, gives the slot where it must end.
    fn step_back(&mut self, branch: &[Node], offset: usize) -> Compiled<Option<Slot>> {
        let (min, max) = Measure::new(self.tree).sequence(branch);
        let message = if max == UNBOUNDED {
            "length of lookbehind assertion is not limited"
        } else if max > MAX_LOOKBEHIND {
            "lookbehind assertion is too long"
        } else if min != max && max > MAX_VARIABLE_LOOKBEHIND {
            "branch too long in variable-length lookbehind assertion"
        } else {
            let end = (min != max).then(|| self.save(Instruction::SavePosition));
            self.emit(Instruction::StepBack(min, max));
            return Ok(end);
        };
        Err(SyntaxError { message, offset })
    }

    /// Goes on if the assertion's branches match. If `catch_failure` is set, gives the jump that
    /// is taken when they do not.
    fn assertion(
        &mut self,
        group: &'a Group,
        look: Look,
        catch_failure: bool,
    ) -> Compiled<Option<Address>> {
        let position = self.save(Instruction::SavePosition);
        let choices = self.save(Instruction::SaveChoices);
        let otherwise = catch_failure.then(|| self.fork(Greed::Greedy));
        let barrier = otherwise.map(|_| self.save(Instruction::SaveChoices)).or(self.scope.barrier);
        let inner = Scope { accepts: Some(Vec::new()), barrier, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        self.alternatives(group)?;
        let inner = std::mem::replace(&mut self.scope, outer);
        self.land(inner.accepts.into_iter().flatten());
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
        self.land(otherwise);
        self.sequence(no)?;
        self.land([exit]);
        Ok(())
    }

    fn repeat(&mut self, node: &'a Node, repetition: Repetition) -> Compiled {
        let instruction = match node {
            &Node::Character(code) => {
                Instruction::Run(self.set(CharSet::of(&[(code, code)])), repetition)
            }
            Node::Set(set) => Instruction::Run(self.set(set.clone()), repetition),
            Node::Dot => Instruction::Run(DOT_SET, repetition),
            _ if repetition.greed != Greed::Possessive => return self.copies(node, repetition),
            _ => {
                let choices = self.save(Instruction::SaveChoices);
                self.copies(node, repetition)?;
                Instruction::Cut(choices)
            }
        };
        self.emit(instruction);
        Ok(())
    }

    fn copies(&mut self, node: &'a Node, Repetition { min, max, greed }: Repetition) -> Compiled {
        let mut exits = Vec::new();
        if max == 0 {
            // The groups in it can still be called.
            exits.push(self.emit(Instruction::Jump(PENDING)));
        }
        let count = if max == UNBOUNDED { min } else { max }.max(1);
        for index in 0..count {
            if index >= min {
                exits.push(self.fork(greed));
            }
            if max != UNBOUNDED || index + 1 < count {
                self.node(node)?;
                continue;
            }
            let start = self.here();
            let may_be_empty = Measure::new(self.tree).node(node).0 == 0;
            let position = may_be_empty.then(|| self.save(Instruction::SavePosition));
            self.node(node)?;
            exits.extend(position.map(|slot| self.emit(Instruction::JumpIfStill(slot, PENDING))));
            exits.push(self.fork_between(start, greed));
        }
        self.land(exits);
        Ok(())
    }
}
