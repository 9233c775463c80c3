//! Linux and other Unix systems.

#[cfg_attr(miri, path = "../miri/image.rs")]
pub mod image;
#[cfg_attr(miri, path = "../miri/memory.rs")]
pub(crate) mod memory;
pub(crate) mod termination;
