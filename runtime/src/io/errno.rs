//! The host's errors as the atoms that OTP gives them.

use std::io;

use crate::prelude::*;

macro_rules! by_number {
    ($number:expr; $($constant:ident $name:tt,)*) => {
        match $number {
            $(libc::$constant => atom!($name),)*
            _ => atom!("unknown"),
        }
    };
}

pub fn name(error: &io::Error) -> Atom {
    by_number! { error.raw_os_error().unwrap_or(libc::EINVAL);
        E2BIG "e2big", EACCES "eacces", EADDRINUSE "eaddrinuse", EADDRNOTAVAIL "eaddrnotavail",
        EAFNOSUPPORT "eafnosupport", EAGAIN "eagain", EALREADY "ealready", EBADF "ebadf",
        EBADMSG "ebadmsg", EBUSY "ebusy", ECANCELED "ecanceled", ECHILD "echild",
        ECONNABORTED "econnaborted", ECONNREFUSED "econnrefused", ECONNRESET "econnreset",
        EDEADLK "edeadlk", EDESTADDRREQ "edestaddrreq", EDOM "edom", EDQUOT "edquot",
        EEXIST "eexist", EFAULT "efault", EFBIG "efbig", EHOSTDOWN "ehostdown",
        EHOSTUNREACH "ehostunreach", EILSEQ "eilseq", EINPROGRESS "einprogress", EINTR "eintr",
        EINVAL "einval", EIO "eio", EISCONN "eisconn", EISDIR "eisdir", ELOOP "eloop",
        EMFILE "emfile", EMLINK "emlink", EMSGSIZE "emsgsize", EMULTIHOP "emultihop",
        ENAMETOOLONG "enametoolong", ENETDOWN "enetdown", ENETRESET "enetreset",
        ENETUNREACH "enetunreach", ENFILE "enfile", ENOBUFS "enobufs", ENODEV "enodev",
        ENOENT "enoent", ENOEXEC "enoexec", ENOLCK "enolck", ENOLINK "enolink", ENOMEM "enomem",
        ENOPROTOOPT "enoprotoopt", ENOSPC "enospc", ENOSYS "enosys", ENOTBLK "enotblk",
        ENOTCONN "enotconn", ENOTDIR "enotdir", ENOTEMPTY "enotempty", ENOTSOCK "enotsock",
        ENOTSUP "enotsup", ENOTTY "enotty", ENXIO "enxio", EOVERFLOW "eoverflow", EPERM "eperm",
        EPFNOSUPPORT "epfnosupport", EPIPE "epipe", EPROTO "eproto",
        EPROTONOSUPPORT "eprotonosupport", EPROTOTYPE "eprototype", ERANGE "erange",
        EROFS "erofs", ESHUTDOWN "eshutdown", ESOCKTNOSUPPORT "esocktnosupport",
        ESPIPE "espipe", ESRCH "esrch", ESTALE "estale", ETIMEDOUT "etimedout",
        ETXTBSY "etxtbsy", EXDEV "exdev",
    }
}

/// `{error, Reason}`.
pub fn error(heap: &Heap, reason: Atom) -> Term<'_> {
    heap.tuple(&[atom!("error"), reason])
}

/// What `convert` makes of a success, or else `{error, Posix}`.
pub fn reply<'p, T>(
    heap: &'p Heap,
    result: Result<T, impl Into<io::Error>>,
    convert: impl FnOnce(T) -> Term<'p>,
) -> Term<'p> {
    result.map_or_else(|failure| error(heap, name(&failure.into())), convert)
}

/// `ok` or `{error, Posix}`.
pub fn status(heap: &Heap, result: Result<(), impl Into<io::Error>>) -> Term<'_> {
    reply(heap, result, |()| atom!("ok"))
}

/// `{ok, Value}`.
pub fn ok<'p>(heap: &'p Heap, value: Term<'p>) -> Term<'p> {
    heap.tuple(&[atom!("ok"), value])
}
