//! A function's control-flow graph: block order, predecessors and dominators.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ssa::{Block, Function};

/// The nodes that the roots reach, each before its successors except along a cycle. Where there
/// is a choice, a node's first successor follows it directly.
pub(crate) fn reverse_postorder<Successors: DoubleEndedIterator<Item = usize>>(
    count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> Successors,
) -> Vec<usize> {
    let mut seen = vec![false; count];
    let mut order = Vec::with_capacity(count);
    let mut path = Vec::new();
    for root in roots {
        if !std::mem::replace(&mut seen[root], true) {
            path.push((root, successors(root)));
        }
        while let Some((node, remaining)) = path.last_mut() {
            match remaining.next_back() {
                Some(next) if !std::mem::replace(&mut seen[next], true) => {
                    path.push((next, successors(next)));
                }
                Some(_) => {}
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

/// The reachable blocks of a function.
pub struct ControlFlowGraph {
    /// In reverse postorder.
    pub order: Vec<Block>,
    /// Once for each edge.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    position: SecondaryMap<Block, u32>,
}

/// A step of a walk over the dominator tree.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Enter(Block),
    /// Leaves the innermost entered block, once all the blocks that it dominates have been visited.
    Leave,
}

impl ControlFlowGraph {
    pub fn new(function: &Function) -> Self {
        let successors =
            |block| function.blocks[Block::new(block)].terminator.successors().map(Block::index);
        let order = reverse_postorder(function.blocks.len(), [0], successors);
        let order: Vec<Block> = order.into_iter().map(Block::new).collect();
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        let mut position = SecondaryMap::new();
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for successor in function.blocks[block].terminator.successors() {
                predecessors[successor].push(block);
            }
        }
        Self { order, predecessors, position }
    }

    /// Whether an edge leads to the block from itself or from a later one.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.position[from] >= self.position[block])
    }

    /// The nearest block that dominates both, given each block's immediate dominator.
    pub fn common_dominator(
        &self,
        dominators: &SecondaryMap<Block, Option<Block>>,
        mut left: Block,
        mut right: Block,
    ) -> Block {
        while left != right {
            let later =
                if self.position[left] > self.position[right] { &mut left } else { &mut right };
            *later = dominators[*later].unwrap_or(Function::ENTRY);
        }
        left
    }

    /// Each block's immediate dominator, by the iteration of Cooper, Harvey and Kennedy.
    pub fn dominators(&self) -> SecondaryMap<Block, Option<Block>> {
        let mut dominators = SecondaryMap::<Block, Option<Block>>::new();
        let has_loops = self.order.iter().any(|&block| self.is_loop_header(block));
        loop {
            let mut changed = false;
            for &block in &self.order[1..] {
                let dominator = (self.predecessors[block].iter().copied())
                    .filter(|&from| from == Function::ENTRY || dominators[from].is_some())
                    .reduce(|left, right| self.common_dominator(&dominators, left, right));
                changed |= std::mem::replace(&mut dominators[block], dominator) != dominator;
            }
            if !(changed && has_loops) {
                return dominators;
            }
        }
    }

    /// A walk over the dominator tree that enters a block after all its predecessors, unless it
    /// is a loop header.
    pub(crate) fn dominator_walk(&self) -> Vec<Step> {
        let dominators = self.dominators();
        let mut children = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in &self.order {
            if let Some(parent) = dominators[block] {
                children[parent].push(block);
            }
        }
        let mut steps = Vec::with_capacity(self.order.len() * 2);
        let mut pending = vec![Step::Enter(Function::ENTRY)];
        while let Some(step) = pending.pop() {
            steps.push(step);
            if let Step::Enter(block) = step {
                pending.push(Step::Leave);
                pending.extend(children[block].iter().rev().map(|&child| Step::Enter(child)));
            }
        }
        steps
    }
}
