//! The natives that act on processes.
