//! Analyses of control flow and call graphs that several passes share.

mod cfg;
mod cold;
mod components;
mod frequency;
mod liveness;
mod slots;

pub use cfg::ControlFlowGraph;
pub(crate) use cfg::{Step, reverse_postorder};
pub use cold::{cold_blocks, failing_blocks};
pub(crate) use components::components;
pub(crate) use frequency::block_frequencies;
pub use liveness::Liveness;
pub use slots::Slots;
