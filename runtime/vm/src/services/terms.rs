//! The services that compare terms, convert numbers and build literals.

use std::sync::atomic::AtomicUsize;

use joist_term::{number, template};

use super::services;
use crate::prelude::*;

services! {
    terms "compare"(_env, left, right) => left.compare(right) as isize as usize;
    terms "identical"(_env, left, right) => usize::from(left.identical(right));
    words "to_float"(_env, term, address) => {
        // SAFETY: generated code passes a term, and the address of eight bytes for the result.
        unsafe {
            let value = number::to_float(Term::from_word(term));
            value.map(|value| (address as *mut f64).write_unaligned(value))
        }
    };
    words "build_literal"(_env, cell, template) => {
        // SAFETY: generated code passes a static cell, which only this writes, and a template.
        unsafe { template::build_once(&*(cell as *const AtomicUsize), Term::from_word(template)) }
    };
}
