//! The rules of SSA that both forms share: a value is defined once, on every path to its uses.
//!
//! Dominators come from the iterative algorithm of Cooper, Harvey and Kennedy, which also handles
//! irreducible graphs. Nothing here recurses, since a graph may be as deep as it is large.

use super::{Checked, Place, Violation, require};

pub(super) struct Dominance {
    successors: Vec<Vec<usize>>,
    /// Only the reachable ones, once for each edge.
    predecessors: Vec<Vec<usize>>,
    /// When a walk of the dominator tree enters and leaves each reachable block.
    spans: Vec<Option<(usize, usize)>>,
    definitions: Vec<Option<Place>>,
}

impl Dominance {
    /// Block 0 is the entry.
    pub fn new(successors: Vec<Vec<usize>>, values: usize) -> Checked<Self> {
        require!(!successors.is_empty(), "there is no block");
        for (block, targets) in successors.iter().enumerate() {
            let problem = match targets.iter().find(|&&to| to == 0 || to >= successors.len()) {
                Some(0) => "nothing may jump to the first block".to_string(),
                Some(target) => format!("block{target} does not exist"),
                None => continue,
            };
            return Err(Violation::new(problem).at(Place { block, step: usize::MAX }));
        }
        let order = walk(&successors);
        let mut predecessors = vec![Vec::new(); successors.len()];
        for block in (0..successors.len()).filter(|&block| order[block].is_some()) {
            successors[block].iter().for_each(|&target| predecessors[target].push(block));
        }
        let spans = walk(&dominator_tree(&order, &predecessors));
        Ok(Self { successors, predecessors, spans, definitions: vec![None; values] })
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.spans[block].is_some()
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        match (self.spans[above], self.spans[below]) {
            (Some(outer), Some(inner)) => outer.0 <= inner.0 && inner.1 <= outer.1,
            _ => false,
        }
    }

    pub fn define(&mut self, value: usize, place: Place) -> Checked {
        let problem = match self.definitions.get_mut(value).map(|slot| slot.replace(place)) {
            Some(None) => return Ok(()),
            Some(Some(_)) => format!("v{value} is defined twice"),
            None => format!("v{value} does not exist"),
        };
        Err(Violation::new(problem).at(place))
    }

    pub fn check_use(&self, value: usize, place: Place) -> Checked {
        let Some(&Some(definition)) = self.definitions.get(value) else {
            return Err(Violation::new(format!("v{value} is never defined")));
        };
        let available = if definition.block == place.block {
            definition.step < place.step
        } else {
            self.dominates(definition.block, place.block)
        };
        require!(
            available || !self.is_reachable(place.block),
            "v{value} is not defined on every path to this use"
        );
        Ok(())
    }

    /// A block of some reachable cycle that has no exempt block.
    pub fn find_cycle(&self, is_exempt: impl Fn(usize) -> bool) -> Option<usize> {
        let count = self.successors.len();
        let mut left: Vec<_> =
            (0..count).map(|at| self.is_reachable(at) && !is_exempt(at)).collect();
        let waiting_for =
            |block| self.predecessors(block).iter().filter(|&&from| left[from]).count();
        let mut waiting: Vec<_> = (0..count).map(waiting_for).collect();
        let mut ready: Vec<_> = (0..count).filter(|&at| left[at] && waiting[at] == 0).collect();
        while let Some(block) = ready.pop() {
            left[block] = false;
            for &target in &self.successors[block] {
                waiting[target] -= 1;
                if waiting[target] == 0 && left[target] {
                    ready.push(target);
                }
            }
        }
        // Each remaining block is on a cycle or after one, so following predecessors finds a cycle.
        let mut seen = vec![false; count];
        let mut block = left.iter().position(|&left| left)?;
        while !std::mem::replace(&mut seen[block], true) {
            block = *self.predecessors[block].iter().find(|&&from| left[from])?;
        }
        Some(block)
    }
}

/// The times at which a depth-first walk from node 0 enters and leaves each node.
fn walk(successors: &[Vec<usize>]) -> Vec<Option<(usize, usize)>> {
    let mut spans = vec![None; successors.len()];
    spans[0] = Some((0, 0));
    let mut path = vec![(0, 0, successors[0].iter())];
    let mut time = 0;
    while let Some((node, entered, rest)) = path.last_mut() {
        time += 1;
        if let Some(&next) = rest.find(|&&next| spans[next].is_none()) {
            spans[next] = Some((time, time));
            path.push((next, time, successors[next].iter()));
        } else {
            spans[*node] = Some((*entered, time));
            path.pop();
        }
    }
    spans
}

/// For each block, the blocks that it dominates immediately.
fn dominator_tree(
    order: &[Option<(usize, usize)>],
    predecessors: &[Vec<usize>],
) -> Vec<Vec<usize>> {
    let left_at = |block: usize| order[block].map_or(0, |span| span.1);
    let mut blocks: Vec<_> = (1..order.len()).filter(|&block| order[block].is_some()).collect();
    blocks.sort_unstable_by_key(|&block| std::cmp::Reverse(left_at(block)));
    let mut parents = vec![None; order.len()];
    parents[0] = Some(0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &blocks {
            let known = predecessors[block].iter().copied().filter(|&from| parents[from].is_some());
            let parent = known.rev().reduce(|mut first, mut second| {
                while first != second {
                    let lower =
                        if left_at(first) < left_at(second) { &mut first } else { &mut second };
                    *lower = parents[*lower].unwrap_or(0);
                }
                first
            });
            changed |= std::mem::replace(&mut parents[block], parent) != parent;
        }
    }
    let mut children = vec![Vec::new(); order.len()];
    blocks.into_iter().for_each(|block| children[parents[block].unwrap_or(0)].push(block));
    children
}
