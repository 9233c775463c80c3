//! The identity of this node.

use joist_term::{Atom, atom};

pub const THIS_NODE: Atom = atom!("nonode@nohost");
