//! Avoids work that cannot lead to a match: makes repetitions possessive, and builds the prefilter.

use crate::program::{Instruction, Prefilter, Program};
use crate::set::ByteSet;
use crate::syntax::{Anchor, DOT_SET, Greediness, Group, GroupKind, Node, UNBOUNDED};

/// How many instructions a search for first bytes looks at before it gives up.
const MAX_STEPS: usize = 256;

pub fn optimize(program: &mut Program, root: &Group) {
    use Instruction::*;
    let has = |test: fn(&Instruction) -> bool| program.instructions.iter().any(test);
    let has_calls = has(|instruction| matches!(instruction, Call(..)));
    let has_verbs = has(|instruction| matches!(instruction, Verb(..)));
    let has_backreferences = has(|instruction| matches!(instruction, Backreference(..)));
    let matches = program.instructions.iter().filter(|instruction| matches!(instruction, Match));
    let has_accept = matches.count() > 1;

    // What follows a called group depends on the caller, and verbs can observe backtracking.
    if !has_calls && !has_verbs && !program.settings.no_auto_possess {
        make_runs_possessive(program);
    }
    if program.settings.no_start_optimize {
        return;
    }
    let first = program.instructions.iter().find(|instruction| !matches!(instruction, Open(_)));
    let first_bytes = first_bytes(program, 0, false);
    program.prefilter = Prefilter {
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
            && !(ends_group && repetition.greediness == Greediness::Lazy)
            && let Some(following) = first_bytes(program, address + 1, after_dot)
            && following.is_disjoint(&program.sets[set as usize].first_bytes(program.settings.utf8))
        {
            repetition.greediness = Greediness::Possessive;
            program.instructions[address] = Instruction::Run(set, repetition);
        }
    }
}

/// The bytes that a match from `address` can start with, or `None` if that is unknown.
///
/// PCRE2 assumes that `\R` and a dot never match the same character, although both match a lone
/// CR. So its `.+\R` does not match "a\r", and `after_dot` reproduces that.
fn first_bytes(program: &Program, address: usize, after_dot: bool) -> Option<ByteSet> {
    use Instruction::*;
    let of_set = |set: u32| program.sets[set as usize].first_bytes(program.settings.utf8);
    let mut bytes = ByteSet::default();
    let mut passes_verb = false;
    let mut pending = smallvec::SmallVec::<[usize; 16]>::from_elem(address, 1);
    for _ in 0..MAX_STEPS {
        let Some(address) = pending.pop() else {
            // Skipping a start also skips its verbs, which can change the result. So skip only
            // where PCRE2 does: when the first letter is known.
            return Some(bytes).filter(|bytes| !passes_verb || bytes.is_one_letter());
        };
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
            Anchor(_) | Open(_) | Close(_) | Mark(_) => pending.push(address + 1),
            Verb(..) => {
                passes_verb = true;
                pending.push(address + 1);
            }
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
