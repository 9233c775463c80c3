//! Where the executable lies in memory.

/// Where the DOS header holds the offset of the PE header, and where that holds `SizeOfImage`.
const PE_HEADER_AT: usize = 0x3c;
const IMAGE_SIZE_AT: usize = 0x50;

// The linker defines this at the start of the image, where its headers are.
unsafe extern "C" {
    static __ImageBase: [u8; 0x400];
}

/// Whether an address leads to the program's code or static data.
#[inline(always)]
pub fn contains(address: usize) -> bool {
    let start = (&raw const __ImageBase).cast::<u8>();
    // SAFETY: the loader maps both headers, and has checked these fields.
    let field =
        |offset: usize| unsafe { start.add(offset).cast::<u32>().read_unaligned() } as usize;
    address.wrapping_sub(start as usize) < field(field(PE_HEADER_AT) + IMAGE_SIZE_AT)
}
