//! The runtime's copy of the environment variables.
//!
//! As on OTP, only `os` and subprocesses see changes to it: the C library's environment cannot be
//! changed safely while threads run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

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

/// What the program has set or unset since it took its settings.
static CHANGES: Mutex<BTreeMap<Vec<u8>, Option<Vec<u8>>>> = Mutex::new(BTreeMap::new());
/// Whether the program can restart, and has taken its settings.
static NOTES_CHANGES: AtomicBool = AtomicBool::new(false);

/// A restart passes a change on under this prefix, so that it is not taken for a setting. The value
/// follows an equals sign, and is empty for a variable that was unset.
const CHANGED: &[u8] = b"JOIST_CHANGED_";

pub fn change(name: Vec<u8>, value: Option<Vec<u8>>) {
    let mut variables = VARIABLES.lock();
    if NOTES_CHANGES.load(Relaxed) {
        CHANGES.lock().insert(name.clone(), value.clone());
    }
    assign(&mut variables, name, value);
}

/// Sets a variable, or unsets it.
pub fn assign(variables: &mut Variables, name: Vec<u8>, value: Option<Vec<u8>>) {
    let name = known_spelling(variables, name);
    match value {
        Some(value) => variables.insert(name, value),
        None => variables.remove(&name),
    };
}

pub fn get(variables: &Variables, name: Vec<u8>) -> Option<&Vec<u8>> {
    variables.get(&known_spelling(variables, name))
}

/// Where case does not count, a variable keeps the spelling that it was first given.
fn known_spelling(variables: &Variables, name: Vec<u8>) -> Vec<u8> {
    if !os_string::VARIABLES_IGNORE_CASE || variables.contains_key(&name) {
        return name;
    }
    let folded = |name: &[u8]| String::from_utf8_lossy(name).to_uppercase();
    let wanted = folded(&name);
    variables.keys().find(|known| folded(known) == wanted).cloned().unwrap_or(name)
}

/// The variables that a restart adds to those that the program was started with.
pub fn for_restart() -> Vec<[OsString; 2]> {
    let pair = |(name, value): (&Vec<u8>, &Option<Vec<u8>>)| {
        let value = value.as_ref().map_or(Vec::new(), |value| [b"=", &value[..]].concat());
        [[CHANGED, name].concat(), value].map(os_string::from_bytes)
    };
    CHANGES.lock().iter().map(pair).collect()
}

/// Makes the changes that [`for_restart`] has passed on.
pub fn restore() {
    NOTES_CHANGES.store(true, Relaxed);
    let passed: Vec<_> =
        VARIABLES.lock().extract_if(.., |name, _| name.starts_with(CHANGED)).collect();
    for (name, value) in passed {
        change(name[CHANGED.len()..].into(), value.strip_prefix(b"=").map(Vec::from));
    }
}

pub fn variable_name(name: Term<'_>) -> Option<Vec<u8>> {
    locale::encode_string(name).filter(|name| !name.is_empty() && !name.contains(&b'='))
}
