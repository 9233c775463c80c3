//! The system's error codes, under the POSIX names that OTP gives them.

use std::{fmt, io};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Networking::WinSock::*;

/// Several of the system's codes have one name, and some names have no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(Name);

macro_rules! errnos {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::upper_case_acronyms)]
        enum Name { $($name),* }

        impl Errno {
            $(pub const $name: Self = Self(Name::$name);)*
        }
    };
}

crate::common::with_errno_names!(errnos);

macro_rules! codes {
    ($($name:ident: $($code:ident)+;)*) => { &[$($((Errno::$name, $code as i32)),+),*] };
}

/// Any other code is `EIO`.
const CODES: &[(Errno, i32)] = codes! {
    E2BIG: ERROR_BAD_LENGTH ERROR_BUFFER_OVERFLOW;
    EACCES: ERROR_ACCESS_DENIED ERROR_INVALID_ACCESS ERROR_CURRENT_DIRECTORY ERROR_SHARING_VIOLATION
        ERROR_LOCK_VIOLATION ERROR_INVALID_PASSWORD ERROR_DRIVE_LOCKED ERROR_DELETE_PENDING
        ERROR_ELEVATION_REQUIRED WSAEACCES;
    EADDRINUSE: WSAEADDRINUSE;
    EADDRNOTAVAIL: WSAEADDRNOTAVAIL;
    EAFNOSUPPORT: WSAEAFNOSUPPORT;
    EAGAIN: WSAEWOULDBLOCK ERROR_NO_PROC_SLOTS;
    EALREADY: WSAEALREADY;
    EBADF: ERROR_INVALID_HANDLE WSAEBADF;
    EBUSY: ERROR_BUSY ERROR_ALREADY_ASSIGNED ERROR_PIPE_BUSY;
    ECANCELED: ERROR_OPERATION_ABORTED;
    ECONNABORTED: WSAECONNABORTED;
    ECONNREFUSED: WSAECONNREFUSED;
    ECONNRESET: WSAECONNRESET;
    EDESTADDRREQ: WSAEDESTADDRREQ;
    EDQUOT: ERROR_DISK_QUOTA_EXCEEDED;
    EEXIST: ERROR_FILE_EXISTS ERROR_ALREADY_EXISTS ERROR_CANNOT_MAKE;
    EFAULT: WSAEFAULT;
    EFBIG: ERROR_FILE_TOO_LARGE;
    EHOSTDOWN: WSAEHOSTDOWN;
    EHOSTUNREACH: WSAEHOSTUNREACH;
    EINPROGRESS: WSAEINPROGRESS;
    EINTR: WSAEINTR;
    EINVAL: ERROR_INVALID_PARAMETER ERROR_INVALID_FUNCTION ERROR_INVALID_DATA ERROR_NEGATIVE_SEEK
        ERROR_INVALID_TARGET_HANDLE ERROR_INVALID_CATEGORY ERROR_NOT_A_REPARSE_POINT WSAEINVAL;
    EIO: ERROR_IO_DEVICE;
    EISCONN: WSAEISCONN;
    EMFILE: ERROR_TOO_MANY_OPEN_FILES ERROR_SHARING_BUFFER_EXCEEDED ERROR_NO_MORE_SEARCH_HANDLES
        WSAEMFILE;
    EMLINK: ERROR_TOO_MANY_LINKS ERROR_CANT_RESOLVE_FILENAME;
    EMSGSIZE: WSAEMSGSIZE;
    ENAMETOOLONG: ERROR_FILENAME_EXCED_RANGE;
    ENETDOWN: WSAENETDOWN;
    ENETRESET: WSAENETRESET;
    ENETUNREACH: WSAENETUNREACH;
    ENOBUFS: WSAENOBUFS;
    ENODEV: ERROR_NOT_DOS_DISK ERROR_GEN_FAILURE;
    ENOENT: ERROR_FILE_NOT_FOUND ERROR_PATH_NOT_FOUND ERROR_NO_MORE_FILES ERROR_INVALID_NAME
        ERROR_BAD_PATHNAME;
    ENOEXEC: ERROR_BAD_FORMAT ERROR_BAD_EXE_FORMAT ERROR_EXE_MACHINE_TYPE_MISMATCH;
    ENOMEM: ERROR_NOT_ENOUGH_MEMORY ERROR_OUTOFMEMORY ERROR_OUT_OF_STRUCTURES;
    ENOPROTOOPT: WSAENOPROTOOPT;
    ENOSPC: ERROR_DISK_FULL ERROR_HANDLE_DISK_FULL;
    ENOTCONN: WSAENOTCONN;
    ENOTDIR: ERROR_DIRECTORY;
    ENOTEMPTY: ERROR_DIR_NOT_EMPTY;
    ENOTSOCK: WSAENOTSOCK;
    ENOTSUP: ERROR_NOT_SUPPORTED ERROR_CALL_NOT_IMPLEMENTED WSAEOPNOTSUPP;
    ENXIO: ERROR_INVALID_DRIVE ERROR_BAD_UNIT ERROR_NOT_READY ERROR_REM_NOT_LIST ERROR_DUP_NAME
        ERROR_BAD_NETPATH ERROR_NETWORK_BUSY ERROR_DEV_NOT_EXIST ERROR_BAD_NET_NAME;
    EPERM: ERROR_PRIVILEGE_NOT_HELD;
    EPFNOSUPPORT: WSAEPFNOSUPPORT;
    EPIPE: ERROR_BROKEN_PIPE ERROR_NO_DATA ERROR_PIPE_NOT_CONNECTED ERROR_HANDLE_EOF WSAESHUTDOWN;
    EPROTONOSUPPORT: WSAEPROTONOSUPPORT;
    EPROTOTYPE: WSAEPROTOTYPE;
    EROFS: ERROR_WRITE_PROTECT;
    ESOCKTNOSUPPORT: WSAESOCKTNOSUPPORT;
    ESPIPE: ERROR_SEEK ERROR_SEEK_ON_DEVICE ERROR_SECTOR_NOT_FOUND;
    ETIMEDOUT: WSAETIMEDOUT ERROR_SEM_TIMEOUT;
    EXDEV: ERROR_NOT_SAME_DEVICE;
};

