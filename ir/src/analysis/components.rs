//! Strongly connected components, by Kosaraju's two searches.

use super::reverse_postorder;

/// The components of a graph of numbered nodes. A component comes before those that it has edges
/// to, and its own nodes are in the order of a depth-first search.
pub(crate) fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let count = successors.len();
    let order = reverse_postorder(count, 0..count, |node| successors[node].iter().copied());
    let mut predecessors = vec![Vec::new(); count];
    for (node, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(node));
    }

    let mut component_of = vec![None; count];
    let mut components: Vec<Vec<usize>> = Vec::new();
    for &node in &order {
        let component = component_of[node].unwrap_or_else(|| {
            let mut pending = vec![node];
            while let Some(member) = pending.pop() {
                if component_of[member].is_none() {
                    component_of[member] = Some(components.len());
                    pending.extend(&predecessors[member]);
                }
            }
            components.push(Vec::new());
            components.len() - 1
        });
        components[component].push(node);
    }
    components
}

#[cfg(test)]
mod tests {
    #[test]
    fn callers_come_before_the_cycle_that_they_call() {
        let graph = [vec![1], vec![0, 2], vec![], vec![0]];
        assert_eq!(super::components(&graph), [vec![3], vec![0, 1], vec![2]]);
    }
}
