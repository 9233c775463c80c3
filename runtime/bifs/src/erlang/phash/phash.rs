//! `phash`: a polynomial over a term's bytes, with a prime for each kind of value.

use joist_term::pace::{Pace, without_yielding};

use super::{as_byte, atom_hash, digits, float_halves, phash2, trailing_bits};
use crate::prelude::*;
use crate::support::identifier::Identifier;

const TEXT: u32 = 268_440_163;
const DIGIT: u32 = 268_439_161;
const POSITIVE: u32 = 268_435_459;
const NEGATIVE: u32 = 268_436_141;
const PID: u32 = 268_438_633;
const FLOAT: u32 = 268_437_017;
const LIST: u32 = 268_437_511;
const TUPLE: u32 = 268_439_627;
const LOCAL_FUN: u32 = 268_440_479;
const EXTERNAL_FUN: u32 = 268_440_577;
const TRAILING_BITS: u32 = 268_440_581;
const MAP: u32 = 268_440_593;
const MAP_OFFSET: u32 = 268_440_611;

enum Task<'p> {
    Term(Term<'p>),
    /// What is left of a list.
    Tail(Term<'p>),
    Add(u32, u32),
}

struct Hasher<'p> {
    hash: u32,
    tasks: Vec<Task<'p>>,
}

pub(super) fn hash(term: Term<'_>) -> u32 {
    let mut hasher = Hasher { hash: 0, tasks: vec![Task::Term(term)] };
    while let Some(task) = hasher.tasks.pop() {
        match task {
            Task::Term(term) => hasher.visit(term),
            Task::Tail(tail) => hasher.tail(tail),
            Task::Add(prime, value) => hasher.add(prime, value),
        }
    }
    hasher.hash
}

impl<'p> Hasher<'p> {
    fn add(&mut self, prime: u32, value: u32) {
        self.hash = self.hash.wrapping_mul(prime).wrapping_add(value);
    }

    fn add_bytes(&mut self, prime: u32, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.add(prime, (*byte).into()));
    }

    fn then(&mut self, terms: &[Term<'p>]) {
        self.tasks.extend(terms.iter().rev().copied().map(Task::Term));
    }

    fn tail(&mut self, list: Term<'p>) {
        let Some((head, tail)) = list.as_cons() else {
            return self.tasks.extend([Task::Add(LIST, 0), Task::Term(list)]);
        };
        let head = as_byte(head).map_or(Task::Term(head), |byte| Task::Add(DIGIT, byte));
        self.tasks.extend([Task::Tail(tail), head]);
    }

    fn visit(&mut self, term: Term<'p>) {
        if term.is_cons() {
            self.tail(term);
        } else if term.is_nil() {
            self.add(POSITIVE, 1);
        } else if term.is_atom() {
            self.add(TEXT, atom_hash(term));
        } else if term.is_integer() {
            let (negative, digits) = digits(term);
            digits.iter().for_each(|digit| self.add_bytes(DIGIT, &digit.to_le_bytes()));
            self.add(if negative { NEGATIVE } else { POSITIVE }, 0);
        } else if let Some(float) = term.as_float() {
            let (high, low) = float_halves(float);
            self.add(FLOAT, high ^ low);
        } else if let Some(elements) = term.as_tuple() {
            self.tasks.push(Task::Add(TUPLE, elements.len() as u32));
            self.then(elements);
        } else if let Some(bits) = term.as_bits() {
            self.add_bytes(TEXT, &bits.to_bytes()[..bits.length / 8]);
            if let Some((value, count)) = trailing_bits(bits) {
                self.add(TEXT, value);
                self.add(TRAILING_BITS, count);
            }
            self.add(NEGATIVE, (bits.length / 8) as u32);
        } else if let Some(fun) = term.as_fun() {
            if let Some(closure) = fun.closure() {
                self.add(LOCAL_FUN, fun.captured.len() as u32);
                self.add(TEXT, atom_hash(fun.module()));
                self.add(DIGIT, closure.index);
                self.add(DIGIT, closure.checksum);
                self.then(fun.captured);
            } else {
                self.add(EXTERNAL_FUN, fun.arity() as u32);
                self.then(&[fun.module(), fun.name()]);
            }
        } else if let Some(identifier) = Identifier::of(term) {
            self.identifier(&identifier);
        } else {
            let pace = Pace::new();
            let hash = without_yielding(&pace, phash2::hash(&pace, term));
            self.add(MAP, MAP_OFFSET.wrapping_add(hash));
        }
    }

    /// These reuse the primes of other kinds.
    fn identifier(&mut self, identifier: &Identifier) {
        if identifier.kind == Kind::ExternalPort && identifier.number(1) != 0 {
            self.add_bytes(EXTERNAL_FUN, &identifier.number(1).to_le_bytes());
        }
        let is_pid = identifier.kind == Kind::ExternalPid;
        self.add_bytes(if is_pid { PID } else { TUPLE }, &identifier.number(0).to_le_bytes());
        self.add(if is_pid { FLOAT } else { LOCAL_FUN }, 0);
    }
}
