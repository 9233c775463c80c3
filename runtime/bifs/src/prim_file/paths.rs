//! The operations of `prim_file` that take names and no open file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use joist_sys::{Errno, os_string};

use super::{path, run};
use crate::prelude::*;
use crate::support::embedded_files::Entry;
use crate::support::errno::status;
use crate::support::io_limits::QUICK_BYTES;
use crate::support::{embedded_files, errno};

natives! {
    task "prim_file" "read_file_nif" 1 => read_file;
    task "prim_file" "list_dir_nif" 1 => list_folder;
    task "prim_file" "del_file_nif" 1 => delete_file;
    leaf "prim_file" "make_dir_nif" 1 => |env, name| {
        Ok(status(env.heap(), fs::create_dir(path(name)?)))
    };
    leaf "prim_file" "del_dir_nif" 1 => |env, name| {
        Ok(status(env.heap(), delete_folder(&path(name)?)))
    };
    leaf "prim_file" "rename_nif" 2 => |env, from, to| {
        let renamed = joist_sys::fs::rename(&path(from)?, &path(to)?);
        Ok(status(env.heap(), renamed.map_err(not_empty_as_exists)))
    };
    leaf "prim_file" "make_hard_link_nif" 2 => |env, existing, new| {
        Ok(status(env.heap(), fs::hard_link(path(existing)?, path(new)?)))
    };
    leaf "prim_file" "make_soft_link_nif" 2 => |env, existing, new| {
        Ok(status(env.heap(), joist_sys::fs::symlink(&path(existing)?, &path(new)?)))
    };
    leaf "prim_file" "read_link_nif" 1 => |env, name| {
        Ok(path_reply(env.heap(), joist_sys::fs::read_link(&path(name)?)))
    };
    leaf "prim_file" "get_cwd_nif" 0 => |env| {
        Ok(path_reply(env.heap(), joist_sys::fs::current_folder()))
    };
    leaf "prim_file" "set_cwd_nif" 1 => |env, name| {
        Ok(status(env.heap(), std::env::set_current_dir(path(name)?)))
    };
    leaf "prim_file" "get_device_cwd_nif" 1 => |env, drive| {
        let folder = joist_sys::fs::current_folder_of_drive(drive.as_integer().or_badarg()?);
        Ok(path_reply(env.heap(), folder))
    };
    leaf "prim_file" "altname_nif" 1 => |env, name| {
        Ok(path_reply(env.heap(), joist_sys::fs::short_name(&path(name)?)))
    };
}

/// OTP reports `eexist` for a folder that is not empty, whichever error the system uses.
fn not_empty_as_exists(error: Errno) -> Errno {
    if error == Errno::ENOTEMPTY { Errno::EEXIST } else { error }
}

/// OTP reports `einval` instead if that folder is the current one.
fn delete_folder(path: &Path) -> Result<(), Errno> {
    let identity = |path| joist_sys::fs::canonical(path).ok();
    joist_sys::fs::remove_dir(path).map_err(|error| match not_empty_as_exists(error) {
        Errno::EEXIST if identity(path) == identity(Path::new(".")) => Errno::EINVAL,
        error => error,
    })
}

fn path_reply(heap: Heap<'_>, path: io::Result<PathBuf>) -> Term<'_> {
    errno::reply(heap, path, |path| {
        errno::ok(heap, heap.binary(os_string::as_bytes(path.as_os_str())))
    })
}

/// A path that cannot be examined is quick too: the operation fails at once.
fn is_quick(path: &Path) -> bool {
    fs::metadata(path).map_or(true, |metadata| {
        (metadata.is_file() || metadata.is_dir()) && metadata.len() <= QUICK_BYTES
    })
}

async fn read_file<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    let path = path(name)?;
    Ok(match embedded_files::find(&path) {
        Some(Entry::File(contents)) => errno::ok(env.heap(), contents.binary(env.heap())),
        Some(Entry::Folder(_)) => errno::error(env.heap(), atom!("eisdir")),
        None => {
            let is_quick = is_quick(&path);
            let read = move || {
                joist_sys::fs::read(&path)
                    .map_err(|error| embedded_files::adjust_error(&path, error))
            };
            let bytes = run(env, is_quick, read).await;
            errno::reply(env.heap(), bytes, |bytes| {
                errno::ok(env.heap(), super::into_binary(env, bytes))
            })
        }
    })
}

async fn list_folder<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    let path = path(name)?;
    let names: io::Result<Vec<OsString>> = match embedded_files::find(&path) {
        Some(Entry::Folder(prefix)) => Ok(embedded_files::list(&prefix)),
        Some(Entry::File(_)) => Err(Errno::ENOTDIR.into()),
        None => {
            let is_quick = is_quick(&path);
            let open = move || {
                fs::read_dir(&path).map_err(|error| embedded_files::adjust_error(&path, error))
            };
            let list = move || open()?.map(|entry| Ok(entry?.file_name())).collect();
            run(env, is_quick, list).await
        }
    };
    Ok(errno::reply(env.heap(), names, |names| {
        // `prim_file` reverses them as it decodes them.
        let names = names.iter().rev().map(|name| env.binary(os_string::as_bytes(name)));
        errno::ok(env.heap(), env.list(names))
    }))
}

async fn delete_file<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    let path = path(name)?;
    let result = run(env, is_quick(&path), move || joist_sys::fs::remove_file(&path)).await;
    let as_posix = |error| if error == Errno::EISDIR { Errno::EPERM } else { error };
    Ok(status(env.heap(), result.map_err(as_posix)))
}
