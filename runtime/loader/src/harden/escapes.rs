//! Match contexts and raw stack traces are not terms that a program can have: a context changes,
//! and a raw trace has no type. Compiled code and natives rely on never being given either.
//!
//! So this follows them through a module's edges and local calls. Wherever a value that may be one
//! is stored or passed on, it is first turned into the term that it stands for. Valid code seldom
//! has such a place.

use joist_ir::FunctionName;
use joist_ir::ssa::{
    Callee, Function, Instruction, Operation, Representation, Service, Terminator, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{add_hidden_site, native};

#[derive(Clone, Copy)]
enum Internal {
    MatchContext,
    RawTrace,
}

impl Internal {
    fn is_made_by(self, operation: &Operation) -> bool {
        *operation
            == Operation::Service(match self {
                Self::MatchContext => Service::MatchStart,
                Self::RawTrace => Service::CaughtTrace,
            })
    }

    /// Whether the operation lets none out through this operand, not even in an error.
    fn is_safe_in(self, operation: &Operation, position: usize) -> bool {
        use Service::*;
        match (self, operation) {
            (_, Operation::Assume(_) | Operation::Head | Operation::Tail) => true,
            (_, Operation::Element(_) | Operation::ToFloat) => true,
            (Self::MatchContext, Operation::Native(name)) => {
                matches!(name.parts(), ("erlang", "byte_size" | "bit_size", 1))
            }
            (Self::MatchContext, Operation::Service(service)) => matches!(
                service,
                MatchStart
                    | MatchPosition
                    | MatchSetPosition
                    | MatchAtLeast
                    | MatchExactly
                    | MatchInteger
                    | MatchFloat
                    | MatchBits
                    | MatchSkip
                    | MatchLiteral
                    | MatchUtf8
                    | MatchUtf16
                    | MatchUtf32
                    | MatchTail
                    | MatchSkipTail
            ),
            (Self::RawTrace, Operation::Service(service)) => {
                matches!((service, position), (BuildTrace | Rethrow, 0) | (RaiseRaw, 2))
            }
            _ => false,
        }
    }

    /// It leaves any other term as it is.
    fn conversion(self) -> Operation {
        match self {
            Self::MatchContext => Operation::Native(native("without_context", 1)),
            Self::RawTrace => Operation::Service(Service::BuildTrace),
        }
    }
}

/// The index of each of the module's functions.
struct Locals(FxHashMap<FunctionName, usize>);

impl Locals {
    fn of_callee(&self, callee: &Callee) -> Option<usize> {
        let Callee::Function(name) = callee else { return None };
        self.0.get(name).copied()
    }

    fn called_by(&self, operation: &Operation) -> Option<usize> {
        let Operation::Call(callee) = operation else { return None };
        self.of_callee(callee)
    }
}

/// The index of a function, and one of its values.
type Holder = (usize, Value);

pub fn confine(functions: &mut [Function]) {
    let locals = Locals(functions.iter().map(|function| function.name.clone()).zip(0..).collect());
    let flows = flows(functions, &locals);
    for internal in [Internal::MatchContext, Internal::RawTrace] {
        let holders = holders(functions, &flows, internal);
        let indices: FxHashSet<_> = holders.iter().map(|holder| holder.0).collect();
        for index in indices {
            let may_hold = |value| holders.contains(&(index, value));
            convert_escapes(&mut functions[index], internal, &locals, may_hold);
        }
    }
}

/// Each argument of an edge or a local call with its parameter, sorted.
fn flows(functions: &[Function], locals: &Locals) -> Vec<(Holder, Holder)> {
    let mut flows = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        let mut pass = |arguments: &[Value], to: usize, block| {
            let parameters = &functions[to].blocks[block].parameters;
            let pairs = arguments.iter().zip(parameters);
            flows.extend(pairs.map(|(&argument, &parameter)| ((index, argument), (to, parameter))));
        };
        for block in function.blocks.values() {
            block.terminator.edges().for_each(|edge| pass(&edge.arguments, index, edge.target));
            for Instruction { operation, operands, .. } in block.all_instructions() {
                if let Some(callee) = locals.called_by(operation) {
                    pass(operands, callee, Function::ENTRY);
                }
            }
            if let Terminator::TailCall { callee, operands, .. } = &block.terminator
                && let Some(callee) = locals.of_callee(callee)
            {
                pass(operands, callee, Function::ENTRY);
            }
        }
    }
    flows.sort_unstable();
    flows
}

/// The values that may be of this kind.
fn holders(
    functions: &[Function],
    flows: &[(Holder, Holder)],
    internal: Internal,
) -> FxHashSet<Holder> {
    let mut pending = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        let code = function.blocks.values().flat_map(|block| block.all_instructions());
        let makers = code.filter(|instruction| internal.is_made_by(&instruction.operation));
        pending.extend(makers.map(|instruction| (index, instruction.result)));
    }
    let mut holders = FxHashSet::default();
    while let Some(holder) = pending.pop() {
        if holders.insert(holder) {
            let onward = &flows[flows.partition_point(|flow| flow.0 < holder)..];
            pending.extend(onward.iter().take_while(|flow| flow.0 == holder).map(|flow| flow.1));
        }
    }
    holders
}

fn convert_escapes(
    function: &mut Function,
    internal: Internal,
    locals: &Locals,
    may_hold: impl Fn(Value) -> bool,
) {
    let site = Some(add_hidden_site(function));
    let is_safe = |operation: &Operation, position| {
        internal.is_safe_in(operation, position) || locals.called_by(operation).is_some()
    };
    let mut blocks = std::mem::take(&mut function.blocks);
    let mut convert = |operand: &mut Value, code: &mut Vec<Instruction>| {
        let result = function.add_variable(Representation::Term);
        let operands = vec![std::mem::replace(operand, result)];
        code.push(Instruction { result, operation: internal.conversion(), operands, site });
    };
    for block in blocks.values_mut() {
        for mut instruction in std::mem::take(&mut block.instructions) {
            for (position, operand) in instruction.operands.iter_mut().enumerate() {
                if may_hold(*operand) && !is_safe(&instruction.operation, position) {
                    convert(operand, &mut block.instructions);
                }
            }
            block.instructions.push(instruction);
        }
        for position in 0..block.terminator.operands().len() {
            let is_safe = match &block.terminator {
                Terminator::Branch { .. } | Terminator::Switch { .. } => true,
                Terminator::Attempt { instruction, .. } => {
                    is_safe(&instruction.operation, position)
                }
                Terminator::TailCall { callee, .. } => locals.of_callee(callee).is_some(),
                _ => false,
            };
            let operand = &mut block.terminator.operands_mut()[position];
            if may_hold(*operand) && !is_safe {
                convert(operand, &mut block.instructions);
            }
        }
    }
    function.blocks = blocks;
}
