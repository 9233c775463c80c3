//! Open files. A file is closed by `close`, when its owner ends, or once no term refers to it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use joist_sys::Errno;
use joist_sys::descriptor::{AsDescriptor, Descriptor};
use joist_sys::fs::{Advice, FileInfo, OpenOptions};

use super::owner::OwnedFile;
use super::{info, into_binary, path, run};
use crate::prelude::*;
use crate::support::embedded_files::Entry;
use crate::support::errno::status;
use crate::support::io_limits::QUICK_BYTES;
use crate::support::write_queue::WriteQueue;
use crate::support::{embedded_files, errno, iodata};

/// The size that a handle reports to the collector, so that unreachable files close before the
/// program runs out of descriptors.
const DESCRIPTOR_BYTES: usize = 1 << 10;

struct Handle {
    file: OwnedFile,
    is_regular: bool,
}

natives! {
    task "prim_file" "open_nif" 2 => open;
    leaf "prim_file" "file_desc_to_ref_nif" 1 => adopt;
    leaf "prim_file" "close_nif" 1 => |env, file| Ok(status(env.heap(), handle(file)?.close()));
    task "prim_file" "read_nif" 2 => read;
    task "prim_file" "pread_nif" 3 => read_at;
    task "prim_file" "ipread_s32bu_p32bu_nif" 3 => read_indirectly;
    task "prim_file" "write_nif" 2 => write;
    task "prim_file" "pwrite_nif" 3 => write_at;
    task "prim_file" "seek_nif" 3 => seek;
    task "prim_file" "sync_nif" 2 => sync;
    task "prim_file" "truncate_nif" 1 => truncate;
    task "prim_file" "allocate_nif" 3 => allocate;
    leaf "prim_file" "advise_nif" 4 => advise;
    leaf "prim_file" "get_handle_nif" 1 => |env, file| {
        let number = handle(file)?.file().map(|file| file.as_descriptor().number());
        Ok(errno::reply(env.heap(), number, |number| env.binary(&number.to_ne_bytes())))
    };
    leaf "prim_file" "read_handle_info_nif" 1 => |env, file| {
        let found = handle(file)?.file().and_then(|file| FileInfo::of_file(&file));
        Ok(errno::reply(env.heap(), found, |it| {
            info::record(env.heap(), &it, info::access_by_mode(&it))
        }))
    };
}

