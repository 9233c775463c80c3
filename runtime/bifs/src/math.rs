//! The `math` module. It uses the C library, as OTP does, so that the last digits agree.

// Rust's standard library lacks `erf` and `erfc`, and computes the others by its own formulas.
use joist_sys::math::{acosh, asinh, atanh, erf, erfc};
use joist_term::number::to_float;

use crate::erlang::operators::arithmetic::finite;
use crate::prelude::*;

natives! {
    leaf "math" "acos" 1 => |env, x| finite(env.heap(), argument(x)?.acos());
    leaf "math" "acosh" 1 => |env, x| finite(env.heap(), acosh(argument(x)?));
    leaf "math" "asin" 1 => |env, x| finite(env.heap(), argument(x)?.asin());
    leaf "math" "asinh" 1 => |env, x| finite(env.heap(), asinh(argument(x)?));
    leaf "math" "atan" 1 => |env, x| finite(env.heap(), argument(x)?.atan());
    leaf "math" "atanh" 1 => |env, x| finite(env.heap(), atanh(argument(x)?));
    leaf "math" "ceil" 1 => |env, x| finite(env.heap(), argument(x)?.ceil());
    leaf "math" "cos" 1 => |env, x| finite(env.heap(), argument(x)?.cos());
    leaf "math" "cosh" 1 => |env, x| finite(env.heap(), argument(x)?.cosh());
    leaf "math" "erf" 1 => |env, x| finite(env.heap(), erf(argument(x)?));
    leaf "math" "erfc" 1 => |env, x| finite(env.heap(), erfc(argument(x)?));
    leaf "math" "exp" 1 => |env, x| finite(env.heap(), argument(x)?.exp());
    leaf "math" "floor" 1 => |env, x| finite(env.heap(), argument(x)?.floor());
    leaf "math" "log" 1 => |env, x| finite(env.heap(), argument(x)?.ln());
    leaf "math" "log10" 1 => |env, x| finite(env.heap(), argument(x)?.log10());
    leaf "math" "log2" 1 => |env, x| finite(env.heap(), argument(x)?.log2());
    leaf "math" "sin" 1 => |env, x| finite(env.heap(), argument(x)?.sin());
    leaf "math" "sinh" 1 => |env, x| finite(env.heap(), argument(x)?.sinh());
    leaf "math" "sqrt" 1 => |env, x| finite(env.heap(), argument(x)?.sqrt());
    leaf "math" "tan" 1 => |env, x| finite(env.heap(), argument(x)?.tan());
    leaf "math" "tanh" 1 => |env, x| finite(env.heap(), argument(x)?.tanh());
    leaf "math" "atan2" 2 => |env, y, x| finite(env.heap(), argument(y)?.atan2(argument(x)?));
    leaf "math" "fmod" 2 => |env, x, y| finite(env.heap(), argument(x)? % argument(y)?);
    leaf "math" "pow" 2 => |env, x, y| finite(env.heap(), argument(x)?.powf(argument(y)?));
}

#[inline(always)]
fn argument(term: Term<'_>) -> Result<f64, Failure<'_>> {
    to_float(term).ok_or_else(|| if term.is_number() { Failure::Badarith } else { Failure::Badarg })
}
