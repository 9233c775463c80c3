//! `lower_frames`: from a unit's functions in SSA form to one body in frame form.
//!
//! Blocks are split after calls, what lives across a call is given a slot, and calls and returns
//! become branches within the body or transfers out of it. Tags, allocation and reductions are
//! spelled out here, once, so that no backend knows them.
//!
//! A call is the only thing that moves terms (see `joist_abi::context`). After one, a value is
//! known only by its slot and is loaded again at its next use, so no stale pointer can be used.

mod appending;
mod arithmetic;
mod bit_building;
mod bit_matching;
mod body;
mod builder;
mod builtins;
mod calls;
mod comparisons;
mod control;
mod division;
mod floats;
mod function;
mod instructions;
mod maps;
mod ordering;
mod process;
mod returns;
mod slots;
mod state;
mod terms;
mod tidy;

pub(crate) use body::lower_unit;
