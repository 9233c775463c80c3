//! `lower_frames`: from a unit's functions in SSA form to one body in frame form.
//!
//! Needs valid functions, and at `-O2` their inferred types. Leaves a body that knows nothing of
//! Erlang: blocks are split after calls, values that live across a call have slots, calls and
//! returns are branches within the body or transfers out of it, and tags, allocation and reductions
//! are explicit.
//!
//! Only a call can move terms (see `joist_abi::context`). After one, a value is known only by its
//! slot and is reloaded at its next use, so no stale pointer can be used.

mod appending;
mod arithmetic;
mod bit_building;
mod bit_matching;
mod body;
mod builder;
mod calls;
mod cleanup;
mod comparisons;
mod control;
mod division;
mod floats;
mod function;
mod instructions;
mod intrinsics;
mod maps;
mod ordering;
mod process;
mod results;
mod returns;
mod safe_points;
mod state;
mod switch;
mod terms;
mod tuples;
mod twins;
mod utf8;

pub(crate) use body::lower_unit;
