//! Finds the starting positions and the backtracking that cannot lead to a match.

use crate::program::{DOT_SET, Instruction, Program, Start};
use crate::set::ByteSet;
use crate::syntax::{Anchor, Greed, Group, GroupKind, Node, UNBOUNDED};

/// How many instructions a search for first bytes looks at before it gives up.
const MAX_STEPS: usize = 256;

pub fn optimize(program: &mut Program, root: &Group) {
    use Instruction::*;
    let has = |test: fn(&Instruction) -> bool| program.instructions.iter().any(test);
    let has_calls = has(|instruction| matches!(instruction, Call(_)));
    let has_verbs = has(|instruction| matches!(instruction, Abandon(..)));
    let has_backreferences = has(|instruction| matches!(instruction, Backreference(..)));
    let matches = program.instructions.iter().filter(|instruction| matches!(instruction, Match));
    let has_accept = matches.count() > 1;

    // After a call, the end of a group may be followed by anything.
    if !has_calls && !has_verbs {
        make_runs_possessive(program);
    }
    if program.settings.no_start_optimize {
        return;
    }
    let first = program.instructions.iter().find(|instruction| !matches!(instruction, Open(_)));
    let first_bytes = first_bytes(program, 0, false);
    program.start = Start {
        anchored: matches!(
            first,
            Some(Anchor(
                self::Anchor::SubjectStart
                    | self::Anchor::SearchStart
                    | self::Anchor::Caret { multiline: false }
            ))
        ),
        first_byte: first_bytes.and_then(|bytes| bytes.single()),
        first_bytes,
        required_byte: required_byte(root).filter(|_| !has_accept),
        leading_run: match first {
            _ if has_verbs || has_backreferences => None,
            Some(&Run(set, repetition)) if repetition.max == UNBOUNDED => Some(set),
            _ => None,
        },
    };
}

/// Giving back characters is useless if what follows cannot start with one of them.
fn make_runs_possessive(program: &mut Program) {
    for address in 0..program.instructions.len() {
        if let Instruction::Run(set, mut repetition) = program.instructions[address]
            && let ends_group = matches!(program.instructions[address + 1], Instruction::Close(_))
            && let after_dot = set == DOT_SET
            && !(ends_group && repetition.greed == Greed::Lazy)
            && let Some(following) = first_bytes(program, address + 1, after_dot)
            && following.is_disjoint(&program.sets[set as usize].first_bytes(program.settings.utf8))
        {
            repetition.greed = Greed::Possessive;
            program.instructions[address] = Instruction::Run(set, repetition);
        }
    }
}

/// A set that has the next byte of the subject whenever matching from `address` succeeds.
///
/// PCRE2 takes it that `\R` matches nothing that a dot does, although both match a lone CR. That
/// shows in what `.+\R` fails to match, so `after_dot` makes the same assumption.
fn first_bytes(program: &Program, address: usize, after_dot: bool) -> Option<ByteSet> {
    use Instruction::*;
    let of_set = |set: u32| program.sets[set as usize].first_bytes(program.settings.utf8);
    let mut bytes = ByteSet::default();
    let mut pending = smallvec::SmallVec::<[usize; 16]>::from_elem(address, 1);
    for _ in 0..MAX_STEPS {
        let Some(address) = pending.pop() else { return Some(bytes) };
        match program.instructions[address] {
            Byte(byte) => bytes.insert(byte),
            Set(set) => bytes.extend(&of_set(set)),
            Run(set, repetition) => {
                bytes.extend(&of_set(set));
                pending.extend((repetition.min == 0).then_some(address + 1));
            }
            Fork(first, second) => pending.extend([first as usize, second as usize]),
            LineBreak if after_dot => {}
            Jump(target) => pending.push(target as usize),
            Anchor(_) | Open(_) | Close(_) | Mark(_) | Abandon(..) => pending.push(address + 1),
            _ => return None,
        }
    }
    None
}

/// The last ASCII character that the group cannot match without.
fn required_byte(group: &Group) -> Option<u8> {
    let (GroupKind::Plain | GroupKind::Capture(_) | GroupKind::Atomic, [nodes]) =
        (&group.kind, &group.branches[..])
    else {
        return None;
    };
    nodes.iter().rev().find_map(|node| match node {
        &Node::Character(code @ ..0x80) => Some(code as u8),
        Node::Group(group) => required_byte(group),
        _ => None,
    })
}
