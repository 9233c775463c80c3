//! Fuses neighbouring instructions into one, which saves their dispatch and repeated checks.

use crate::instruction::Instruction::{self, *};

/// Fuses the last instruction with those before it, back to the one at `start`, which a jump may
/// lead to.
pub fn fuse(code: &mut Vec<Instruction>, start: usize) {
    let (count, fused) = match &mut code[start..] {
        [.., Moves { moves }, Move { to, from }] => {
            moves.push((*to, *from));
            (1, None)
        }
        [.., Loads { loads }, Load { to, from }] => {
            loads.push((*to, *from));
            (1, None)
        }
        [.., Elements { tuple, arity, elements }, Element { to, tuple: same, index }]
            if tuple == same && elements.iter().all(|element| element.0 != *tuple) =>
        {
            elements.push((*to, *index));
            *arity = (*arity).max(*index + 1);
            (1, None)
        }
        code => match replacement(code) {
            Some((count, fused)) => (count, Some(fused)),
            None => return,
        },
    };
    code.truncate(code.len() - count);
    code.extend(fused);
}

/// How many of the last instructions one other can stand for.
fn replacement(code: &[Instruction]) -> Option<(usize, Instruction)> {
    Some(match *code {
        [.., Move { to, from }, Move { to: next_to, from: next_from }] => {
            (2, Moves { moves: vec![(to, from), (next_to, next_from)] })
        }
        [.., Load { to, from }, Load { to: next_to, from: next_from }] => {
            (2, Loads { loads: vec![(to, from), (next_to, next_from)] })
        }
        [.., Element { to, tuple, index }, Element { to: next_to, tuple: same, index: next }]
            if tuple == same && to != tuple =>
        {
            let elements = vec![(to, index), (next_to, next)];
            (2, Elements { tuple, arity: index.max(next) + 1, elements })
        }
        [.., IsCons { value, fail }, Head { to: head, cell }, Tail { to: tail, cell: same }]
            if value == cell && cell == same && head != cell =>
        {
            (3, Uncons { value, head, tail, fail })
        }
        [
            ..,
            IsTupleOf { value, arity: arity @ 1.., fail },
            Element { to, tuple, index: 0 },
            IsImmediate { value: tag, wanted, fail: other_tag },
        ] if value == tuple && tag == to => {
            (3, IsTagged { value, arity, fail, to, wanted, other_tag })
        }
        _ => return None,
    })
}
