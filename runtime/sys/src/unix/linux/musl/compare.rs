//! `memcmp` by words. musl's goes by bytes.

use std::ffi::c_int;

/// # Safety
/// As for C's function.
#[cfg_attr(target_env = "musl", unsafe(no_mangle))]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> c_int {
    // SAFETY: the caller's promise; each offset leaves room for what is read.
    unsafe {
        let word = |of: *const u8, at| u64::from_be(of.add(at).cast::<u64>().read_unaligned());
        let Some(last) = length.checked_sub(8) else {
            let mut differences =
                (0..length).map(|at| *left.add(at) as c_int - *right.add(at) as c_int);
            return differences.find(|difference| *difference != 0).unwrap_or(0);
        };
        let mut at = 0;
        while at < last && word(left, at) == word(right, at) {
            at += 8;
        }
        // The last word may overlap the one before, which was equal.
        word(left, at.min(last)).cmp(&word(right, at.min(last))) as c_int
    }
}

#[test]
fn the_first_difference_decides() {
    for length in 1..40 {
        for place in 0..length {
            let (mut low, mut high) = (vec![7; length + 1], vec![7; length + 1]);
            (low[place], high[place]) = (1, 200);
            (low[place + 1], high[place + 1]) = (255, 0);
            // SAFETY: both are longer than this.
            let sign =
                |a: &[u8], b: &[u8], n| unsafe { memcmp(a.as_ptr(), b.as_ptr(), n) }.signum();
            let signs =
                [sign(&low, &high, length), sign(&high, &low, length), sign(&low, &high, place)];
            assert_eq!(signs, [-1, 1, 0], "{place} of {length}");
        }
    }
}