fn handle(file: Term<'_>) -> Result<&Handle, Failure<'_>> {
    file.as_resource().or_badarg()
}

/// The open file of a handle.
pub fn file_of(file: Term<'_>) -> Result<io::Result<Arc<File>>, Failure<'_>> {
    Ok(handle(file)?.file())
}

impl Handle {
    /// Gives `{ok, Handle}`.
    fn open(env: Env<'_>, file: File, is_regular: bool) -> Term<'_> {
        let handle = Self { file: OwnedFile::new(env, file), is_regular };
        errno::ok(env.heap(), env.new_resource(handle, DESCRIPTOR_BYTES))
    }

    fn file(&self) -> io::Result<Arc<File>> {
        Ok(self.file.get().ok_or(Errno::EINVAL)?)
    }

    fn close(&self) -> io::Result<()> {
        // If an operation in progress still holds the file, it closes as that ends.
        let file = Arc::into_inner(self.file.take().ok_or(Errno::EINVAL)?);
        file.map_or(Ok(()), joist_sys::fs::close)
    }

    /// Runs an operation that moves about `size` bytes.
    async fn run<T: Send + 'static>(
        &self,
        env: Env<'_>,
        size: u64,
        operation: impl FnOnce(&File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let file = self.file()?;
        env.charge_bytes(size.min(QUICK_BYTES) as usize);
        run(env, self.is_regular && size <= QUICK_BYTES, move || operation(&file)).await
    }
}

fn parse_modes(list: Term<'_>) -> OpenOptions {
    let mut modes = OpenOptions::default();
    for mode in list.iter() {
        match mode {
            atom!("read") => modes.read = true,
            atom!("write") => modes.write = true,
            atom!("append") => modes.append = true,
            atom!("exclusive") => modes.exclusive = true,
            atom!("sync") => modes.sync = true,
            atom!("directory") => modes.directory = true,
            // The others are for the layers above.
            _ => {}
        }
    }
    modes.write |= modes.append || modes.exclusive;
    modes.read |= !modes.write;
    modes
}

fn open_path(path: &Path, modes: OpenOptions) -> io::Result<File> {
    match embedded_files::find(path) {
        Some(_) if modes.write => Err(Errno::EROFS.into()),
        Some(Entry::File(contents)) => embedded_files::open(contents),
        Some(Entry::Folder(_)) => Err(Errno::EISDIR.into()),
        None => joist_sys::fs::open(path, modes)
            .map_err(|error| embedded_files::adjust_error(path, error)),
    }
}

async fn open<'p>(env: Env<'p>, name: Term<'p>, modes: Term<'p>) -> NativeResult<'p> {
    let (path, modes) = (path(name)?, parse_modes(modes));
    let kind = fs::metadata(&path).ok().map(|metadata| metadata.file_type());
    let is_folder = kind.is_some_and(|kind| kind.is_dir());
    if is_folder && !modes.directory && !modes.exclusive {
        return Ok(errno::error(env.heap(), atom!("eisdir")));
    }
    let is_regular = kind.is_none_or(|kind| kind.is_file());
    let file = run(env, is_regular || is_folder, move || open_path(&path, modes)).await;
    Ok(errno::reply(env.heap(), file, |file| Handle::open(env, file, is_regular && !modes.sync)))
}

/// The handle owns a duplicate, so that closing it cannot close what the runtime itself has open.
fn adopt<'p>(env: Env<'p>, number: Term<'p>) -> NativeResult<'p> {
    let file =
        Descriptor::duplicate(number.as_integer().or_badarg()?).and_then(Descriptor::into_file);
    Ok(errno::reply(env.heap(), file, |file| {
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        Handle::open(env, file, is_regular)
    }))
}

/// An offset or a size. One that is negative or too large gives `{error, einval}`, not `badarg`.
fn amount<'p>(number: Term<'_>) -> Result<io::Result<u64>, Failure<'p>> {
    number.is_integer().then_some(()).or_badarg()?;
    let valid = number.as_integer::<i64>().and_then(|number| u64::try_from(number).ok());
    Ok(valid.ok_or(Errno::EINVAL.into()))
}

/// Reads until it has `size` bytes or meets the end. Memory is taken as data arrives.
fn fill(mut file: &File, offset: Option<u64>, size: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, mut filled) = (Vec::new(), 0);
    while (filled as u64) < size {
        if filled == bytes.len() {
            bytes.resize(size.min(QUICK_BYTES.max(2 * filled as u64)) as usize, 0);
        }
        let room = &mut bytes[filled..];
        let outcome = match offset {
            Some(offset) => joist_sys::fs::read_at(file, room, offset + filled as u64),
            None => file.read(room),
        };
        match outcome {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

async fn read_from<'p>(
    env: Env<'p>,
    file: Term<'p>,
    range: io::Result<(Option<u64>, u64)>,
) -> NativeResult<'p> {
    let (offset, size) = match range {
        Ok(range) => range,
        Err(error) => return Ok(status(env.heap(), Err(error))),
    };
    let bytes = handle(file)?.run(env, size, move |file| fill(file, offset, size)).await;
    Ok(errno::reply(env.heap(), bytes, |bytes| {
        let is_at_end = bytes.is_empty() && size > 0;
        if is_at_end { atom!("eof") } else { errno::ok(env.heap(), into_binary(env, bytes)) }
    }))
}

async fn read<'p>(env: Env<'p>, file: Term<'p>, size: Term<'p>) -> NativeResult<'p> {
    read_from(env, file, amount(size)?.map(|size| (None, size))).await
}

async fn read_at<'p>(
    env: Env<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    size: Term<'p>,
) -> NativeResult<'p> {
    let (offset, size) = (amount(offset)?, amount(size)?);
    read_from(env, file, offset.and_then(|offset| Ok((Some(offset), size?)))).await
}

