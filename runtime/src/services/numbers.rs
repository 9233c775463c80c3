//! The service that converts a number for the float arithmetic of generated code.

use crate::number::to_float;
use crate::prelude::*;

services! {
    words "to_float"(process, number, address) => {
        // SAFETY: generated code passes a term, and the address of eight bytes for the result.
        unsafe {
            let value = to_float(Term::from_word(number));
            value.map(|value| (address as *mut f64).write_unaligned(value))
        }
    };
}
