//! How many bytes have passed through all ports and sockets, for `statistics(io)`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Total(AtomicU64);

pub static INPUT: Total = Total(AtomicU64::new(0));
pub static OUTPUT: Total = Total(AtomicU64::new(0));

impl Total {
    pub fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}
