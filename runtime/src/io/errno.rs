//! The host's errors as the atoms that OTP gives them.

use std::io;

use crate::prelude::*;

pub fn name(error: &io::Error) -> Atom {
    match error.raw_os_error().unwrap_or(libc::EINVAL) {
        libc::E2BIG => atom!("e2big"),
        libc::EACCES => atom!("eacces"),
        libc::EADDRINUSE => atom!("eaddrinuse"),
        libc::EADDRNOTAVAIL => atom!("eaddrnotavail"),
        libc::EAFNOSUPPORT => atom!("eafnosupport"),
        libc::EAGAIN => atom!("eagain"),
        libc::EALREADY => atom!("ealready"),
        libc::EBADF => atom!("ebadf"),
        libc::EBADMSG => atom!("ebadmsg"),
        libc::EBUSY => atom!("ebusy"),
        libc::ECANCELED => atom!("ecanceled"),
        libc::ECHILD => atom!("echild"),
        libc::ECONNABORTED => atom!("econnaborted"),
        libc::ECONNREFUSED => atom!("econnrefused"),
        libc::ECONNRESET => atom!("econnreset"),
        libc::EDEADLK => atom!("edeadlk"),
        libc::EDESTADDRREQ => atom!("edestaddrreq"),
        libc::EDOM => atom!("edom"),
        libc::EDQUOT => atom!("edquot"),
        libc::EEXIST => atom!("eexist"),
        libc::EFAULT => atom!("efault"),
        libc::EFBIG => atom!("efbig"),
        libc::EHOSTDOWN => atom!("ehostdown"),
        libc::EHOSTUNREACH => atom!("ehostunreach"),
        libc::EILSEQ => atom!("eilseq"),
        libc::EINPROGRESS => atom!("einprogress"),
        libc::EINTR => atom!("eintr"),
        libc::EINVAL => atom!("einval"),
        libc::EIO => atom!("eio"),
        libc::EISCONN => atom!("eisconn"),
        libc::EISDIR => atom!("eisdir"),
        libc::ELOOP => atom!("eloop"),
        libc::EMFILE => atom!("emfile"),
        libc::EMLINK => atom!("emlink"),
        libc::EMSGSIZE => atom!("emsgsize"),
        libc::EMULTIHOP => atom!("emultihop"),
        libc::ENAMETOOLONG => atom!("enametoolong"),
        libc::ENETDOWN => atom!("enetdown"),
        libc::ENETRESET => atom!("enetreset"),
        libc::ENETUNREACH => atom!("enetunreach"),
        libc::ENFILE => atom!("enfile"),
        libc::ENOBUFS => atom!("enobufs"),
        libc::ENODEV => atom!("enodev"),
        libc::ENOENT => atom!("enoent"),
        libc::ENOEXEC => atom!("enoexec"),
        libc::ENOLCK => atom!("enolck"),
        libc::ENOLINK => atom!("enolink"),
        libc::ENOMEM => atom!("enomem"),
        libc::ENOPROTOOPT => atom!("enoprotoopt"),
        libc::ENOSPC => atom!("enospc"),
        libc::ENOSYS => atom!("enosys"),
        libc::ENOTBLK => atom!("enotblk"),
        libc::ENOTCONN => atom!("enotconn"),
        libc::ENOTDIR => atom!("enotdir"),
        libc::ENOTEMPTY => atom!("enotempty"),
        libc::ENOTSOCK => atom!("enotsock"),
        libc::ENOTSUP => atom!("enotsup"),
        libc::ENOTTY => atom!("enotty"),
        libc::ENXIO => atom!("enxio"),
        libc::EOVERFLOW => atom!("eoverflow"),
        libc::EPERM => atom!("eperm"),
        libc::EPFNOSUPPORT => atom!("epfnosupport"),
        libc::EPIPE => atom!("epipe"),
        libc::EPROTO => atom!("eproto"),
        libc::EPROTONOSUPPORT => atom!("eprotonosupport"),
        libc::EPROTOTYPE => atom!("eprototype"),
        libc::ERANGE => atom!("erange"),
        libc::EROFS => atom!("erofs"),
        libc::ESHUTDOWN => atom!("eshutdown"),
        libc::ESOCKTNOSUPPORT => atom!("esocktnosupport"),
        libc::ESPIPE => atom!("espipe"),
        libc::ESRCH => atom!("esrch"),
        libc::ESTALE => atom!("estale"),
        libc::ETIMEDOUT => atom!("etimedout"),
        libc::ETXTBSY => atom!("etxtbsy"),
        libc::EXDEV => atom!("exdev"),
        _ => atom!("unknown"),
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
