//! Under Miri there is no executable.

pub fn contains(_address: usize) -> bool {
    false
}
