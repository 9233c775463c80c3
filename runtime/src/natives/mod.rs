//! Natives that belong to no one data structure. The linker finds a native by its symbol, so the
//! others lie beside what they work on.

mod atoms;
mod probes;
mod terms;
