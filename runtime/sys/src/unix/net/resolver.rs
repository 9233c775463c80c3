//! Looks up host names and addresses through the C library's resolver. Both calls block.

use std::ffi::{CStr, CString, c_char, c_int};
use std::net::{IpAddr, SocketAddr};
use std::ptr;

use socket2::SockAddr;

use super::address::read_ip;
use super::{Family, ResolveError};

fn check(status: c_int) -> Result<(), ResolveError> {
    match status {
        0 => Ok(()),
        libc::EAI_AGAIN => Err(ResolveError::TryAgain),
        _ => Err(ResolveError::NotFound),
    }
}

/// A host's canonical name, and its addresses without duplicates.
pub fn resolve_name(
    mut name: CString,
    family: Family,
) -> Result<(CString, Vec<IpAddr>), ResolveError> {
    let mut addresses = Vec::new();
    // SAFETY: zeros are valid hints. The list that the call makes has valid pointers, and is read
    // only until it is freed.
    unsafe {
        let hints = libc::addrinfo {
            ai_family: family.domain().into(),
            ai_socktype: libc::SOCK_STREAM,
            ai_flags: libc::AI_CANONNAME,
            ..std::mem::zeroed()
        };
        let mut list = ptr::null_mut();
        check(libc::getaddrinfo(name.as_ptr(), ptr::null(), &hints, &mut list))?;
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()) {
            if !entry.ai_canonname.is_null() {
                name = CStr::from_ptr(entry.ai_canonname).into();
            }
            addresses.extend(read_ip(entry.ai_addr).filter(|ip| !addresses.contains(ip)));
        }
        libc::freeaddrinfo(list);
    }
    Ok((name, addresses))
}

/// The name of the host that has this address.
pub fn resolve_address(ip: IpAddr) -> Result<CString, ResolveError> {
    let address = SockAddr::from(SocketAddr::new(ip, 0));
    let mut name = [0 as c_char; libc::NI_MAXHOST as usize];
    let (start, flags) = (name.as_mut_ptr(), libc::NI_NAMEREQD);
    // SAFETY: both buffers have the lengths given, and on success the name ends with a zero.
    unsafe {
        let (raw, length) = (address.as_ptr().cast(), address.len());
        check(libc::getnameinfo(raw, length, start, libc::NI_MAXHOST, ptr::null_mut(), 0, flags))?;
        Ok(CStr::from_ptr(start).into())
    }
}
