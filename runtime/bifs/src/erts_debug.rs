//! The natives of `erts_debug`: the size of a term, and whether two terms are one in memory.

use crate::prelude::*;

natives! {
    leaf "erts_debug" "same" 2 => |_, left, right| Ok((left == right).into());
    leaf "erts_debug" "flat_size" 1 => |_, term| Ok(Term::count(term.flat_words()));
    leaf "erts_debug" "size" 1 => |_, term| Ok(Term::count(term.distinct_words(true)));
    leaf "erts_debug" "size_shared" 1 => |_, term| Ok(Term::count(term.distinct_words(false)));
}
