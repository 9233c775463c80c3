//! Reads and writes the fields of a `#file_info{}`.

use joist_sys::fs::{Access, FileInfo, FileKind};

use super::path;
use crate::prelude::*;
use crate::support::embedded_files::Entry;
use crate::support::io_limits::CALL_REDUCTIONS;
use crate::support::{embedded_files, errno};

natives! {
    leaf "prim_file" "read_info_nif" 2 => read_info;
    leaf "prim_file" "set_permissions_nif" 2 => set_permissions;
    leaf "prim_file" "set_owner_nif" 3 => set_owner;
    leaf "prim_file" "set_time_nif" 4 => set_time;
}

fn access(can_read: bool, can_write: bool) -> Atom {
    match (can_read, can_write) {
        (true, true) => atom!("read_write"),
        (true, false) => atom!("read"),
        (false, true) => atom!("write"),
        (false, false) => atom!("none"),
    }
}

/// For an open file, which has no path to pass to `access`.
pub fn access_by_mode(info: &FileInfo) -> Atom {
    let (can_read, can_write) = joist_sys::fs::access_by_mode(info);
    access(can_read, can_write)
}

pub fn record<'p>(heap: Heap<'p>, info: &FileInfo, access: Atom) -> Term<'p> {
    let kind = match info.kind {
        FileKind::Regular => atom!("regular"),
        FileKind::Directory => atom!("directory"),
        FileKind::Symlink => atom!("symlink"),
        FileKind::Device => atom!("device"),
        FileKind::Other => atom!("other"),
    };
    heap.tuple(&[
        atom!("file_info"),
        heap.integer(info.size),
        kind,
        access,
        heap.integer(info.accessed),
        heap.integer(info.modified),
        heap.integer(info.changed),
        heap.integer(info.mode),
        heap.integer(info.links),
        heap.integer(info.device),
        heap.integer(info.special_device),
        heap.integer(info.inode),
        heap.integer(info.user),
        heap.integer(info.group),
    ])
}

fn embedded_record<'p>(heap: Heap<'p>, entry: &Entry) -> Term<'p> {
    let (size, kind, mode) = match entry {
        Entry::File(file) => (file.bytes().len(), atom!("regular"), 0o100_000 | file.mode),
        Entry::Folder(_) => (0, atom!("directory"), 0o040_755),
    };
    let own_time = if let Entry::File(file) = entry { file.modified } else { None };
    let time = heap.integer(own_time.unwrap_or_else(|| *embedded_files::MODIFIED));
    let (zero, links) = (Term::small(0), Term::small(1));
    let first = [atom!("file_info"), heap.integer(size), kind, atom!("read"), time, time, time];
    heap.tuple(&[first, [heap.integer(mode), links, zero, zero, zero, zero, zero]].concat())
}

fn read_info<'p>(env: Env<'p>, name: Term<'p>, follows: Term<'p>) -> NativeResult<'p> {
    let path = path(name)?;
    env.charge(CALL_REDUCTIONS);
    if let Some(entry) = embedded_files::find(&path) {
        return Ok(embedded_record(env.heap(), &entry));
    }
    let follows_links = follows != Term::small(0);
    let info = FileInfo::of_path(&path, follows_links);
    let info = info.map_err(|error| embedded_files::adjust_error(&path, error));
    Ok(errno::reply(env.heap(), info, |info| {
        let can = |wanted| joist_sys::fs::check_access(&path, wanted).is_ok();
        let access = if can(Access::ReadWrite) {
            access(true, true)
        } else {
            access(can(Access::Read), can(Access::Write))
        };
        record(env.heap(), &info, access)
    }))
}

fn set_permissions<'p>(env: Env<'p>, name: Term<'p>, mode: Term<'p>) -> NativeResult<'p> {
    /// As on OTP, the sticky bit cannot be set.
    const PERMISSIONS: u32 = 0o6777;
    let mode = mode.as_integer::<u32>().or_badarg()? & PERMISSIONS;
    Ok(errno::status(env.heap(), joist_sys::fs::set_mode(&path(name)?, mode)))
}

fn set_owner<'p>(
    env: Env<'p>,
    name: Term<'p>,
    user: Term<'p>,
    group: Term<'p>,
) -> NativeResult<'p> {
    // A negative number leaves that owner as it is.
    let id = |id: Term<'_>| id.as_integer::<i64>().map(|id| u32::try_from(id).ok()).or_badarg();
    Ok(errno::status(env.heap(), joist_sys::fs::set_owner(&path(name)?, id(user)?, id(group)?)))
}

fn set_time<'p>(
    env: Env<'p>,
    name: Term<'p>,
    accessed: Term<'p>,
    modified: Term<'p>,
    changed: Term<'p>,
) -> NativeResult<'p> {
    let (accessed, modified) = accessed.as_integer().zip(modified.as_integer()).or_badarg()?;
    let times = [accessed, modified, changed.as_integer().or_badarg()?];
    Ok(errno::status(env.heap(), joist_sys::fs::set_times(&path(name)?, times)))
}
