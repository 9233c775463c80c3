//! Decides which calls within a body spend a reduction.
//!
//! A call from outside always does. Within the body, one function of each cycle is enough for a
//! process to yield and be collected, and a call of any other costs nothing, as if it were inlined.

use crate::analysis::reverse_postorder;
use crate::unit::Members;

/// The most calls that one call can lead to without any of them being a safe point.
const MAX_FREE_CALLS: usize = 24;

/// For each member, whether calls of it from within the body are safe points.
pub(super) fn safe_points(members: &Members) -> Vec<bool> {
    let graph = members.call_graph();
    let order = reverse_postorder(graph.len(), 0..graph.len(), |it| graph[it].iter().copied());
    let mut is_safe_point: Vec<bool> = (0..graph.len()).map(|it| graph[it].contains(&it)).collect();
    // For a member that has been visited, the free calls that a call of it can lead to.
    let mut free_calls = vec![None; graph.len()];
    for &member in order.iter().rev() {
        let mut count = 1;
        for &callee in &graph[member] {
            // A callee that has not been visited closes a cycle.
            is_safe_point[callee] |= free_calls[callee].is_none();
            count += free_calls[callee].filter(|_| !is_safe_point[callee]).unwrap_or(0);
        }
        is_safe_point[member] |= count > MAX_FREE_CALLS;
        free_calls[member] = Some(count);
    }
    is_safe_point
}
