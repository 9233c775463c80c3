//! Recognises special files.

use std::path::PathBuf;

use joist_sys::os_string;

use crate::prelude::*;
use crate::support::locale;

natives! {
    // A bad name gives `false`, so that the file operation that follows reports it.
    leaf "joist" "is_special_file" 1 => |_, name| {
        let metadata = path(name).and_then(|path| std::fs::metadata(path).ok());
        Ok(metadata.is_some_and(|it| !it.is_file() && !it.is_dir()).into())
    };
}

fn path(name: Term<'_>) -> Option<PathBuf> {
    Some(os_string::from_bytes(locale::encode(name)?).into())
}
