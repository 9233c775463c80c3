//! Facts about the shape of code that several passes need.

mod cold;
mod components;
mod flow;
mod liveness;

pub(crate) use cold::cold_blocks;
pub(crate) use components::components;
pub(crate) use flow::{Flow, Step, reverse_postorder};
pub(crate) use liveness::Liveness;
