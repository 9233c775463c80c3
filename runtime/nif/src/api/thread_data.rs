//! Thread-specific data. The system's own keys would run out at about a thousand.

use std::cell::RefCell;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::prelude::*;

thread_local!(static VALUES: RefCell<FxHashMap<c_int, usize>> = RefCell::default());

api! {
    fn enif_tsd_key_create(_name: Text, key: Out<c_int>) -> c_int {
        static NEXT: AtomicI32 = AtomicI32::new(0);
        key.set(NEXT.fetch_add(1, Relaxed));
        0
    }

    /// A key holds nothing: the library has cleared its value in every thread.
    fn enif_tsd_key_destroy(key: c_int) {
        enif_tsd_set(key, 0);
    }

    /// The values are gone once the thread is ending.
    fn enif_tsd_set(key: c_int, value: usize) {
        let _ = VALUES.try_with(|values| match value {
            0 => values.borrow_mut().remove(&key),
            _ => values.borrow_mut().insert(key, value),
        });
    }

    fn enif_tsd_get(key: c_int) -> usize {
        VALUES.try_with(|values| values.borrow().get(&key).copied()).ok().flatten().unwrap_or(0)
    }
}
