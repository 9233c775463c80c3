//! The standard streams.

use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{FromRawHandle, IntoRawHandle};
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_UNKNOWN, GetFileType};
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

use super::console;
use super::descriptor::{BorrowedDescriptor, Kind, Object};

pub fn stdin() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(Object::Standard(Stream::Input))
}

pub fn stdout() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(Object::Standard(Stream::Output))
}

pub fn stderr() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(Object::Standard(Stream::Error))
}

/// Opens `NUL` in the place of each standard stream that the program was not given.
pub fn fill_closed_streams() {
    for stream in Stream::ALL.into_iter().filter(|it| it.file_type() == FILE_TYPE_UNKNOWN) {
        // If this fails, so does each use of the stream.
        if let Ok(null) = File::options().read(true).write(true).open("NUL") {
            // SAFETY: the handle is never closed.
            unsafe { SetStdHandle(stream.id(), null.into_raw_handle()) };
        }
    }
}

/// Each has the number that it has in C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Input,
    Output,
    Error,
}

impl Stream {
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::Error];

    fn id(self) -> u32 {
        [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE][self as usize]
    }

    pub fn handle(self) -> HANDLE {
        // SAFETY: the call has no precondition.
        unsafe { GetStdHandle(self.id()) }
    }

    fn file_type(self) -> u32 {
        // SAFETY: the call takes any handle.
        unsafe { GetFileType(self.handle()) }
    }

    pub fn file(self) -> ManuallyDrop<File> {
        // SAFETY: the runtime never closes the handle, and neither does this file.
        ManuallyDrop::new(unsafe { File::from_raw_handle(self.handle()) })
    }

    pub fn kind(self) -> Kind {
        static KINDS: [OnceLock<Kind>; 3] = [const { OnceLock::new() }; 3];
        *KINDS[self as usize].get_or_init(|| match self.file_type() {
            FILE_TYPE_DISK => Kind::RegularFile,
            _ if console::mode(self).is_some() => Kind::Terminal,
            _ => Kind::Other,
        })
    }

    pub fn write(self, bytes: &[u8]) -> io::Result<usize> {
        match self.kind() {
            Kind::Terminal => console::write(self, bytes),
            _ => self.file().write(bytes),
        }
    }

    /// A subprocess then has the stream only if it is given it.
    pub fn hide_from_children(self) {
        // SAFETY: the call takes any handle.
        unsafe { SetHandleInformation(self.handle(), HANDLE_FLAG_INHERIT, 0) };
    }
}
