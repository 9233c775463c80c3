//! The instructions and terminators of the SSA form.

use super::{Block, Raise, Representation, Service, Site, Value};
use crate::{Constant, FunctionName};

/// An operation on values. If it can fail and stands in a block's body, its failure leaves the
/// function as an exception; [`Terminator::Attempt`] gives it an edge instead. A service that
/// fails silently may stand in a body only where it is known to succeed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Every instruction has one, even an operation with no meaningful result.
    pub result: Value,
    pub operation: Operation,
    pub operands: Vec<Value>,
    /// Needed by a call and by whatever can raise.
    pub site: Option<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// `(elements...)`.
    MakeTuple,
    /// `(head, tail)`.
    MakeCons,
    /// `(captured...)`: a fun of the named lambda.
    MakeFun(FunctionName),
    /// `(tuple)`: the element at this index, from 0. The tuple is known to have it.
    Element(u32),
    /// `(cons)`.
    Head,
    /// `(cons)`.
    Tail,
    /// `(fun)`: the captured term at this index, from 0. The fun is known to have it.
    Captured(u32),
    /// `(tuple, values...)`: the tuple, known to have this arity, with the elements at `indices`
    /// (from 0) replaced. With `in_place`, nothing else uses the tuple and it may be overwritten.
    UpdateTuple {
        arity: u32,
        indices: Vec<u32>,
        in_place: bool,
    },
    /// `(term)`: tells the optimizer the operand's type from here on. It is not checked.
    Assume(Hint),
    /// `(number)`: as a float; fails with `badarith`.
    ToFloat,
    /// `(float)`: as a term.
    BoxFloat,
    /// On floats; fails with `badarith` unless the result is finite.
    Float(FloatOperator),
    /// A native in its leaf form. Operators and guard functions are natives of `erlang`.
    Native(FunctionName),
    /// A native in its attempt form. It fails silently.
    NativeAttempt(FunctionName),
    /// A service that takes terms.
    Service(Service),
    /// `()`: fails silently unless the function's export cell leads to the code that was compiled.
    CheckExport(FunctionName),
    Call(Callee),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// `(arguments...)`. A call of another module's function is remote.
    Function(FunctionName),
    /// `(arguments...)`: a remote call, even of the caller's own module. It finds the newest
    /// version of a module that was loaded again.
    Export(FunctionName),
    /// `(arguments..., fun)`.
    Fun,
    /// `(arguments..., module, name)`.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Absolute,
    /// Fails for a negative operand.
    SquareRoot,
}

/// What the Erlang compiler has proved about a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hint {
    /// It passes at least one of these tests.
    pub types: Vec<TypeTest>,
    /// If it is an integer, it lies within these bounds, inclusive.
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
}

/// A jump, with a value for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub target: Block,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Edge),
    Branch {
        test: Test,
        operands: Vec<Value>,
        then: Edge,
        otherwise: Edge,
    },
    /// Takes the edge of the constant that is `=:=` to the value. No constant stands twice.
    Switch {
        value: Value,
        cases: Vec<(Constant, Edge)>,
        default: Edge,
    },
    /// Runs an instruction that can fail. `next` has no parameters and no other predecessor, and
    /// the result is defined from its start.
    Attempt {
        instruction: Instruction,
        next: Block,
        failure: Edge,
        mode: FailureMode,
    },
    Return(Value),
    /// The site is for `badfun`, `badarity` and `badarg`, which leave the function.
    TailCall {
        callee: Callee,
        operands: Vec<Value>,
        site: Site,
    },
    /// Raises to the handler, or out of the function if there is none.
    Raise {
        raise: Raise,
        operands: Vec<Value>,
        site: Site,
        handler: Option<Edge>,
    },
    #[default]
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureMode {
    /// The failure is only a branch. A call cannot have this mode.
    Guard,
    /// The failure is an exception, and its edge leads to a handler, which reads it with the
    /// `caught_` services before it does anything that can fail or call.
    Catch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// `(term)`.
    Is(TypeTest),
    /// `(term)`: it is a tuple of this arity.
    TupleOf(u32),
    /// `(term)`: it is a fun of this arity.
    FunOf(u8),
    /// `(left, right)`: `<`.
    Less,
    /// `(left, right)`: `==`.
    Equal,
    /// `(left, right)`: `=:=`.
    Identical,
    /// `(left, right)`: `<` on two floats outside the heap.
    FloatLess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeTest {
    Atom,
    Boolean,
    Integer,
    Float,
    Number,
    Nil,
    Cons,
    List,
    Tuple,
    Map,
    Binary,
    /// Match contexts pass this test.
    BitString,
    Fun,
    Pid,
    Port,
    Reference,
    NativeRecord,
}

impl Operation {
    pub fn result_representation(&self) -> Representation {
        match self {
            Self::ToFloat | Self::Float(_) => Representation::Float,
            _ => Representation::Term,
        }
    }
}

impl Edge {
    pub fn to(target: Block) -> Self {
        Self { target, arguments: Vec::new() }
    }
}

/// Writes the body of an accessor once for shared and for unique references.
macro_rules! edges {
    ($terminator:expr, $iter:ident $(, $unique:tt)?) => {{
        let (cases, first, second) = match $terminator {
            Terminator::Jump(edge) | Terminator::Attempt { failure: edge, .. } => (None, Some(edge), None),
            Terminator::Raise { handler: Some(edge), .. } => (None, Some(edge), None),
            Terminator::Branch { then, otherwise, .. } => (None, Some(then), Some(otherwise)),
            Terminator::Switch { cases, default, .. } => (Some(cases), Some(default), None),
            _ => (None, None, None),
        };
        let cases = cases.into_iter().flat_map(|cases| cases.$iter().map(|case| &$($unique)? case.1));
        cases.chain(first).chain(second)
    }};
}

impl Terminator {
    /// Every edge. The `next` block of an attempt is not one: see [`Terminator::successors`].
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Edge> {
        edges!(self, iter)
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        edges!(self, iter_mut, mut)
    }

    /// The blocks that can follow, once for each edge.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> {
        let next = match self {
            Self::Attempt { next, .. } => Some(*next),
            _ => None,
        };
        next.into_iter().chain(self.edges().map(|edge| edge.target))
    }

    /// The values that the terminator itself reads, without the arguments of its edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch { operands, .. }
            | Self::TailCall { operands, .. }
            | Self::Raise { operands, .. } => operands,
            Self::Attempt { instruction, .. } => &instruction.operands,
            Self::Switch { value, .. } | Self::Return(value) => std::slice::from_ref(value),
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Branch { operands, .. }
            | Self::TailCall { operands, .. }
            | Self::Raise { operands, .. } => operands,
            Self::Attempt { instruction, .. } => &mut instruction.operands,
            Self::Switch { value, .. } | Self::Return(value) => std::slice::from_mut(value),
            Self::Jump(_) | Self::Unreachable => &mut [],
        }
    }
}
