//! What is said of descriptors.

use crate::descriptor::BorrowedDescriptor;

pub trait AsDescriptor {
    fn as_descriptor(&self) -> BorrowedDescriptor<'_>;
}

impl AsDescriptor for BorrowedDescriptor<'_> {
    #[inline]
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        *self
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    RegularFile,
    Terminal,
    /// A pipe, a socket or a device.
    Other,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
}
