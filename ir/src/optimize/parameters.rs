//! Passes floats without their boxes, tuples as their elements, and constants not at all.
//!
//! This is done for the parameters of blocks, and of functions whose calls are all in sight. The
//! sender takes the value apart and the receiver puts it together again; `simplify` then cancels
//! each of these against its opposite.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::Constant;
use crate::analysis::cold_blocks;
use crate::ssa::{
    Block, BlockData, Callee, Edge, Function, Instruction, Operation, Representation, Terminator,
    Value, ValueData,
};
use crate::types::{Facts, Kinds};
use crate::unit::Members;

/// More values than this do not fit the machine's registers, so passing them costs what it saves.
const MAX_PARAMETERS: usize = 10;

#[derive(Clone, PartialEq)]
enum Form {
    Whole,
    Float,
    Elements(u32),
    Constant(Constant),
}

/// How a function uses its variables.
struct Uses {
    as_float: EntitySet<Value>,
    /// Needed whole on a way that is neither cold nor a return.
    whole: EntitySet<Value>,
    /// Those of its own parameters and its blocks' that are given a tuple made for the purpose.
    given_new_tuple: EntitySet<Value>,
}

/// Gives whether anything changed.
pub(super) fn unpack(members: &mut Members, facts: &[Facts]) -> bool {
    let mut changed = false;
    let mut uses: Vec<Uses> = members.iter().map(|member| Uses::of(&member.function)).collect();
    let constants = scan_calls(members, &mut uses);
    for (index, facts) in facts.iter().enumerate() {
        let function = &mut members[index].function;
        for block in function.blocks.keys().skip(1) {
            let forms = choose(function, block, facts, &uses[index], &SecondaryMap::new());
            if forms.iter().any(|form| *form != Form::Whole) {
                unpack_block(function, block, &forms);
                changed = true;
            }
        }
        let forms = choose(function, Function::ENTRY, facts, &uses[index], &constants[index]);
        if !members[index].is_called_from_outside() && forms.iter().any(|form| *form != Form::Whole)
        {
            unpack_function(members, index, &forms);
            changed = true;
        }
    }
    changed
}

impl Uses {
    fn of(function: &Function) -> Self {
        let mut uses = Self {
            as_float: EntitySet::new(),
            whole: EntitySet::new(),
            given_new_tuple: EntitySet::new(),
        };
        let (cold, definitions) = (cold_blocks(function), function.definitions());
        for (_, data) in function.blocks.iter().filter(|&(block, _)| !cold[block]) {
            for Instruction { operation, operands, .. } in data.all_instructions() {
                match operation {
                    Operation::ToFloat => _ = uses.as_float.insert(operands[0]),
                    Operation::Element(_) | Operation::Assume(_) => {}
                    Operation::UpdateTuple { .. } => {
                        uses.whole.extend(operands[1..].iter().copied())
                    }
                    Operation::Call(callee) => uses.note_call(function, callee, operands),
                    _ => uses.whole.extend(operands.iter().copied()),
                }
            }
            match &data.terminator {
                Terminator::TailCall { callee, operands, .. } => {
                    uses.note_call(function, callee, operands)
                }
                Terminator::Return(_) | Terminator::Attempt { .. } => {}
                other => uses.whole.extend(other.operands().iter().copied()),
            }
            for edge in data.terminator.edges().filter(|edge| !cold[edge.target]) {
                uses.whole.extend(edge.arguments.iter().copied());
                let pairs = function.blocks[edge.target].parameters.iter().zip(&edge.arguments);
                let given = pairs.filter(|&(_, &argument)| makes_tuple(definitions[argument]));
                uses.given_new_tuple.extend(given.map(|pair| *pair.0));
            }
        }
        uses
    }

