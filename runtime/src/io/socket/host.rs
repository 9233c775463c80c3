//! Names and addresses, through the C library's resolver, and the host's network interfaces.

use std::ffi::{CStr, CString, c_char, c_int};
use std::net::{IpAddr, SocketAddr};
use std::{io, ptr};

use socket2::SockAddr;

use super::address::{ip_term, parse_ip};
use crate::io::{errno, locale};
use crate::prelude::*;
use crate::scheduler;

natives! {
    task "joist" "resolve_name" 2 => resolve_name;
    task "joist" "resolve_address" 1 => resolve_address;
    leaf "joist" "host_name" 0 => |process| {
        Ok(locale::decode(process, rustix::system::uname().nodename().to_bytes()))
    };
    leaf "joist" "interfaces" 0 => |process| {
        Ok(errno::reply(process, interfaces(process), |list| errno::ok(process, list)))
    };
}

/// `{ok, CanonicalName, Addresses}` or `{error, Reason}`.
fn reply(heap: &Heap, found: Result<(CString, Vec<IpAddr>), c_int>) -> Term<'_> {
    match found {
        Ok((name, addresses)) => {
            let addresses = heap.list(addresses.into_iter().map(|ip| ip_term(heap, ip)));
            heap.tuple(&[atom!("ok"), locale::decode(heap, name.as_bytes()), addresses])
        }
        Err(libc::EAI_AGAIN) => errno::error(heap, atom!("try_again")),
        Err(_) => errno::error(heap, atom!("notfound")),
    }
}

async fn resolve_name<'p>(
    process: &'p Process,
    name: Term<'p>,
    family: Term<'p>,
) -> NativeResult<'p> {
    let name = locale::encode(name).and_then(|name| CString::new(name).ok()).or_badarg()?;
    let family = if family == atom!("inet6") { libc::AF_INET6 } else { libc::AF_INET };
    Ok(reply(process, scheduler::run_blocking(process, move || addresses_of(name, family)).await))
}

async fn resolve_address<'p>(process: &'p Process, ip: Term<'p>) -> NativeResult<'p> {
    let ip = parse_ip(ip).or_badarg()?;
    Ok(reply(process, scheduler::run_blocking(process, move || Ok((name_of(ip)?, vec![ip]))).await))
}

fn addresses_of(mut name: CString, family: c_int) -> Result<(CString, Vec<IpAddr>), c_int> {
    let mut addresses = Vec::new();
    // SAFETY: zeros are valid hints. The list that the call makes is read only until it is freed,
    // and the host vouches for its pointers.
    unsafe {
        let hints = libc::addrinfo {
            ai_family: family,
            ai_socktype: libc::SOCK_STREAM,
            ai_flags: libc::AI_CANONNAME,
            ..std::mem::zeroed()
        };
        let mut list = ptr::null_mut();
        match libc::getaddrinfo(name.as_ptr(), ptr::null(), &hints, &mut list) {
            0 => {}
            status => return Err(status),
        }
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

fn name_of(ip: IpAddr) -> Result<CString, c_int> {
    let address = SockAddr::from(SocketAddr::new(ip, 0));
    let mut name = [0 as c_char; libc::NI_MAXHOST as usize];
    let (start, flags) = (name.as_mut_ptr(), libc::NI_NAMEREQD);
    // SAFETY: both buffers have the lengths given, and on success the name ends with a zero.
    unsafe {
        let (raw, length) = (address.as_ptr().cast(), address.len());
        match libc::getnameinfo(raw, length, start, libc::NI_MAXHOST, ptr::null_mut(), 0, flags) {
            0 => Ok(CStr::from_ptr(start).into()),
            status => Err(status),
        }
    }
}

/// # Safety
/// The address is null, or as long as its family needs.
unsafe fn read_ip(address: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match c_int::from(address.as_ref()?.sa_family) {
            libc::AF_INET => {
                let address = address.cast::<libc::sockaddr_in>().read_unaligned();
                Some(address.sin_addr.s_addr.to_ne_bytes().into())
            }
            libc::AF_INET6 => {
                Some(address.cast::<libc::sockaddr_in6>().read_unaligned().sin6_addr.s6_addr.into())
            }
            _ => None,
        }
    }
}

const FLAGS: [(c_int, Atom); 6] = [
    (libc::IFF_UP, atom!("up")),
    (libc::IFF_BROADCAST, atom!("broadcast")),
    (libc::IFF_LOOPBACK, atom!("loopback")),
    (libc::IFF_POINTOPOINT, atom!("pointtopoint")),
    (libc::IFF_RUNNING, atom!("running")),
    (libc::IFF_MULTICAST, atom!("multicast")),
];

/// `{Name, Flags, Addresses}` for each address of each interface.
fn interfaces(heap: &Heap) -> io::Result<Term<'_>> {
    let mut found = ListBuilder::new(heap);
    // SAFETY: as for the list of `getaddrinfo`.
    unsafe {
        let mut list = ptr::null_mut();
        if libc::getifaddrs(&mut list) != 0 {
            return Err(io::Error::last_os_error());
        }
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let name = locale::decode(heap, CStr::from_ptr(entry.ifa_name).to_bytes());
            let flags = FLAGS.into_iter().filter(|(flag, _)| entry.ifa_flags as c_int & flag != 0);
            let flags = heap.list(flags.map(|(_, name)| name));
            found.push(heap.tuple(&[name, flags, interface_addresses(heap, entry)]));
        }
        libc::freeifaddrs(list);
    }
    Ok(found.finish())
}

/// # Safety
/// The entry is one that `getifaddrs` gave.
unsafe fn interface_addresses<'p>(heap: &'p Heap, entry: &libc::ifaddrs) -> Term<'p> {
    let mut addresses =
        vec![(atom!("addr"), entry.ifa_addr), (atom!("netmask"), entry.ifa_netmask)];
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the caller's promise; an address of this family is that record.
        let link = unsafe { entry.ifa_addr.cast::<libc::sockaddr_ll>().as_ref() };
        if let Some(link) = link.filter(|link| c_int::from(link.sll_family) == libc::AF_PACKET) {
            let bytes = &link.sll_addr[..link.sll_addr.len().min(link.sll_halen.into())];
            return heap.list([heap.tuple(&[atom!("hwaddr"), heap.byte_list(bytes, Term::NIL)])]);
        }
        if entry.ifa_flags as c_int & libc::IFF_BROADCAST != 0 {
            addresses.push((atom!("broadaddr"), entry.ifa_ifu));
        } else if entry.ifa_flags as c_int & libc::IFF_POINTOPOINT != 0 {
            addresses.push((atom!("dstaddr"), entry.ifa_ifu));
        }
    }
    heap.list(addresses.into_iter().filter_map(|(key, address)| {
        // SAFETY: the caller's promise.
        Some(heap.tuple(&[key, ip_term(heap, unsafe { read_ip(address) }?)]))
    }))
}
