//! Where the executable lies in memory.

// ELF linkers define these at the two ends of the image.
unsafe extern "C" {
    static __ehdr_start: u8;
    static _end: u8;
}

/// Whether an address leads to the program's code or static data.
#[inline(always)]
pub fn contains(address: usize) -> bool {
    let start = &raw const __ehdr_start as usize;
    address.wrapping_sub(start) < &raw const _end as usize - start
}
