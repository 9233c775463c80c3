//! Turns a match specification into instructions for a stack machine.

use std::borrow::Cow;

use joist_term::map::Map;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::functions::Function;
use super::trace::{Action, Dialect};
use super::variable_number;
use crate::prelude::*;

/// Why a specification is refused, in OTP's words, since `ets:test_ms/2` returns them.
pub type ErrorMessage = Cow<'static, str>;

pub const NOT_A_LIST: &str = "Match programs are not in a list.";

const FEW_VARIABLES: usize = 8;

/// An instruction that matches the head. It pops a term, and may push its subterms.
#[derive(Clone, Copy)]
pub(super) enum Test<'a> {
    Anything,
    /// Variables are numbered in the order in which they are bound.
    Bind,
    Same(usize),
    Constant(Term<'a>),
    Tuple(usize),
    Cons,
    /// Pushes the values for this map's keys.
    Map(Map<'a>),
}

/// An instruction of a guard or the body. It replaces its operands on the stack with one value.
#[derive(Clone, Copy)]
pub(super) enum Operation<'a> {
    Constant(Term<'a>),
    Variable(usize),
    Object,
    Tuple(usize),
    List(usize),
    Cons,
    Map(usize),
    Call(Function, usize),
    Act(Action, usize),
    /// `and` or `or`, over this many operands. `decisive` is the value that settles the result.
    Logic {
        decisive: bool,
        count: usize,
    },
    /// Pops an operand of `andalso` or `orelse`. If it decides the result, the machine pushes it
    /// and jumps to `end`.
    ShortCircuit {
        decisive: bool,
        end: usize,
    },
    /// Pops the value of a guard. The clause fails unless it is `true`.
    Require,
    /// The guards are over: from here on a failure gives `'EXIT'`.
    Body,
}

pub(super) struct Clause<'a> {
    head: Term<'a>,
    pub tests: Vec<Test<'a>>,
    pub operations: Vec<Operation<'a>>,
}

pub struct Program<'a> {
    pub(super) clauses: SmallVec<[Clause<'a>; 1]>,
}

