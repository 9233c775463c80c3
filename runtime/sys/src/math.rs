//! The C library's mathematics, which OTP uses too, so that the last digits agree.

// MinGW would link its own, whose `pow` is inexact and whose `round` is wrong just below a half.
#[cfg_attr(windows, link(name = "ucrtbase", kind = "raw-dylib"))]
unsafe extern "C" {
    pub safe fn acos(value: f64) -> f64;
    pub safe fn acosh(value: f64) -> f64;
    pub safe fn asin(value: f64) -> f64;
    pub safe fn asinh(value: f64) -> f64;
    pub safe fn atan(value: f64) -> f64;
    pub safe fn atanh(value: f64) -> f64;
    pub safe fn cos(value: f64) -> f64;
    pub safe fn cosh(value: f64) -> f64;
    pub safe fn erf(value: f64) -> f64;
    pub safe fn erfc(value: f64) -> f64;
    pub safe fn exp(value: f64) -> f64;
    pub safe fn log(value: f64) -> f64;
    pub safe fn log10(value: f64) -> f64;
    pub safe fn log2(value: f64) -> f64;
    pub safe fn round(value: f64) -> f64;
    pub safe fn sin(value: f64) -> f64;
    pub safe fn sinh(value: f64) -> f64;
    pub safe fn tan(value: f64) -> f64;
    pub safe fn tanh(value: f64) -> f64;
    pub safe fn atan2(y: f64, x: f64) -> f64;
    pub safe fn pow(base: f64, exponent: f64) -> f64;
}
