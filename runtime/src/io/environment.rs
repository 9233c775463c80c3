//! Environment variables, and what else the host says about the program.
//!
//! As on OTP, changes go to a copy that only `os` and subprocesses see: the C library's
//! environment cannot be changed safely while threads run.

use std::collections::BTreeMap;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::locale;
use crate::prelude::*;

pub type Variables = BTreeMap<Vec<u8>, Vec<u8>>;

static VARIABLES: LazyLock<Mutex<Variables>> = LazyLock::new(|| {
    let mut variables = Variables::new();
    for (name, value) in std::env::vars_os() {
        variables.entry(name.into_vec()).or_insert(value.into_vec());
    }
    Mutex::new(variables)
});

pub fn snapshot() -> Variables {
    VARIABLES.lock().clone()
}

pub fn variable_name(name: Term<'_>) -> Option<Vec<u8>> {
    locale::encode_string(name).filter(|name| !name.is_empty() && !name.contains(&b'='))
}

natives! {
    leaf "os" "getenv" 1 => |process, name| {
        let name = variable_name(name).or_badarg()?;
        let variables = VARIABLES.lock();
        Ok(variables.get(&name).map_or(atom!("false"), |value| locale::decode(process, value)))
    };
    leaf "os" "putenv" 2 => |_, name, value| {
        let value = locale::encode_string(value).or_badarg()?;
        VARIABLES.lock().insert(variable_name(name).or_badarg()?, value);
        Ok(atom!("true"))
    };
    leaf "os" "unsetenv" 1 => |_, name| {
        VARIABLES.lock().remove(&variable_name(name).or_badarg()?);
        Ok(atom!("true"))
    };
    leaf "os" "env" 0 => |process| {
        Ok(process.list(VARIABLES.lock().iter().map(|(name, value)| {
            process.tuple(&[locale::decode(process, name), locale::decode(process, value)])
        })))
    };
    leaf "os" "getpid" 0 => |process| Ok(process.string(&std::process::id().to_string()));
    leaf "joist" "program_name" 0 => |process| {
        Ok(locale::decode(process, std::env::args_os().next().unwrap_or_default().as_bytes()))
    };
    leaf "joist" "executable" 0 => |process| Ok(locale::decode(process, &EXECUTABLE));
}

/// Where `/proc` is missing, the name that the program was started by stands in.
static EXECUTABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let path = std::env::current_exe()
        .or_else(|_| std::path::absolute(std::env::args_os().next().unwrap_or_default()));
    path.unwrap_or_default().into_os_string().into_vec()
});
