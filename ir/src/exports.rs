//! Binds each remote call: to its callee if nothing can replace that module, and otherwise to the
//! callee's export cell.
//!
//! A callee in the same unit may still be inlined. The call then checks that the cell leads to the
//! code that was compiled, and goes through the cell if it does not.

use std::collections::BTreeSet;

use crate::ssa::{
    Block, Callee, Edge, FailureMode, Function, Instruction, Operation, Program, Representation,
    Terminator,
};
use crate::verify::external_funs;
use crate::{Atom, FunctionName};

/// The functions that `function` calls or makes external funs of through export cells.
pub(crate) fn cells_used<'f>(program: &Program, function: &'f Function) -> Vec<&'f FunctionName> {
    if program.open.is_none() {
        return Vec::new();
    }
    let mut names: Vec<_> = function.calls().filter_map(|it| function.remote_callee(it)).collect();
    for constant in function.constants() {
        external_funs(constant, &mut |name| names.push(name));
    }
    names.retain(|name| program.is_replaceable(&name.module));
    names
}

/// Leaves `Callee::Export` only for the calls that go through a cell. `is_near` tells the callees
/// that are worth a check.
pub(crate) fn bind_calls(
    function: &mut Function,
    replaceable: &BTreeSet<Atom>,
    is_near: impl Fn(&FunctionName) -> bool,
) {
    let own = function.name.module.clone();
    for callee in function.blocks.values_mut().flat_map(|block| block.callees_mut()) {
        let name = match &*callee {
            Callee::Export(name) => name.clone(),
            Callee::Function(name) if name.module != own => name.clone(),
            _ => continue,
        };
        let through_cell = replaceable.contains(&name.module);
        *callee = if through_cell { Callee::Export(name) } else { Callee::Function(name) };
    }
    let near = |callee: &Callee| match callee {
        Callee::Export(name) if is_near(name) => Some(name.clone()),
        _ => None,
    };
    for mut block in function.blocks.keys() {
        while let Some((position, name)) = first_call(function, block, near) {
            match check_call(function, block, position, name) {
                Some(rest) => block = rest,
                None => break,
            }
        }
    }
}

/// The first call that `wanted` accepts, and the number of the block's instructions before it.
fn first_call(
    function: &Function,
    block: Block,
    wanted: impl Fn(&Callee) -> Option<FunctionName>,
) -> Option<(usize, FunctionName)> {
    let data = &function.blocks[block];
    let mut callees = data.all_instructions().map(|instruction| match &instruction.operation {
        Operation::Call(callee) => wanted(callee),
        _ => None,
    });
    let found = callees.by_ref().enumerate().find_map(|(at, name)| Some((at, name?)));
    found.or_else(|| match &data.terminator {
        Terminator::TailCall { callee, .. } => Some((data.instructions.len(), wanted(callee)?)),
        _ => None,
    })
}

/// Splits a call into a direct one and one through the cell. Returns the block with the
/// instructions that followed it, if it was not the terminator.
fn check_call(
    function: &mut Function,
    block: Block,
    position: usize,
    name: FunctionName,
) -> Option<Block> {
    let through_cell = function.split_block(block, position);
    let is_terminator = function.blocks[through_cell].instructions.is_empty();
    let rest = (!is_terminator).then(|| function.split_block(through_cell, 1));
    let direct = function.blocks.push(function.blocks[through_cell].clone());
    function.blocks[through_cell].frequency = None;
    for callee in function.blocks[direct].callees_mut() {
        *callee = Callee::Function(name.clone());
    }

    // Each copy of the call gets a result of its own, and they meet in the old one.
    let call = function.blocks[direct].all_instructions().next().map(|call| call.result);
    let join = match &function.blocks[direct].terminator {
        Terminator::Attempt { next, .. } => Some(*next),
        _ => rest,
    };
    if let Some((result, join)) = call.zip(join) {
        function.blocks[join].parameters.push(result);
        [direct, through_cell].into_iter().for_each(|copy| lead_to(function, copy, join));
    }

    let result = function.add_variable(Representation::Term);
    let operation = Operation::CheckExport(name);
    function.blocks[block].terminator = Terminator::Attempt {
        instruction: Instruction { result, operation, operands: Vec::new(), site: None },
        next: direct,
        failure: Edge::to(through_cell),
        mode: FailureMode::Guard,
    };
    rest
}

/// Makes a block that holds only a call pass a new result to `join`.
fn lead_to(function: &mut Function, block: Block, join: Block) {
    let result = function.add_variable(Representation::Term);
    let jump = Terminator::Jump(Edge { target: join, arguments: vec![result] });
    if let Some(call) = function.blocks[block].instructions.first_mut() {
        call.result = result;
        function.blocks[block].terminator = jump;
        return;
    }
    let returned = function.add_block();
    function.blocks[returned].terminator = jump;
    if let Terminator::Attempt { instruction, next, .. } = &mut function.blocks[block].terminator {
        (instruction.result, *next) = (result, returned);
    }
}
