//! Runs a compiled match specification on one term after another.

use joist_term::foreign_reader;
use joist_term::heap::ScratchMemory;
use joist_vm::actor::Pid;

use super::compile::{Clause, Operation, Program, Test};
use super::trace::Actions;
use crate::prelude::*;

const FAILED: Atom = atom!("EXIT");

pub struct Machine<'a, 'p> {
    env: Env<'p>,
    clauses: &'a [Clause<'a>],
    /// Empty between runs, and kept only for their memory.
    stack: Vec<Term<'static>>,
    variables: Vec<Term<'static>>,
    scratch: ScratchMemory,
}

/// An emptied vector, for terms of another lifetime. It keeps its allocation.
#[inline(always)]
fn reuse<'new>(mut terms: Vec<Term<'_>>) -> Vec<Term<'new>> {
    terms.clear();
    terms.into_iter().map(|_| Term::NIL).collect()
}

impl<'a, 'p> Machine<'a, 'p> {
    pub fn new(env: Env<'p>, program: &'a Program<'_>) -> Self {
        let (stack, (variables, scratch)) = (Vec::with_capacity(16), Default::default());
        Self { env, clauses: &program.clauses, stack, variables, scratch }
    }

    /// The result for an object of a table, on the heap.
    #[inline]
    pub fn select(&mut self, object: &OwnedTerm) -> Option<Term<'p>> {
        let heap = self.env.heap();
        self.run(object.term(), |result| match object.term() == result {
            true => object.copy_to(heap),
            false => heap.copy(result),
        })
    }

    /// Whether the result is `true`.
    #[inline]
    pub fn accepts(&mut self, object: &OwnedTerm) -> bool {
        self.run(object.term(), |result| result == atom!("true")) == Some(true)
    }

    /// Gives `read` the result of the first clause that matches. That may hold parts of `term` and
    /// of the specification, so it is built on a scratch heap.
    #[inline]
    pub fn run<R>(&mut self, term: Foreign<'_>, read: impl FnOnce(Term<'_>) -> R) -> Option<R> {
        let result = self.run_uncharged(term, None, read);
        self.env.charge(self.scratch.take_reductions());
        result
    }

    /// Whether a clause of a trace's specification matches.
    pub(super) fn run_actions(&mut self, term: Foreign<'_>, actions: &mut dyn Actions) -> bool {
        self.run_uncharged(term, Some(actions), |_| ()).is_some()
    }

    #[inline(always)]
    fn run_uncharged<R>(
        &mut self,
        term: Foreign<'_>,
        actions: Option<&mut dyn Actions>,
        read: impl FnOnce(Term<'_>) -> R,
    ) -> Option<R> {
        foreign_reader!(reader);
        scratch_heap!(heap in self.scratch);
        let (stack, variables) =
            (std::mem::take(&mut self.stack), std::mem::take(&mut self.variables));
        let mut run = Run {
            heap,
            caller: self.env.pid(),
            term: reader.read(term),
            stack,
            variables,
            actions,
        };
        let result = run.first_match(self.clauses).map(read);
        (self.stack, self.variables) = (reuse(run.stack), reuse(run.variables));
        result
    }
}

struct Run<'t, 'a, 'b> {
    heap: Heap<'t>,
    caller: Pid,
    term: Term<'t>,
    stack: Vec<Term<'t>>,
    variables: Vec<Term<'t>>,
    actions: Option<&'a mut (dyn Actions + 'b)>,
}

impl<'t> Run<'t, '_, '_> {
    fn first_match(&mut self, clauses: &[Clause<'t>]) -> Option<Term<'t>> {
        clauses.iter().find_map(|clause| {
            self.head(clause)?;
            self.guards_and_body(clause)
        })
    }

    #[inline(always)]
    fn head(&mut self, clause: &Clause<'t>) -> Option<()> {
        self.variables.clear();
        self.stack.clear();
        self.stack.push(self.term);
        for test in &clause.tests {
            let term = self.stack.pop()?;
            match *test {
                Test::Anything => {}
                Test::Bind => self.variables.push(term),
                Test::Same(variable) => self.variables[variable].identical(term).then_some(())?,
                Test::Constant(constant) => constant.identical(term).then_some(())?,
                Test::Tuple(arity) => {
                    let elements = term.as_tuple().filter(|elements| elements.len() == arity)?;
                    self.stack.extend_from_slice(elements);
                }
                Test::Cons => {
                    let (head, tail) = term.as_cons()?;
                    self.stack.extend([tail, head]);
                }
                Test::Map(pattern) => {
                    let map = term.as_map()?;
                    for (key, _) in pattern.iter() {
                        self.stack.push(map.get(key)?);
                    }
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn guards_and_body(&mut self, clause: &Clause<'t>) -> Option<Term<'t>> {
        let (mut next, mut on_failure) = (0, None);
        while let Some(operation) = clause.operations.get(next) {
            next += 1;
            let (operands, value) = match *operation {
                Operation::Require => {
                    (self.stack.pop()? == true.into()).then_some(())?;
                    continue;
                }
                Operation::Body => {
                    on_failure = Some(FAILED);
                    continue;
                }
                Operation::ShortCircuit { decisive, end } => {
                    let operand = self.stack.pop()?;
                    if operand == (!decisive).into() {
                        continue;
                    }
                    next = end;
                    (0, operand.as_boolean().map(Term::boolean))
                }
                Operation::Act(action, arity) => {
                    let operands = &self.stack[self.stack.len() - arity..];
                    (arity, self.actions.as_mut()?.perform(self.heap, action, operands))
                }
                operation => self.value(operation),
            };
            self.stack.truncate(self.stack.len() - operands);
            self.stack.push(value.or(on_failure)?);
        }
        self.stack.pop()
    }

    /// How many operands an operation takes, and its value unless it fails.
    #[inline(always)]
    fn value(&self, operation: Operation<'t>) -> (usize, Option<Term<'t>>) {
        let heap = self.heap;
        let top = |count: usize| &self.stack[self.stack.len() - count..];
        match operation {
            Operation::Constant(constant) => (0, Some(constant)),
            Operation::Variable(variable) => (0, Some(self.variables[variable])),
            Operation::Object => (0, Some(self.term)),
            Operation::Tuple(arity) => (arity, Some(heap.tuple(top(arity)))),
            Operation::List(length) => (length, Some(heap.list(top(length).iter().copied()))),
            Operation::Cons => (2, Some(heap.cons(top(2)[0], top(2)[1]))),
            Operation::Map(size) => {
                let pairs = top(2 * size).as_chunks().0.iter().map(|[key, value]| (*key, *value));
                (2 * size, Some(heap.map_of(&pairs.collect::<Vec<_>>())))
            }
            Operation::Call(function, arity) => {
                (arity, function.call(heap, self.caller, top(arity)))
            }
            Operation::Logic { decisive, count } => {
                let is_sound = top(count).iter().all(|operand| operand.as_boolean().is_some());
                let is_decided = top(count).contains(&decisive.into());
                (count, is_sound.then_some((is_decided == decisive).into()))
            }
            Operation::Require
            | Operation::Body
            | Operation::ShortCircuit { .. }
            | Operation::Act(..) => (0, None),
        }
    }
}
