//! Instructions that portable Rust does not reach.

/// The size of a cache line on most processors.
pub const LINE_BYTES: usize = 64;

/// Whether C functions on x86-64 follow the System V ABI, and not that of Windows.
pub const CALLS_AS_SYSTEM_V: bool = cfg!(unix);

/// Starts to load the cache line at any address.
#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address as *const i8);
    }
    let _ = address;
}

/// As [`u32::count_ones`], which takes a dozen instructions in code that runs on every x86-64.
#[inline(always)]
pub fn count_ones(bits: u32) -> u32 {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if std::arch::is_x86_feature_detected!("popcnt") {
        let mut count = bits;
        // SAFETY: the processor has the instruction, which changes only the register and the flags.
        unsafe {
            std::arch::asm!("popcnt {0:e}, {0:e}", inout(reg) count, options(nomem, nostack));
        }
        return count;
    }
    bits.count_ones()
}
