//! Terminators, and where a failed instruction goes.

use joist_abi::service::Failure as Kind;
use joist_ir::Constant;
use joist_ir::ssa::{Block, Edge, FailureMode, Raise, Site, Terminator, Test, TypeTest, Value};
use rustc_hash::FxHashMap;

use crate::emitter::Emitter;
use crate::instruction::{Instruction, Register, Source, Target};

/// What a terminator says of an instruction's failure.
pub type Attempt<'f> = Option<(&'f Edge, FailureMode)>;

impl<'f> Emitter<'f, '_> {
    /// `next` is the block that will follow in the code.
    pub fn terminator(&mut self, terminator: &'f Terminator, next: Option<Block>) {
        match terminator {
            Terminator::Jump(edge) => self.follow(edge),
            Terminator::Branch { test, operands, then, otherwise } => {
                let is_inverted = next == Some(otherwise.target) && has_inverse(*test);
                let (taken, other) =
                    if is_inverted { (otherwise, then) } else { (then, otherwise) };
                self.test(*test, operands, !is_inverted, other);
                self.follow(taken);
            }
            Terminator::Switch { value, cases, default } => self.switch(*value, cases, default),
            Terminator::Attempt { instruction, next, failure, mode } => {
                self.instruction(instruction, Some((failure, *mode)));
                self.follow(&Edge::to(*next));
            }
            Terminator::Return(value) => {
                let result = self.source(*value);
                if self.settings.trace {
                    self.push(Instruction::TraceReturn { result });
                }
                self.push(Instruction::Return { result });
            }
            Terminator::TailCall { callee, operands, site } => {
                self.tail_call(callee, operands, *site);
            }
            Terminator::Raise { raise, operands, site, handler } => {
                let (operands, site) = (self.sources(operands), self.site(*site, *raise));
                match handler {
                    Some(handler) => {
                        self.push(Instruction::Capture { site, operands });
                        self.follow(handler);
                    }
                    None => self.push(Instruction::Raise { site, operands }),
                }
            }
            Terminator::Unreachable => self.push(Instruction::Unreachable {}),
        }
    }

    /// Goes on if the test gives `wanted`, and otherwise takes the edge.
    fn test(&mut self, test: Test, operands: &[Value], wanted: bool, other: &Edge) {
        use Instruction::*;
        let right = operands.get(1).and_then(|&right| self.function.constant(right));
        let immediate = right.filter(|_| test == Test::Identical).and_then(|it| self.immediate(it));
        let instruction = if let Test::Less | Test::Equal | Test::Identical = test
            && immediate.is_none()
        {
            let (left, right) = (self.source(operands[0]), self.source(operands[1]));
            let fail = self.branch_to(other);
            match (test, wanted) {
                (Test::Less, true) => IsLess { left, right, fail },
                (Test::Less, false) => IsNotLess { left, right, fail },
                (Test::Equal, true) => IsEqual { left, right, fail },
                (Test::Equal, false) => IsNotEqual { left, right, fail },
                (_, true) => IsIdentical { left, right, fail },
                (_, false) => IsNotIdentical { left, right, fail },
            }
        } else {
            let value = self.register(operands[0]);
            let right = (test == Test::FloatLess).then(|| self.register(operands[1]));
            let fail = self.branch_to(other);
            match (test, immediate.or(right).unwrap_or_default(), wanted) {
                (Test::Is(test), ..) => type_test(test, value, fail),
                (Test::TupleOf(arity), _, true) => IsTupleOf { value, arity, fail },
                (Test::TupleOf(arity), _, false) => IsNotTupleOf { value, arity, fail },
                (Test::FunOf(arity), ..) => IsFunOf { value, arity: arity.into(), fail },
                (Test::FloatLess, right, _) => IsFloatLess { left: value, right, fail },
                (_, wanted, true) => IsImmediate { value, wanted, fail },
                (_, unwanted, false) => IsNotImmediate { value, unwanted, fail },
            }
        };
        self.push(instruction);
    }

    fn switch(&mut self, value: Value, choices: &'f [(Constant, Edge)], default: &Edge) {
        let value = self.register(value);
        // A large switch often has few targets.
        let mut targets = FxHashMap::default();
        let mut cases = Vec::new();
        for (constant, edge) in choices {
            let target = *targets.entry(edge).or_insert_with(|| self.branch_to(edge));
            match self.immediate(constant) {
                Some(index) => cases.push((index, target)),
                None => {
                    let left = Source::Register(value);
                    let right = Source::Constant(self.constants.index(constant));
                    self.push(Instruction::IsNotIdentical { left, right, fail: target });
                }
            }
        }
        let fail = self.branch_to(default);
        self.push(Instruction::Switch { value, fail, cases });
    }

    /// Where an instruction goes when it fails in this way. Its operands must have been read.
    pub fn failure(
        &mut self,
        kind: Kind,
        attempt: Attempt<'f>,
        site: Option<Site>,
        raise: Raise,
    ) -> Target {
        let raised = site.filter(|_| kind == Kind::Recorded).map(|site| (site, raise));
        if let Some((edge, FailureMode::Guard)) = attempt {
            return self.branch_to(edge);
        }
        if let Some(&shared) = self.raises.get(&raised).filter(|_| attempt.is_none()) {
            return shared;
        }
        let (run, site) = (self.runs.add(), raised.map(|(site, raise)| self.site(site, raise)));
        match (site, attempt) {
            (Some(site), Some((handler, _))) => {
                self.runs.extend(run, [Instruction::Capture { site, operands: Vec::new() }]);
                self.follow_from(run, handler);
                return run;
            }
            (Some(site), None) => {
                self.runs.extend(run, [Instruction::Raise { site, operands: Vec::new() }]);
            }
            (None, _) => self.runs.extend(run, [Instruction::Unreachable {}]),
        }
        self.raises.insert(raised, run);
        run
    }
}

fn has_inverse(test: Test) -> bool {
    matches!(test, Test::Less | Test::Equal | Test::Identical | Test::TupleOf(_))
}

fn type_test(test: TypeTest, value: Register, fail: Target) -> Instruction {
    use Instruction::*;
    match test {
        TypeTest::Atom => IsAtom { value, fail },
        TypeTest::Boolean => IsBoolean { value, fail },
        TypeTest::Integer => IsInteger { value, fail },
        TypeTest::Float => IsFloat { value, fail },
        TypeTest::Number => IsNumber { value, fail },
        TypeTest::Nil => IsNil { value, fail },
        TypeTest::Cons => IsCons { value, fail },
        TypeTest::List => IsList { value, fail },
        TypeTest::Tuple => IsTuple { value, fail },
        TypeTest::Map => IsMap { value, fail },
        TypeTest::Binary => IsBinary { value, fail },
        TypeTest::BitString => IsBitString { value, fail },
        TypeTest::Fun => IsFun { value, fail },
        TypeTest::Pid => IsPid { value, fail },
        TypeTest::Port => IsPort { value, fail },
        TypeTest::Reference => IsReference { value, fail },
        TypeTest::NativeRecord => IsNativeRecord { value, fail },
    }
}
