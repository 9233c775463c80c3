//! Parameter unboxing: passes a float unboxed, a tuple as its elements, and a constant not at all.
//!
//! It changes the parameters of blocks, and of functions whose callers are all in the unit. Such a
//! function is renamed to `name#N`.
//!
//! Needs the unit's types, freshly inferred. Leaves code that splits each argument before the jump
//! or call and rebuilds it after; `simplify` then cancels these against the allocations and loads
//! around them.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::Constant;
use crate::analysis::cold_blocks;
use crate::ssa::{
    Block, BlockData, Callee, Edge, Function, Instruction, Operation, Representation, Terminator,
    Value, ValueData,
};
use crate::types::{Kinds, TypeFacts};
use crate::unit::Members;

/// More values than this do not fit the machine's registers, so passing them costs what it saves.
const MAX_PARAMETERS: usize = 10;

#[derive(Clone, PartialEq)]
enum Passing {
    Unchanged,
    Float,
    Elements(u32),
    Constant(Constant),
}

/// How a function uses its variables.
struct Uses {
    as_float: EntitySet<Value>,
    /// Needed as a whole term, other than by a return or in a cold block.
    escaping: EntitySet<Value>,
    /// The function and block parameters for which some caller or edge allocates a tuple.
    passed_new_tuple: EntitySet<Value>,
}

/// Returns whether anything changed.
pub(super) fn unbox_parameters(members: &mut Members, facts: &[TypeFacts]) -> bool {
    let mut changed = false;
    let mut uses: Vec<Uses> = members.iter().map(|member| Uses::of(&member.function)).collect();
    let constants = scan_calls(members, &mut uses);
    for (index, facts) in facts.iter().enumerate() {
        let function = &mut members[index].function;
        for block in function.blocks.keys().skip(1) {
            let passings =
                choose_passings(function, block, facts, &uses[index], &SecondaryMap::new());
            if passings.iter().any(|passing| *passing != Passing::Unchanged) {
                unbox_block_parameters(function, block, &passings);
                changed = true;
            }
        }
        let passings =
            choose_passings(function, Function::ENTRY, facts, &uses[index], &constants[index]);
        if !members[index].is_called_from_outside()
            && passings.iter().any(|passing| *passing != Passing::Unchanged)
        {
            unbox_function_parameters(members, index, &passings);
            changed = true;
        }
    }
    changed
}

impl Uses {
    fn of(function: &Function) -> Self {
        let mut uses = Self {
            as_float: EntitySet::new(),
            escaping: EntitySet::new(),
            passed_new_tuple: EntitySet::new(),
        };
        let (cold, definitions) = (cold_blocks(function), function.definitions());
        for (_, data) in function.blocks.iter().filter(|&(block, _)| !cold[block]) {
            for Instruction { operation, operands, .. } in data.all_instructions() {
                match operation {
                    Operation::ToFloat => _ = uses.as_float.insert(operands[0]),
                    Operation::Element(_) | Operation::Assume(_) => {}
                    Operation::UpdateTuple { .. } => {
                        uses.escaping.extend(operands[1..].iter().copied())
                    }
                    Operation::Call(callee) => uses.note_call(function, callee, operands),
                    _ => uses.escaping.extend(operands.iter().copied()),
                }
            }
            match &data.terminator {
                Terminator::TailCall { callee, operands, .. } => {
                    uses.note_call(function, callee, operands)
                }
                Terminator::Return(_) | Terminator::Attempt { .. } => {}
                other => uses.escaping.extend(other.operands().iter().copied()),
            }
            for edge in data.terminator.edges().filter(|edge| !cold[edge.target]) {
                uses.escaping.extend(edge.arguments.iter().copied());
                let pairs = function.blocks[edge.target].parameters.iter().zip(&edge.arguments);
                let given = pairs.filter(|&(_, &argument)| makes_tuple(definitions[argument]));
                uses.passed_new_tuple.extend(given.map(|pair| *pair.0));
            }
        }
        uses
    }

