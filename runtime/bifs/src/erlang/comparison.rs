//! The comparison operators, `min/2` and `max/2`, for when they are called as functions.

use std::cmp::Ordering;

use crate::prelude::*;

natives! {
    leaf "erlang" "==" 2 => |_, left, right| Ok(left.equals(right).into());
    leaf "erlang" "/=" 2 => |_, left, right| Ok((!left.equals(right)).into());
    leaf "erlang" "=:=" 2 => |_, left, right| Ok(left.identical(right).into());
    leaf "erlang" "=/=" 2 => |_, left, right| Ok((!left.identical(right)).into());
    leaf "erlang" "<" 2 => |_, left, right| Ok(left.compare(right).is_lt().into());
    leaf "erlang" "=<" 2 => |_, left, right| Ok(left.compare(right).is_le().into());
    leaf "erlang" ">" 2 => |_, left, right| Ok(left.compare(right).is_gt().into());
    leaf "erlang" ">=" 2 => |_, left, right| Ok(left.compare(right).is_ge().into());
    leaf "erlang" "min" 2 => |_, left, right| Ok(left_unless(Ordering::Greater, left, right));
    leaf "erlang" "max" 2 => |_, left, right| Ok(left_unless(Ordering::Less, left, right));
    leaf "erts_internal" "cmp_term" 2 => |_, left, right| {
        Ok(Term::small(left.compare_keys(right) as isize))
    };
}

/// `right` if comparing `left` with it gives `order`, and otherwise `left`.
#[inline]
fn left_unless<'p>(order: Ordering, left: Term<'p>, right: Term<'p>) -> Term<'p> {
    if left.compare(right) == order { right } else { left }
}
