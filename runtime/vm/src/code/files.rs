//! The files that the executable carries: `priv` folders, and in an open program its applications.
//!
//! The build puts `{Index, Contents}` under the key `files` of the program's data. The index is a
//! tuple of `{Path, Offset, Size, Mode, Time}`, in the order of the paths, whose parts are joined by
//! `/`.

use super::program;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct File {
    pub path: &'static [u8],
    /// Its permission bits.
    pub mode: u32,
    /// In seconds since 1970, if it has a time of its own.
    pub modified: Option<i64>,
    /// The binary that holds all files, and this one's place in it.
    contents: Term<'static>,
    offset: usize,
    size: usize,
}

impl File {
    /// A folder that may be empty is in the index as a path that ends with its slash.
    pub fn is_folder(self) -> bool {
        self.path.ends_with(b"/")
    }

    pub fn bytes(self) -> &'static [u8] {
        &bytes_of(self.contents)[self.offset..][..self.size]
    }

    /// It shares the executable's bytes.
    pub fn binary(self, heap: Heap<'_>) -> Term<'_> {
        heap.sub_bits(self.contents, 8 * self.offset, 8 * self.size)
    }
}

fn bytes_of(binary: Term<'static>) -> &'static [u8] {
    binary.as_bits().and_then(Bits::as_bytes).unwrap_or_default()
}

/// In the order of their paths, from the first whose path is not before `least`.
pub fn from(least: &[u8]) -> impl Iterator<Item = File> {
    let archive = program::datum(atom!("files")).and_then(Term::as_array);
    let [index, contents] = archive.unwrap_or([Term::NIL; 2]);
    let file = move |row: &Term<'static>| {
        let [path, offset, size, mode, time] = row.as_array()?;
        Some(File {
            path: bytes_of(path),
            mode: mode.as_integer()?,
            modified: time.as_integer(),
            contents,
            offset: offset.as_usize()?,
            size: size.as_usize()?,
        })
    };
    let rows = index.as_tuple().unwrap_or_default();
    let first = rows.partition_point(|row| file(row).is_some_and(|file| file.path < least));
    rows[first..].iter().filter_map(file)
}
