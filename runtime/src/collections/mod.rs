//! The natives on lists and tuples.
