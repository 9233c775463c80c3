//! The natives of the module `joist`, by subject.

mod records;