    /// A call's arguments escape, except a parameter that the function passes unchanged to itself.
    fn note_call(&mut self, function: &Function, callee: &Callee, operands: &[Value]) {
        let is_recursive = matches!(callee, Callee::Function(name) if *name == function.name);
        let is_same =
            |position: usize| is_recursive && function.parameters()[position] == operands[position];
        self.escaping.extend(
            (0..operands.len())
                .filter(|&position| !is_same(position))
                .map(|position| operands[position]),
        );
    }
}

fn makes_tuple(definition: Option<&Instruction>) -> bool {
    definition.is_some_and(|each| {
        matches!(each.operation, Operation::MakeTuple | Operation::UpdateTuple { .. })
    })
}

/// What all calls of a member pass for one parameter.
#[derive(Clone, Default)]
enum Argument {
    #[default]
    Unseen,
    Constant(Constant),
    Varying,
}

/// Finds the parameters that always get one constant, and notes those that get a new tuple.
fn scan_calls(members: &Members, uses: &mut [Uses]) -> Vec<SecondaryMap<Value, Argument>> {
    let mut passed = vec![SecondaryMap::<Value, Argument>::new(); members.len()];
    for (caller, member) in members.iter().enumerate() {
        let definitions = member.function.definitions();
        for (callee, arguments) in member.function.blocks.values().flat_map(BlockData::calls) {
            let Callee::Function(name) = callee else { continue };
            let Some(callee) = members.position(name) else { continue };
            for (&parameter, &argument) in
                members[callee].function.parameters().iter().zip(arguments)
            {
                if makes_tuple(definitions[argument]) {
                    uses[callee].passed_new_tuple.insert(parameter);
                }
                let seen = &mut passed[callee][parameter];
                match (member.function.constant(argument), &*seen) {
                    _ if (caller, argument) == (callee, parameter) => {}
                    (Some(constant), Argument::Unseen) => {
                        *seen = Argument::Constant(constant.clone())
                    }
                    (Some(constant), Argument::Constant(only)) if constant == only => {}
                    _ => *seen = Argument::Varying,
                }
            }
        }
    }
    passed
}

fn choose_passings(
    function: &Function,
    block: Block,
    facts: &TypeFacts,
    uses: &Uses,
    passed: &SecondaryMap<Value, Argument>,
) -> Vec<Passing> {
    let parameters = &function.blocks[block].parameters;
    let mut count = parameters.len();
    let passing = |&parameter: &Value| {
        let known = facts.defined[parameter];
        if known.is_none() || function.representation(parameter) != Representation::Term {
            return Passing::Unchanged;
        }
        if let Argument::Constant(constant) = &passed[parameter] {
            return Passing::Constant(constant.clone());
        }
        if known.is(Kinds::FLOAT) && uses.as_float.contains(parameter) {
            return Passing::Float;
        }
        let is_taken_apart =
            uses.passed_new_tuple.contains(parameter) && !uses.escaping.contains(parameter);
        match known.tuple_arity.filter(|_| is_taken_apart && known.is(Kinds::TUPLE)) {
            Some(arity) if count - 1 + arity as usize <= MAX_PARAMETERS => {
                count = count - 1 + arity as usize;
                Passing::Elements(arity)
            }
            _ => Passing::Unchanged,
        }
    };
    parameters.iter().map(passing).collect()
}

fn unbox_block_parameters(function: &mut Function, block: Block, passings: &[Passing]) {
    for from in function.blocks.keys() {
        if !function.blocks[from].terminator.edges().any(|edge| edge.target == block) {
            continue;
        }
        let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
        // The types may hold on this edge alone, so the arguments are split in a block on it.
        for edge in terminator.edges_mut().filter(|edge| edge.target == block) {
            let instructions = split_arguments(function, &mut edge.arguments, passings);
            let data = BlockData {
                instructions,
                terminator: Terminator::Jump(edge.clone()),
                ..BlockData::default()
            };
            *edge = Edge::to(function.blocks.push(data));
        }
        function.blocks[from].terminator = terminator;
    }
    rebuild_parameters(function, block, passings);
}

