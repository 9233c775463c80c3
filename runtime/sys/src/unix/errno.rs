//! The system's error codes, under their POSIX names.

use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(i32);

macro_rules! errnos {
    ($($name:ident)*) => {
        impl Errno {
            $(pub const $name: Self = Self(libc::$name);)*
        }
    };
}

crate::common::with_errno_names!(errnos);

impl Errno {
    /// `None` if the error did not come from the system.
    #[inline]
    pub fn of(error: &io::Error) -> Option<Self> {
        error.raw_os_error().map(Self)
    }

    pub fn from_number(number: i32) -> Self {
        Self(number)
    }

    /// The system's own number, for showing to a user.
    #[inline]
    pub fn number(self) -> i32 {
        self.0
    }

    /// Not a `From`, which would put rustix in this crate's interface.
    #[inline]
    pub(crate) fn from_rustix(error: rustix::io::Errno) -> Self {
        Self(error.raw_os_error())
    }
}

impl From<Errno> for io::Error {
    #[inline]
    fn from(error: Errno) -> Self {
        Self::from_raw_os_error(error.0)
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        io::Error::from(*self).fmt(formatter)
    }
}
