//! The runtime's copy of the environment variables.
//!
//! As on OTP, only `os` and subprocesses see changes to it: the C library's environment cannot be
//! changed safely while threads run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use joist_sys::os_string;
use parking_lot::Mutex;

use super::locale;
use crate::prelude::*;

pub type Variables = BTreeMap<Vec<u8>, Vec<u8>>;

pub static VARIABLES: LazyLock<Mutex<Variables>> = LazyLock::new(|| {
    let mut variables = Variables::new();
    for (name, value) in std::env::vars_os() {
        variables.entry(os_string::into_bytes(name)).or_insert(os_string::into_bytes(value));
    }
    Mutex::new(variables)
});

pub fn snapshot() -> Variables {
    VARIABLES.lock().clone()
}

pub fn variable_name(name: Term<'_>) -> Option<Vec<u8>> {
    locale::encode_string(name).filter(|name| !name.is_empty() && !name.contains(&b'='))
}
