//! The services that compare terms which generated code cannot compare inline.

use crate::prelude::*;

services! {
    terms "compare"(process, left, right) => left.compare(right) as isize as usize;
    terms "identical"(process, left, right) => usize::from(left.identical(right));
}
