//! Recognises special files, and puts embedded ones on disk.

use std::path::PathBuf;

use joist_sys::os_string;
use joist_vm::scheduler;

use crate::prelude::*;
use crate::support::{errno, locale, unpack};

natives! {
    // A bad name gives `false`, so that the file operation that follows reports it.
    leaf "joist" "is_special_file" 1 => |_, name| {
        let metadata = path(name).and_then(|path| std::fs::metadata(path).ok());
        Ok(metadata.is_some_and(|it| !it.is_file() && !it.is_dir()).into())
    };
    task "joist" "unpack" 1 => unpack;
}

async fn unpack<'p>(env: Env<'p>, text: Term<'p>) -> NativeResult<'p> {
    let Some(mut bytes) = locale::encode(text).filter(|bytes| unpack::is_needed(bytes)) else {
        return Ok(errno::ok(env.heap(), text));
    };
    let is_binary = text.as_binary().is_some();
    let job = move || unpack::rewrite(&mut bytes).map(|()| bytes);
    Ok(match scheduler::run_blocking(env, job).await {
        Ok(bytes) if is_binary => errno::ok(env.heap(), env.binary(&bytes)),
        Ok(bytes) => errno::ok(env.heap(), locale::decode(env.heap(), &bytes)),
        Err(error) => env.tuple(&[atom!("error"), error.text(env.heap())]),
    })
}

fn path(name: Term<'_>) -> Option<PathBuf> {
    Some(os_string::from_bytes(locale::encode(name)?).into())
}
