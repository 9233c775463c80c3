//! The `math` module.

use joist_sys::math::*;
use joist_term::number::to_float;

use crate::erlang::operators::arithmetic::finite;
use crate::prelude::*;

natives! {
    leaf "math" "acos" 1 => |env, x| finite(env.heap(), acos(argument(x)?));
    leaf "math" "acosh" 1 => |env, x| finite(env.heap(), acosh(argument(x)?));
    leaf "math" "asin" 1 => |env, x| finite(env.heap(), asin(argument(x)?));
    leaf "math" "asinh" 1 => |env, x| finite(env.heap(), asinh(argument(x)?));
    leaf "math" "atan" 1 => |env, x| finite(env.heap(), atan(argument(x)?));
    leaf "math" "atanh" 1 => |env, x| finite(env.heap(), atanh(argument(x)?));
    leaf "math" "ceil" 1 => |env, x| finite(env.heap(), argument(x)?.ceil());
    leaf "math" "cos" 1 => |env, x| finite(env.heap(), cos(argument(x)?));
    leaf "math" "cosh" 1 => |env, x| finite(env.heap(), cosh(argument(x)?));
    leaf "math" "erf" 1 => |env, x| finite(env.heap(), erf(argument(x)?));
    leaf "math" "erfc" 1 => |env, x| finite(env.heap(), erfc(argument(x)?));
    leaf "math" "exp" 1 => |env, x| finite(env.heap(), exp(argument(x)?));
    leaf "math" "floor" 1 => |env, x| finite(env.heap(), argument(x)?.floor());
    leaf "math" "log" 1 => |env, x| finite(env.heap(), log(argument(x)?));
    leaf "math" "log10" 1 => |env, x| finite(env.heap(), log10(argument(x)?));
    leaf "math" "log2" 1 => |env, x| finite(env.heap(), log2(argument(x)?));
    leaf "math" "sin" 1 => |env, x| finite(env.heap(), sin(argument(x)?));
    leaf "math" "sinh" 1 => |env, x| finite(env.heap(), sinh(argument(x)?));
    leaf "math" "sqrt" 1 => |env, x| finite(env.heap(), argument(x)?.sqrt());
    leaf "math" "tan" 1 => |env, x| finite(env.heap(), tan(argument(x)?));
    leaf "math" "tanh" 1 => |env, x| finite(env.heap(), tanh(argument(x)?));
    leaf "math" "atan2" 2 => |env, y, x| finite(env.heap(), atan2(argument(y)?, argument(x)?));
    leaf "math" "fmod" 2 => |env, x, y| finite(env.heap(), argument(x)? % argument(y)?);
    leaf "math" "pow" 2 => |env, x, y| finite(env.heap(), pow(argument(x)?, argument(y)?));
}

#[inline(always)]
fn argument(term: Term<'_>) -> Result<f64, Failure<'_>> {
    to_float(term).ok_or_else(|| if term.is_number() { Failure::Badarith } else { Failure::Badarg })
}