enum Work<'a> {
    Expression(Term<'a>),
    Emit(Operation<'a>),
    /// Points this many of the newest open jumps at the next operation.
    PatchJumps(usize),
}

impl<'a> Program<'a> {
    pub fn compile(spec: Term<'a>) -> Result<Self, ErrorMessage> {
        Self::compile_in(Dialect::Table, spec)
    }

    pub fn compile_in(dialect: Dialect, spec: Term<'a>) -> Result<Self, ErrorMessage> {
        if spec.list_length().is_none() {
            let improper = "Match programs are not in a proper list.";
            return Err(if spec.is_cons() { improper } else { NOT_A_LIST }.into());
        }
        let mut clauses = SmallVec::new();
        for clause in spec.iter() {
            clauses.push(compile_clause(dialect, clause)?);
        }
        let steps = clauses.iter().map(|it: &Clause<'_>| it.tests.len() + it.operations.len());
        joist_term::reductions::charge_words(4 * steps.sum::<usize>());
        Ok(Self { clauses })
    }

    pub fn heads(&self) -> impl Iterator<Item = Term<'a>> {
        self.clauses.iter().map(|clause| clause.head)
    }
}

fn compile_clause(dialect: Dialect, source: Term<'_>) -> Result<Clause<'_>, ErrorMessage> {
    let [head, guards, body] =
        source.as_array().ok_or("Match program part is not a tuple of arity 3.")?;
    let clause = Clause { head, tests: Vec::with_capacity(16), operations: Vec::with_capacity(8) };
    let (variables, variable_indices, open_jumps, work) = Default::default();
    let mut compiler =
        Compiler { clause, dialect, is_guard: true, variables, variable_indices, open_jumps, work };
    if dialect == Dialect::Table {
        compiler.head(head)?
    } else {
        compiler.arguments(head)?
    }
    for guard in expressions(guards)? {
        compiler.expression(guard)?;
        compiler.emit(Operation::Require);
    }
    compiler.emit(Operation::Body);
    compiler.is_guard = false;
    if dialect != Dialect::Table {
        compiler.emit(Operation::Constant(true.into()));
    } else if !body.is_cons() {
        return Err("Body clause does not return anything.".into());
    }
    expressions(body)?.try_for_each(|expression| compiler.expression(expression))?;
    Ok(compiler.clause)
}

fn expressions(list: Term<'_>) -> Result<impl Iterator<Item = Term<'_>>, &'static str> {
    match list.list_length() {
        Some(_) => Ok(list.iter()),
        None if list.is_cons() => Err("Match expression is not a proper list."),
        None => Err("Match expression is not a list."),
    }
}

struct Compiler<'a> {
    clause: Clause<'a>,
    dialect: Dialect,
    is_guard: bool,
    /// The number in each variable's name.
    variables: SmallVec<[usize; FEW_VARIABLES]>,
    /// Maps a variable's number to its index, for those past the first few.
    variable_indices: FxHashMap<usize, usize>,
    /// The positions of the short circuits whose `end` is not known yet.
    open_jumps: Vec<usize>,
    work: SmallVec<[Work<'a>; 8]>,
}

impl<'a> Compiler<'a> {
    fn emit(&mut self, operation: Operation<'a>) {
        if let Operation::ShortCircuit { .. } = operation {
            self.open_jumps.push(self.clause.operations.len());
        }
        self.clause.operations.push(operation);
    }

    fn variable(&self, number: usize) -> Option<usize> {
        let among_few = self.variables.iter().take(FEW_VARIABLES).position(|it| *it == number);
        among_few.or_else(|| self.variable_indices.get(&number).copied())
    }

    fn bind(&mut self, number: usize) -> Test<'a> {
        if self.variables.len() >= FEW_VARIABLES {
            self.variable_indices.insert(number, self.variables.len());
        }
        self.variables.push(number);
        Test::Bind
    }

    /// The head of a trace's clause. It matches a list, which it may give as a tuple.
    fn arguments(&mut self, head: Term<'a>) -> Result<(), ErrorMessage> {
        if let Some(patterns) = head.as_tuple() {
            for pattern in patterns {
                self.clause.tests.push(Test::Cons);
                self.head(*pattern)?;
            }
            return self.head(Term::NIL);
        }
        let mut patterns = head.iter();
        match (patterns.by_ref().count(), patterns.rest()) {
            (_, Term::NIL | atom!("_")) => self.head(head),
            (0, _) if variable_number(head).is_some() => self.head(head),
            (0, _) => Err("Match head is invalid in this context.".into()),
            _ => Err(format!("Match expression part {head} is not a proper list.").into()),
        }
    }

    /// Subterms are pushed in the same order as the machine pushes them, so the last is compiled
    /// first.
    fn head(&mut self, head: Term<'a>) -> Result<(), ErrorMessage> {
        let mut pending = SmallVec::<[_; 16]>::from_slice(&[head]);
        while let Some(pattern) = pending.pop() {
            let test = if pattern == atom!("_") {
                Test::Anything
            } else if let Some(number) = variable_number(pattern) {
                self.variable(number).map_or_else(|| self.bind(number), Test::Same)
            } else if let Some(elements) = pattern.as_tuple() {
                elements.iter().for_each(|element| pending.push(*element));
                Test::Tuple(elements.len())
            } else if let Some((head, tail)) = pattern.as_cons() {
                pending.extend([tail, head]);
                Test::Cons
            } else if let Some(map) = pattern.as_map() {
                for (key, value) in map.iter() {
                    if key == atom!("_") {
                        return Err("Underscore found in map key.".into());
                    } else if variable_number(key).is_some() {
                        return Err("Variable found in map key.".into());
                    }
                    pending.push(value);
                }
                Test::Map(map)
            } else {
                Test::Constant(pattern)
            };
            self.clause.tests.push(test);
        }
        Ok(())
    }

    fn expression(&mut self, expression: Term<'a>) -> Result<(), ErrorMessage> {
        self.work.push(Work::Expression(expression));
        while let Some(work) = self.work.pop() {
            match work {
                Work::Expression(expression) => self.expand(expression)?,
                Work::Emit(operation) => self.emit(operation),
                Work::PatchJumps(count) => {
                    let here = self.clause.operations.len();
                    for place in self.open_jumps.drain(self.open_jumps.len() - count..) {
                        if let Operation::ShortCircuit { end, .. } =
                            &mut self.clause.operations[place]
                        {
                            *end = here;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Queues the operands, in order, and then the operation.
    fn schedule(&mut self, operation: Operation<'a>, operands: &[Term<'a>]) {
        self.work.push(Work::Emit(operation));
        self.work.extend(operands.iter().rev().copied().map(Work::Expression));
    }

    fn expand(&mut self, expression: Term<'a>) -> Result<(), ErrorMessage> {
        if expression == atom!("$_") {
            self.emit(Operation::Object);
        } else if expression == atom!("$$") {
            let mut order: SmallVec<[_; 8]> = (0..self.variables.len()).collect();
            order.sort_by_key(|variable| self.variables[*variable]);
            order.iter().for_each(|variable| self.emit(Operation::Variable(*variable)));
            self.emit(Operation::List(order.len()));
        } else if let Some(number) = variable_number(expression) {
            let variable =
                self.variable(number).ok_or_else(|| format!("Variable ${number} is unbound."));
            self.emit(Operation::Variable(variable?));
        } else if let Some((head, tail)) = expression.as_cons() {
            self.schedule(Operation::Cons, &[head, tail]);
        } else if let Some(map) = expression.as_map() {
            let operands: Vec<_> = map.iter().flat_map(<[_; 2]>::from).collect();
            self.schedule(Operation::Map(map.len()), &operands);
        } else if let Some(parts) = expression.as_tuple() {
            match (parts, parts.first().and_then(|first| first.as_tuple())) {
                ([_], Some(elements)) => self.schedule(Operation::Tuple(elements.len()), elements),
                ([name, operands @ ..], _) if name.is_atom() => {
                    self.call(expression, *name, operands)?
                }
                _ => {
                    let hint = "(tuples are written {{ ... }})";
                    let fault = "is neither a function call, nor a tuple";
                    return Err(format!("{expression} {fault} {hint}.").into());
                }
            }
        } else {
            self.emit(Operation::Constant(expression));
        }
        Ok(())
    }

    fn call(
        &mut self,
        whole: Term<'a>,
        name: Term<'a>,
        operands: &[Term<'a>],
    ) -> Result<(), ErrorMessage> {
        let (text, count) = (name.atom_text().unwrap_or_default(), operands.len());
        let misused =
            |how: &str| Err(format!("Special form '{text}' called {how} in {whole}.").into());
        let decisive = matches!(text, "or" | "orelse");
        match (text, operands) {
            ("const", [value]) => self.emit(Operation::Constant(*value)),
            ("const", _) => return misused("with more than one argument"),
            ("self", [_, ..]) => return misused("with arguments"),
            ("and" | "or" | "andalso" | "orelse", []) => return misused("without arguments"),
            ("and" | "or", _) => self.schedule(Operation::Logic { decisive, count }, operands),
            ("andalso" | "orelse", [earlier @ .., last]) => {
                self.work.extend([Work::PatchJumps(earlier.len()), Work::Expression(*last)]);
                for operand in earlier.iter().rev() {
                    self.schedule(Operation::ShortCircuit { decisive, end: 0 }, &[*operand]);
                }
            }
            _ => match Function::find(text, count) {
                Some(function) => self.schedule(Operation::Call(function, count), operands),
                None => {
                    let action = Action::find(whole, text, operands, self.dialect, self.is_guard)?;
                    let unknown = || format!("Function {name}/{count} does_not_exist.");
                    self.schedule(Operation::Act(action.ok_or_else(unknown)?, count), operands);
                }
            },
        }
        Ok(())
    }
}