impl Errno {
    /// `None` if the error did not come from the system.
    pub fn of(error: &io::Error) -> Option<Self> {
        let named = || error.get_ref()?.downcast_ref().copied();
        error.raw_os_error().map(Self::from_number).or_else(named)
    }

    pub fn from_number(number: i32) -> Self {
        CODES.iter().find(|code| code.1 == number).map_or(Self::EIO, |code| code.0)
    }

    /// The system's own number, for showing to a user.
    pub fn number(self) -> i32 {
        self.code().unwrap_or(ERROR_UNIDENTIFIED_ERROR as i32)
    }

    fn code(self) -> Option<i32> {
        CODES.iter().find(|code| code.0 == self).map(|code| code.1)
    }

    /// The standard library makes its own errors only for bad input, such as a zero in a name.
    pub(super) fn from_io(error: io::Error) -> Self {
        Self::of(&error).unwrap_or(Self::EINVAL)
    }
}

impl From<Errno> for io::Error {
    fn from(error: Errno) -> Self {
        error.code().map_or_else(|| Self::other(error), Self::from_raw_os_error)
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code() {
            Some(code) => io::Error::from_raw_os_error(code).fmt(formatter),
            None => write!(formatter, "{:?}", self.0),
        }
    }
}

impl std::error::Error for Errno {}

/// For a call that returns zero when it fails.
pub(super) fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For a call of Winsock, which returns a negative number when it fails.
pub(super) fn check_socket(result: i32) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::last_os_error())
}

pub(super) fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}