/// Reads a size and an offset, and then the bytes that they describe, as `dets` does.
async fn read_indirectly<'p>(
    env: Env<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    limit: Term<'p>,
) -> NativeResult<'p> {
    let (offset, limit) = (amount(offset)?, amount(limit)?);
    let read = move |file: &File| {
        let (offset, limit) = (offset?, limit?);
        let Ok(header) = <[u8; 8]>::try_from(fill(file, Some(offset), 8)?) else { return Ok(None) };
        let header = u64::from_be_bytes(header);
        let (size, start) = (header >> 32, header & u64::from(u32::MAX));
        (size <= limit).then(|| Ok((size, start, fill(file, Some(start), size)?))).transpose()
    };
    Ok(errno::reply(env.heap(), handle(file)?.run(env, 0, read).await, |found| {
        let Some((size, start, bytes)) = found else { return atom!("eof") };
        let data = if bytes.is_empty() { atom!("eof") } else { env.binary(&bytes) };
        errno::ok(env.heap(), env.tuple(&[env.integer(size), env.integer(start), data]))
    }))
}

async fn write<'p>(env: Env<'p>, file: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let (handle, bytes) = (handle(file)?, WriteQueue::packet(data, 0).ok().or_badarg()?);
    let written =
        handle.run(env, bytes.len() as u64, move |file| bytes.write_all(file.as_descriptor()));
    Ok(status(env.heap(), written.await))
}

async fn write_at<'p>(
    env: Env<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    data: Term<'p>,
) -> NativeResult<'p> {
    let (offset, bytes) = (amount(offset)?, iodata::to_bytes(data).or_badarg()?.into_owned());
    let size = bytes.len() as u64;
    let write = move |file: &File| joist_sys::fs::write_all_at(file, &bytes, offset?);
    Ok(status(env.heap(), handle(file)?.run(env, size, write).await))
}

async fn seek<'p>(
    env: Env<'p>,
    file: Term<'p>,
    origin: Term<'p>,
    offset: Term<'p>,
) -> NativeResult<'p> {
    let distance = offset.as_integer().or_badarg()?;
    let target = match origin {
        atom!("bof") => amount(offset)?.map(SeekFrom::Start),
        atom!("cur") => Ok(SeekFrom::Current(distance)),
        atom!("eof") => Ok(SeekFrom::End(distance)),
        _ => return Err(Failure::Badarg),
    };
    let position = handle(file)?.run(env, 0, move |mut file| file.seek(target?)).await;
    Ok(errno::reply(env.heap(), position, |position| errno::ok(env.heap(), env.integer(position))))
}

async fn sync<'p>(env: Env<'p>, file: Term<'p>, only_data: Term<'p>) -> NativeResult<'p> {
    let operation = if only_data == Term::small(0) { File::sync_all } else { File::sync_data };
    Ok(status(env.heap(), handle(file)?.run(env, u64::MAX, operation).await))
}

async fn truncate<'p>(env: Env<'p>, file: Term<'p>) -> NativeResult<'p> {
    let cut =
        |mut file: &File| file.stream_position().and_then(|end| joist_sys::fs::truncate(file, end));
    Ok(status(env.heap(), handle(file)?.run(env, 0, cut).await))
}

async fn allocate<'p>(
    env: Env<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    size: Term<'p>,
) -> NativeResult<'p> {
    let (offset, size) = (amount(offset)?, amount(size)?);
    let reserve = move |file: &File| joist_sys::fs::allocate(file, offset?, size?);
    Ok(status(env.heap(), handle(file)?.run(env, u64::MAX, reserve).await))
}

fn advise<'p>(
    env: Env<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    size: Term<'p>,
    advice: Term<'p>,
) -> NativeResult<'p> {
    let (offset, size, file) = (amount(offset)?, amount(size)?, handle(file)?.file());
    Ok(status(env.heap(), file.and_then(|file| pass_advice(&file, offset?, size?, advice))))
}

fn pass_advice(file: &File, offset: u64, size: u64, advice: Term<'_>) -> io::Result<()> {
    let advice = match advice {
        atom!("normal") => Advice::Normal,
        atom!("sequential") => Advice::Sequential,
        atom!("random") => Advice::Random,
        atom!("no_reuse") => Advice::NoReuse,
        atom!("will_need") => Advice::WillNeed,
        atom!("dont_need") => Advice::DontNeed,
        _ => return Err(Errno::EINVAL.into()),
    };
    joist_sys::fs::advise(file, offset, size, advice)
}
