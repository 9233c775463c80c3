//! The `math` module. It uses the C library, as OTP does, so that the last digits agree.

// Rust's standard library lacks `erf` and `erfc`, and computes the others by its own formulas.
use joist_sys::math::{acosh, asinh, atanh, erf, erfc};

use crate::erlang::operators::arithmetic::finite;
use crate::number::to_float;
use crate::prelude::*;

natives! {
    leaf "math" "acos" 1 => |process, x| finite(process, argument(x)?.acos());
    leaf "math" "acosh" 1 => |process, x| finite(process, acosh(argument(x)?));
    leaf "math" "asin" 1 => |process, x| finite(process, argument(x)?.asin());
    leaf "math" "asinh" 1 => |process, x| finite(process, asinh(argument(x)?));
    leaf "math" "atan" 1 => |process, x| finite(process, argument(x)?.atan());
    leaf "math" "atanh" 1 => |process, x| finite(process, atanh(argument(x)?));
    leaf "math" "ceil" 1 => |process, x| finite(process, argument(x)?.ceil());
    leaf "math" "cos" 1 => |process, x| finite(process, argument(x)?.cos());
    leaf "math" "cosh" 1 => |process, x| finite(process, argument(x)?.cosh());
    leaf "math" "erf" 1 => |process, x| finite(process, erf(argument(x)?));
    leaf "math" "erfc" 1 => |process, x| finite(process, erfc(argument(x)?));
    leaf "math" "exp" 1 => |process, x| finite(process, argument(x)?.exp());
    leaf "math" "floor" 1 => |process, x| finite(process, argument(x)?.floor());
    leaf "math" "log" 1 => |process, x| finite(process, argument(x)?.ln());
    leaf "math" "log10" 1 => |process, x| finite(process, argument(x)?.log10());
    leaf "math" "log2" 1 => |process, x| finite(process, argument(x)?.log2());
    leaf "math" "sin" 1 => |process, x| finite(process, argument(x)?.sin());
    leaf "math" "sinh" 1 => |process, x| finite(process, argument(x)?.sinh());
    leaf "math" "sqrt" 1 => |process, x| finite(process, argument(x)?.sqrt());
    leaf "math" "tan" 1 => |process, x| finite(process, argument(x)?.tan());
    leaf "math" "tanh" 1 => |process, x| finite(process, argument(x)?.tanh());
    leaf "math" "atan2" 2 => |process, y, x| finite(process, argument(y)?.atan2(argument(x)?));
    leaf "math" "fmod" 2 => |process, x, y| finite(process, argument(x)? % argument(y)?);
    leaf "math" "pow" 2 => |process, x, y| finite(process, argument(x)?.powf(argument(y)?));
}

#[inline(always)]
fn argument(term: Term<'_>) -> Result<f64, Failure<'_>> {
    to_float(term).ok_or_else(|| if term.is_number() { Failure::Badarith } else { Failure::Badarg })
}
