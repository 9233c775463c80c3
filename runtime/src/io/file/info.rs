//! Reads and writes the fields of a `#file_info{}`.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps};

use super::embedded::{self, Entry};
use super::path;
use crate::io::errno;
use crate::prelude::*;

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

/// An open file has no name to ask the system about.
pub fn access_by_mode(metadata: &Metadata) -> Atom {
    let bits = match (metadata.uid(), metadata.gid()) {
        (user, _) if user == rustix::process::geteuid().as_raw() => metadata.mode() >> 6,
        (_, group) if group == rustix::process::getegid().as_raw() => metadata.mode() >> 3,
        _ => metadata.mode(),
    };
    access(bits & 0o4 != 0, bits & 0o2 != 0)
}

pub fn record<'p>(heap: &'p Heap, metadata: &Metadata, access: Atom) -> Term<'p> {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => atom!("regular"),
        kind if kind.is_dir() => atom!("directory"),
        kind if kind.is_symlink() => atom!("symlink"),
        kind if kind.is_char_device() || kind.is_block_device() => atom!("device"),
        _ => atom!("other"),
    };
    heap.tuple(&[
        atom!("file_info"),
        heap.integer(metadata.size()),
        kind,
        access,
        heap.integer(metadata.atime()),
        heap.integer(metadata.mtime()),
        heap.integer(metadata.ctime()),
        heap.integer(metadata.mode()),
        heap.integer(metadata.nlink()),
        heap.integer(metadata.dev()),
        heap.integer(metadata.rdev()),
        heap.integer(metadata.ino()),
        heap.integer(metadata.uid()),
        heap.integer(metadata.gid()),
    ])
}

fn embedded_record<'p>(heap: &'p Heap, entry: &Entry) -> Term<'p> {
    let (size, kind, mode) = match entry {
        Entry::File(contents) => {
            (contents.term().as_binary().unwrap_or_default().len(), atom!("regular"), 0o100_444)
        }
        Entry::Folder(_) => (0, atom!("directory"), 0o040_555),
    };
    let (zero, links) = (Term::small(0), Term::small(1));
    let first = [atom!("file_info"), heap.integer(size), kind, atom!("read"), zero, zero, zero];
    heap.tuple(&[first, [Term::small(mode), links, zero, zero, zero, zero, zero]].concat())
}

fn read_info<'p>(process: &'p Process, name: Term<'p>, follows: Term<'p>) -> NativeResult<'p> {
    let path = path(name)?;
    process.charge(super::CALL_REDUCTIONS);
    if let Some(entry) = embedded::find(&path) {
        return Ok(embedded_record(process, &entry));
    }
    let follows_links = follows != Term::small(0);
    let metadata = if follows_links { fs::metadata(&path) } else { fs::symlink_metadata(&path) };
    let metadata = metadata.map_err(|error| embedded::explain(&path, error));
    Ok(errno::reply(process, metadata, |metadata| {
        let can = |wanted| rustix::fs::access(&path, wanted).is_ok();
        let access = if can(Access::READ_OK | Access::WRITE_OK) {
            access(true, true)
        } else {
            access(can(Access::READ_OK), can(Access::WRITE_OK))
        };
        record(process, &metadata, access)
    }))
}

fn set_permissions<'p>(process: &'p Process, name: Term<'p>, mode: Term<'p>) -> NativeResult<'p> {
    /// As on OTP, the sticky bit cannot be set.
    const PERMISSIONS: u32 = 0o6777;
    let mode = mode.as_integer::<u32>().or_badarg()? & PERMISSIONS;
    Ok(errno::status(process, fs::set_permissions(path(name)?, Permissions::from_mode(mode))))
}

fn set_owner<'p>(
    process: &'p Process,
    name: Term<'p>,
    user: Term<'p>,
    group: Term<'p>,
) -> NativeResult<'p> {
    // A negative number leaves that owner as it is.
    let id = |id: Term<'_>| id.as_integer::<i64>().map(|id| u32::try_from(id).ok()).or_badarg();
    Ok(errno::status(process, std::os::unix::fs::chown(path(name)?, id(user)?, id(group)?)))
}

/// The time of the last change of status cannot be set on Unix.
fn set_time<'p>(
    process: &'p Process,
    name: Term<'p>,
    accessed: Term<'p>,
    modified: Term<'p>,
    _changed: Term<'p>,
) -> NativeResult<'p> {
    let time = |time: Term<'_>| Some(Timespec { tv_sec: time.as_integer()?, tv_nsec: 0 });
    let times = Timestamps {
        last_access: time(accessed).or_badarg()?,
        last_modification: time(modified).or_badarg()?,
    };
    Ok(errno::status(process, rustix::fs::utimensat(CWD, path(name)?, &times, AtFlags::empty())))
}
