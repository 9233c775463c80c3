//! Where the executable lies in memory.

// The linker defines these. Only its own tables follow the segment of data.
unsafe extern "C" {
    #[link_name = "\x01segment$start$__TEXT"]
    static START: u8;
    #[link_name = "\x01segment$end$__DATA"]
    static END: u8;
}

/// Whether an address leads to the program's code or static data.
#[inline(always)]
pub fn contains(address: usize) -> bool {
    let start = &raw const START as usize;
    address.wrapping_sub(start) < &raw const END as usize - start
}
