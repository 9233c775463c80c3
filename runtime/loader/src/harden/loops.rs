//! A receive's loop ends with the mailbox, but a damaged one need not. So each turn of a loop
//! costs a reduction, and yields if none is left.

use joist_ir::analysis::ControlFlowGraph;
use joist_ir::ssa::{
    Block, Callee, Edge, FailureMode, Function, Instruction, Operation, Representation, Terminator,
};
use rustc_hash::FxHashSet;

use super::{add_hidden_site, native};

/// Every cycle has an edge to a block that is no later in reverse postorder.
pub fn make_preemptible(function: &mut Function) {
    let mut passed = FxHashSet::default();
    for block in ControlFlowGraph::new(function).order {
        passed.insert(block);
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut().filter(|edge| passed.contains(&edge.target)) {
            *edge = Edge::to(add_poll(function, edge));
        }
        function.blocks[block].terminator = terminator;
    }
}

/// A block that polls, and then takes the edge.
fn add_poll(function: &mut Function, edge: &Edge) -> Block {
    let [poll, next, pause] = [(); 3].map(|()| function.add_block());
    let (name, site) = (native("poll", 0), Some(add_hidden_site(function)));
    let operations =
        [Operation::NativeAttempt(name.clone()), Operation::Call(Callee::Function(name))];
    let [instruction, call] = operations.map(|operation| {
        let result = function.add_variable(Representation::Term);
        Instruction { result, operation, operands: Vec::new(), site }
    });
    let (failure, mode) = (Edge::to(pause), FailureMode::Guard);
    function.blocks[poll].terminator = Terminator::Attempt { instruction, next, failure, mode };
    function.blocks[pause].instructions.push(call);
    for block in [next, pause] {
        function.blocks[block].terminator = Terminator::Jump(edge.clone());
    }
    poll
}