    /// A parameter that a function passes back to itself stays apart.
    fn note_call(&mut self, function: &Function, callee: &Callee, operands: &[Value]) {
        let is_recursive = matches!(callee, Callee::Function(name) if *name == function.name);
        let is_same =
            |position: usize| is_recursive && function.parameters()[position] == operands[position];
        self.whole.extend(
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
enum Passed {
    #[default]
    Nothing,
    Only(Constant),
    Various,
}

/// Looks at the arguments of every call of a member.
fn scan_calls(members: &Members, uses: &mut [Uses]) -> Vec<SecondaryMap<Value, Passed>> {
    let mut passed = vec![SecondaryMap::<Value, Passed>::new(); members.len()];
    for (caller, member) in members.iter().enumerate() {
        let definitions = member.function.definitions();
        for (callee, arguments) in member.function.blocks.values().flat_map(BlockData::calls) {
            let Callee::Function(name) = callee else { continue };
            let Some(callee) = members.position(name) else { continue };
            for (&parameter, &argument) in
                members[callee].function.parameters().iter().zip(arguments)
            {
                if makes_tuple(definitions[argument]) {
                    uses[callee].given_new_tuple.insert(parameter);
                }
                let so_far = &mut passed[callee][parameter];
                match (member.function.constant(argument), &*so_far) {
                    _ if (caller, argument) == (callee, parameter) => {}
                    (Some(constant), Passed::Nothing) => *so_far = Passed::Only(constant.clone()),
                    (Some(constant), Passed::Only(only)) if constant == only => {}
                    _ => *so_far = Passed::Various,
                }
            }
        }
    }
    passed
}

fn choose(
    function: &Function,
    block: Block,
    facts: &Facts,
    uses: &Uses,
    passed: &SecondaryMap<Value, Passed>,
) -> Vec<Form> {
    let parameters = &function.blocks[block].parameters;
    let mut count = parameters.len();
    let form = |&parameter: &Value| {
        let known = facts.defined[parameter];
        if known.is_none() || function.representation(parameter) != Representation::Term {
            return Form::Whole;
        }
        if let Passed::Only(constant) = &passed[parameter] {
            return Form::Constant(constant.clone());
        }
        if known.is(Kinds::FLOAT) && uses.as_float.contains(parameter) {
            return Form::Float;
        }
        let is_taken_apart =
            uses.given_new_tuple.contains(parameter) && !uses.whole.contains(parameter);
        match known.tuple_arity.filter(|_| is_taken_apart && known.is(Kinds::TUPLE)) {
            Some(arity) if count - 1 + arity as usize <= MAX_PARAMETERS => {
                count = count - 1 + arity as usize;
                Form::Elements(arity)
            }
            _ => Form::Whole,
        }
    };
    parameters.iter().map(form).collect()
}

fn unpack_block(function: &mut Function, block: Block, forms: &[Form]) {
    for from in function.blocks.keys() {
        if !function.blocks[from].terminator.edges().any(|edge| edge.target == block) {
            continue;
        }
        let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
        // The types may hold on this edge alone, so the values are taken apart on it.
        for edge in terminator.edges_mut().filter(|edge| edge.target == block) {
            let instructions = send(function, &mut edge.arguments, forms);
            let data = BlockData {
                parameters: Vec::new(),
                instructions,
                terminator: Terminator::Jump(edge.clone()),
            };
            *edge = Edge::to(function.blocks.push(data));
        }
        function.blocks[from].terminator = terminator;
    }
    receive(function, block, forms);
}

fn unpack_function(members: &mut Members, index: usize, forms: &[Form]) {
    receive(&mut members[index].function, Function::ENTRY, forms);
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
                insertions.push((position, send(function, arguments, forms)));
            }
            for (position, instructions) in insertions.into_iter().rev() {
                data.instructions.splice(position..position, instructions);
            }
            function.blocks[block] = data;
        }
    }
}

/// Replaces arguments by their parts, and gives the instructions that take them apart.
fn send(function: &mut Function, arguments: &mut Vec<Value>, forms: &[Form]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    for (argument, form) in std::mem::take(arguments).into_iter().zip(forms) {
        let operations = match form {
            Form::Whole => {
                arguments.push(argument);
                continue;
            }
            Form::Float => vec![Operation::ToFloat],
            Form::Elements(arity) => (0..*arity).map(Operation::Element).collect(),
            Form::Constant(_) => Vec::new(),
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
fn receive(function: &mut Function, block: Block, forms: &[Form]) {
    let mut instructions = Vec::new();
    for (result, form) in
        std::mem::take(&mut function.blocks[block].parameters).into_iter().zip(forms)
    {
        let (operation, representation, count) = match form {
            Form::Whole => {
                function.blocks[block].parameters.push(result);
                continue;
            }
            Form::Constant(constant) => {
                function.values[result] = ValueData::Constant(constant.clone());
                continue;
            }
            Form::Float => (Operation::BoxFloat, Representation::Float, 1),
            Form::Elements(arity) => (Operation::MakeTuple, Representation::Term, *arity),
        };
        let operands = (0..count).map(|_| function.add_parameter(block, representation)).collect();
        instructions.push(Instruction { result, operation, operands, site: None });
    }
    function.blocks[block].instructions.splice(0..0, instructions);
}
