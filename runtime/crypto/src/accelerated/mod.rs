//! Faster code for what TLS does most, on the processors that have it.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod graviola;

/// Calls a function of [`graviola`]. `None` means that the portable crates must do the work: the
/// processor or the input is not one that it serves. They also word every error.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! accelerated {
    ($function:ident($($argument:expr),*)) => {
        match ::graviola::util::is_cpu_supported() {
            true => $crate::accelerated::graviola::$function($($argument),*),
            false => None,
        }
    };
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
macro_rules! accelerated {
    ($function:ident($($argument:expr),*)) => {{
        let _ = ($(&$argument,)*);
        None
    }};
}
