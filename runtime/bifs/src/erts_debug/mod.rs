//! The natives of `erts_debug`.

pub(crate) mod internal_state;
mod terms;
