//! Functions of the C library that Rust's lacks, or computes with other last digits.

macro_rules! functions {
    ($($name:ident)*) => {$(
        #[inline]
        pub fn $name(value: f64) -> f64 {
            unsafe extern "C" {
                safe fn $name(value: f64) -> f64;
            }
            $name(value)
        }
    )*};
}

functions!(acosh asinh atanh erf erfc);