fn unbox_function_parameters(members: &mut Members, index: usize, passings: &[Passing]) {
    rebuild_parameters(&mut members[index].function, Function::ENTRY, passings);
    members[index].recipe = Some(extend_recipe(members[index].recipe.as_ref(), passings));
    let old = members[index].function.name.clone();
    let new = members.fresh_name(&old, members[index].function.parameters().len() as u8);
    members.rename(index, new.clone());
    for function in members.iter_mut().map(|member| &mut member.function) {
        for block in function.blocks.keys() {
            let mut data = std::mem::take(&mut function.blocks[block]);
            let mut insertions = Vec::new();
            for (position, name, arguments) in data.named_calls_mut().filter(|call| *call.1 == old)
            {
                *name = new.clone();
                insertions.push((position, split_arguments(function, arguments, passings)));
            }
            for (position, instructions) in insertions.into_iter().rev() {
                data.instructions.splice(position..position, instructions);
            }
            function.blocks[block] = data;
        }
    }
}

/// The recipe for a function's first parameters, once those that it has now are passed this way.
fn extend_recipe(earlier: Option<&Constant>, passings: &[Passing]) -> Constant {
    fn substitute(recipe: &Constant, parameters: &[Constant]) -> Constant {
        match recipe {
            Constant::Integer(position) => parameters[*position as usize].clone(),
            Constant::Tuple(parts) => {
                Constant::tuple(parts.iter().map(|it| substitute(it, parameters)))
            }
            constant => constant.clone(),
        }
    }
    let mut registers = (0..).map(Constant::Integer);
    let parameters = passings.iter().map(|passing| match passing {
        // A float is boxed before it is put in a register.
        Passing::Unchanged | Passing::Float => registers.next().unwrap_or(Constant::Nil),
        Passing::Elements(arity) => Constant::tuple(registers.by_ref().take(*arity as usize)),
        Passing::Constant(constant) => Constant::proper_list([constant.clone()]),
    });
    let parameters: Vec<_> = parameters.collect();
    earlier.map_or_else(|| Constant::tuple(parameters.clone()), |it| substitute(it, &parameters))
}

/// Replaces arguments by their parts, and returns the instructions that take them apart.
fn split_arguments(
    function: &mut Function,
    arguments: &mut Vec<Value>,
    passings: &[Passing],
) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    for (argument, passing) in std::mem::take(arguments).into_iter().zip(passings) {
        let operations = match passing {
            Passing::Unchanged => {
                arguments.push(argument);
                continue;
            }
            Passing::Float => vec![Operation::ToFloat],
            Passing::Elements(arity) => (0..*arity).map(Operation::Element).collect(),
            Passing::Constant(_) => Vec::new(),
        };
        for operation in operations {
            let part = function.infallible_instruction(operation, vec![argument]);
            arguments.push(part.result);
            instructions.push(part);
        }
    }
    instructions
}

/// Replaces a block's parameters by their parts, and puts them together at its start.
fn rebuild_parameters(function: &mut Function, block: Block, passings: &[Passing]) {
    let mut instructions = Vec::new();
    for (result, passing) in
        std::mem::take(&mut function.blocks[block].parameters).into_iter().zip(passings)
    {
        let (operation, representation, count) = match passing {
            Passing::Unchanged => {
                function.blocks[block].parameters.push(result);
                continue;
            }
            Passing::Constant(constant) => {
                function.values[result] = ValueData::Constant(constant.clone());
                continue;
            }
            Passing::Float => (Operation::BoxFloat, Representation::Float, 1),
            Passing::Elements(arity) => (Operation::MakeTuple, Representation::Term, *arity),
        };
        let operands = (0..count).map(|_| function.add_parameter(block, representation)).collect();
        instructions.push(Instruction { result, operation, operands, site: None });
    }
    function.blocks[block].instructions.splice(0..0, instructions);
}
