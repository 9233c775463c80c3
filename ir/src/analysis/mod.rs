//! Analyses of control flow and call graphs that several passes share.

mod cfg;
mod cold;
mod components;
mod liveness;

pub(crate) use cfg::{ControlFlowGraph, Step, reverse_postorder};
pub(crate) use cold::cold_blocks;
pub(crate) use components::components;
pub(crate) use liveness::Liveness;
