//! Turns the system's errors into OTP's atoms, and results into `ok` and `error` tuples.

use std::io;

use joist_sys::Errno;

use crate::prelude::*;

pub fn name(error: &io::Error) -> Atom {
    match Errno::of(error).unwrap_or(Errno::EINVAL) {
        Errno::E2BIG => atom!("e2big"),
        Errno::EACCES => atom!("eacces"),
        Errno::EADDRINUSE => atom!("eaddrinuse"),
        Errno::EADDRNOTAVAIL => atom!("eaddrnotavail"),
        Errno::EAFNOSUPPORT => atom!("eafnosupport"),
        Errno::EAGAIN => atom!("eagain"),
        Errno::EALREADY => atom!("ealready"),
        Errno::EBADF => atom!("ebadf"),
        Errno::EBADMSG => atom!("ebadmsg"),
        Errno::EBUSY => atom!("ebusy"),
        Errno::ECANCELED => atom!("ecanceled"),
        Errno::ECHILD => atom!("echild"),
        Errno::ECONNABORTED => atom!("econnaborted"),
        Errno::ECONNREFUSED => atom!("econnrefused"),
        Errno::ECONNRESET => atom!("econnreset"),
        Errno::EDEADLK => atom!("edeadlk"),
        Errno::EDESTADDRREQ => atom!("edestaddrreq"),
        Errno::EDOM => atom!("edom"),
        Errno::EDQUOT => atom!("edquot"),
        Errno::EEXIST => atom!("eexist"),
        Errno::EFAULT => atom!("efault"),
        Errno::EFBIG => atom!("efbig"),
        Errno::EHOSTDOWN => atom!("ehostdown"),
        Errno::EHOSTUNREACH => atom!("ehostunreach"),
        Errno::EILSEQ => atom!("eilseq"),
        Errno::EINPROGRESS => atom!("einprogress"),
        Errno::EINTR => atom!("eintr"),
        Errno::EINVAL => atom!("einval"),
        Errno::EIO => atom!("eio"),
        Errno::EISCONN => atom!("eisconn"),
        Errno::EISDIR => atom!("eisdir"),
        Errno::ELOOP => atom!("eloop"),
        Errno::EMFILE => atom!("emfile"),
        Errno::EMLINK => atom!("emlink"),
        Errno::EMSGSIZE => atom!("emsgsize"),
        Errno::EMULTIHOP => atom!("emultihop"),
        Errno::ENAMETOOLONG => atom!("enametoolong"),
        Errno::ENETDOWN => atom!("enetdown"),
        Errno::ENETRESET => atom!("enetreset"),
        Errno::ENETUNREACH => atom!("enetunreach"),
        Errno::ENFILE => atom!("enfile"),
        Errno::ENOBUFS => atom!("enobufs"),
        Errno::ENODEV => atom!("enodev"),
        Errno::ENOENT => atom!("enoent"),
        Errno::ENOEXEC => atom!("enoexec"),
        Errno::ENOLCK => atom!("enolck"),
        Errno::ENOLINK => atom!("enolink"),
        Errno::ENOMEM => atom!("enomem"),
        Errno::ENOPROTOOPT => atom!("enoprotoopt"),
        Errno::ENOSPC => atom!("enospc"),
        Errno::ENOSYS => atom!("enosys"),
        Errno::ENOTBLK => atom!("enotblk"),
        Errno::ENOTCONN => atom!("enotconn"),
        Errno::ENOTDIR => atom!("enotdir"),
        Errno::ENOTEMPTY => atom!("enotempty"),
        Errno::ENOTSOCK => atom!("enotsock"),
        Errno::ENOTSUP => atom!("enotsup"),
        Errno::ENOTTY => atom!("enotty"),
        Errno::ENXIO => atom!("enxio"),
        Errno::EOVERFLOW => atom!("eoverflow"),
        Errno::EPERM => atom!("eperm"),
        Errno::EPFNOSUPPORT => atom!("epfnosupport"),
        Errno::EPIPE => atom!("epipe"),
        Errno::EPROTO => atom!("eproto"),
        Errno::EPROTONOSUPPORT => atom!("eprotonosupport"),
        Errno::EPROTOTYPE => atom!("eprototype"),
        Errno::ERANGE => atom!("erange"),
        Errno::EROFS => atom!("erofs"),
        Errno::ESHUTDOWN => atom!("eshutdown"),
        Errno::ESOCKTNOSUPPORT => atom!("esocktnosupport"),
        Errno::ESPIPE => atom!("espipe"),
        Errno::ESRCH => atom!("esrch"),
        Errno::ESTALE => atom!("estale"),
        Errno::ETIMEDOUT => atom!("etimedout"),
        Errno::ETXTBSY => atom!("etxtbsy"),
        Errno::EXDEV => atom!("exdev"),
        _ => atom!("unknown"),
    }
}

/// `{error, Reason}`.
pub fn error(heap: Heap<'_>, reason: Atom) -> Term<'_> {
    heap.tuple(&[atom!("error"), reason])
}

/// What `convert` makes of a success, or else `{error, Posix}`.
pub fn reply<'p, T>(
    heap: Heap<'p>,
    result: Result<T, impl Into<io::Error>>,
    convert: impl FnOnce(T) -> Term<'p>,
) -> Term<'p> {
    result.map_or_else(|failure| error(heap, name(&failure.into())), convert)
}

/// `ok` or `{error, Posix}`.
pub fn status(heap: Heap<'_>, result: Result<(), impl Into<io::Error>>) -> Term<'_> {
    reply(heap, result, |()| atom!("ok"))
}

/// `{ok, Value}`.
pub fn ok<'p>(heap: Heap<'p>, value: Term<'p>) -> Term<'p> {
    heap.tuple(&[atom!("ok"), value])
}
