//! The natives of `erts_debug`: the size of a term, and whether two terms are one in memory.

use rustc_hash::FxHashSet;

use crate::heap::literal::is_literal;
use crate::prelude::*;
use crate::term::layout::is_pointer;

natives! {
    leaf "erts_debug" "same" 2 => |_, left, right| Ok((left == right).into());
    leaf "erts_debug" "flat_size" 1 => |_, term| Ok(size(term, is_pointer));
    leaf "erts_debug" "size" 1 => |_, term| Ok(shared_size(term, is_pointer));
    leaf "erts_debug" "size_shared" 1 => |_, term| {
        Ok(shared_size(term, |word| is_pointer(word) && !is_literal(word)))
    };
}

fn size(term: Term<'_>, counts: impl FnMut(usize) -> bool) -> Term<'static> {
    let words = if term.is_immediate() { 0 } else { term.measure(counts) };
    crate::reductions::charge_words(words);
    Term::count(words)
}

fn shared_size(term: Term<'_>, is_wanted: fn(usize) -> bool) -> Term<'static> {
    let mut seen = FxHashSet::default();
    let mut counts = |word| is_wanted(word) && seen.insert(word);
    if counts(term.word()) { size(term, counts) } else { Term::count(0) }
}
