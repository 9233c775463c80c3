//! Looks up host names and addresses through the system's resolver. Both calls block.

use std::ffi::{CString, OsString};
use std::net::{IpAddr, SocketAddr};
use std::ptr;

use socket2::SockAddr;
use windows_sys::Win32::Networking::WinSock::{
    ADDRINFOW, AI_CANONNAME, FreeAddrInfoW, GetAddrInfoW, GetNameInfoW, NI_MAXHOST, NI_NAMEREQD,
    SOCK_STREAM, WSATRY_AGAIN,
};

use super::address::read_ip;
use super::{Family, ResolveError, start_winsock};
use crate::os::os_string;

fn check(status: i32) -> Result<(), ResolveError> {
    match status {
        0 => Ok(()),
        WSATRY_AGAIN => Err(ResolveError::TryAgain),
        _ => Err(ResolveError::NotFound),
    }
}

fn c_string(name: OsString) -> CString {
    CString::new(os_string::into_bytes(name)).expect("it was read up to its first zero")
}

/// A host's canonical name, and its addresses without duplicates.
pub fn resolve_name(
    mut name: CString,
    family: Family,
) -> Result<(CString, Vec<IpAddr>), ResolveError> {
    start_winsock();
    let wide = os_string::to_utf16(name.as_bytes_with_nul());
    let hints = ADDRINFOW {
        ai_family: family.domain().into(),
        ai_socktype: SOCK_STREAM,
        ai_flags: AI_CANONNAME as i32,
        ..Default::default()
    };
    let (mut addresses, mut list) = (Vec::new(), ptr::null_mut());
    // SAFETY: the list that the call makes has valid pointers, and is read only until it is freed.
    unsafe {
        check(GetAddrInfoW(wide.as_ptr(), ptr::null(), &hints, &mut list))?;
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()) {
            if !entry.ai_canonname.is_null() {
                name = c_string(os_string::read_wide(entry.ai_canonname));
            }
            addresses.extend(read_ip(entry.ai_addr).filter(|ip| !addresses.contains(ip)));
        }
        FreeAddrInfoW(list);
    }
    Ok((name, addresses))
}

/// The name of the host that has this address.
pub fn resolve_address(ip: IpAddr) -> Result<CString, ResolveError> {
    start_winsock();
    let (address, mut name) = (SockAddr::from(SocketAddr::new(ip, 0)), [0; NI_MAXHOST as usize]);
    let (raw, length, flags) = (address.as_ptr().cast(), address.len(), NI_NAMEREQD as i32);
    // SAFETY: both buffers have the lengths given.
    check(unsafe {
        GetNameInfoW(raw, length, name.as_mut_ptr(), NI_MAXHOST, ptr::null_mut(), 0, flags)
    })?;
    Ok(c_string(os_string::from_wide(&name)))
}
