//! Builds a function's constants, as one literal.

use joist_abi::bytecode::Build;
use joist_term::heap::ScratchMemory;
use joist_term::number::integer;
use joist_term::prelude::*;
use joist_term::{Literal, reductions};

use crate::Stored;

const USUAL_CONSTANTS: usize = 64;

/// Adds the constants' words. Gives the literal that holds them, unless all are immediates.
pub(crate) fn build(
    stored: &mut Stored<'_>,
    memory: &mut ScratchMemory,
    words: &mut Vec<usize>,
) -> Option<Literal> {
    // A process's reductions must not depend on whether it was the first to call the function.
    reductions::uncharged(|| {
        scratch_heap!(heap in *memory);
        let constants = run_steps(heap, stored);
        if constants.iter().all(|constant| constant.is_immediate()) {
            words.extend(constants.iter().map(|constant| constant.word()));
            return None;
        }
        let literal = Literal::of_code(heap.tuple(&constants));
        literal.term().inspect(|all| {
            words.extend(all.as_tuple().unwrap_or_default().iter().map(|constant| constant.word()));
        });
        Some(literal)
    })
}

/// A constant that was stored by itself, as a literal that is never freed.
pub fn leak_constant(mut stored: Stored<'_>) -> Term<'static> {
    scratch_heap!(heap);
    Literal::new(run_steps(heap, &mut stored)[0]).leak()
}

fn run_steps<'h>(heap: Heap<'h>, stored: &mut Stored<'_>) -> Vec<Term<'h>> {
    let mut stack = Vec::with_capacity(USUAL_CONSTANTS);
    loop {
        let step = Build::ALL[stored.number()];
        let term = match step {
            Build::End => return stack,
            Build::Nil => Term::NIL,
            Build::Atom => stored.atom(),
            Build::ExternalFun => heap.fun(stored.entry(), &[]),
            Build::Natural => heap.integer(stored.wide()),
            Build::Integer => {
                let (is_negative, length) = (stored.number() == 1, stored.number());
                // Only damaged code has an integer that is too large for a term.
                let value = integer::from_le_bytes(heap, is_negative, stored.bytes(length));
                value.unwrap_or(atom!("system_limit"))
            }
            Build::Float => heap.float(f64::from_bits(stored.wide())),
            Build::Bits => {
                let bits = stored.number();
                heap.bits_with(bits, |bytes| bytes.copy_from_slice(stored.bytes(bits.div_ceil(8))))
            }
            Build::String => heap.list((0..stored.number()).map(|_| heap.integer(stored.wide()))),
            Build::Tuple => pop(&mut stack, stored.number(), |parts| heap.tuple(parts)),
            Build::List => {
                let length = stored.number();
                pop(&mut stack, length + 1, |parts| {
                    heap.list_of_slice(&parts[..length], parts[length])
                })
            }
            Build::Map => pop(&mut stack, 2 * stored.number(), |parts| {
                let pairs = parts.as_chunks().0.iter().map(|&[key, value]| (key, value));
                heap.map_of(&pairs.collect::<Vec<_>>())
            }),
        };
        stack.push(term);
    }
}

/// Takes terms off the stack, and gives what is made of them.
fn pop<'h>(
    stack: &mut Vec<Term<'h>>,
    count: usize,
    make: impl FnOnce(&[Term<'h>]) -> Term<'h>,
) -> Term<'h> {
    make(stack.drain(stack.len() - count..).as_slice())
}
