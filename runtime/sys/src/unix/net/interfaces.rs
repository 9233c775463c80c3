//! Lists the machine's network interfaces.

use std::ffi::{CStr, c_int};
use std::{io, ptr};

use super::Interface;
use super::address::read_ip;
use crate::os::kernel::net::{hardware_address, other_end};

pub fn interfaces() -> io::Result<Vec<Interface>> {
    // SAFETY: the list that the call makes has valid pointers, and is read only until it is freed.
    unsafe {
        let mut list = ptr::null_mut();
        if libc::getifaddrs(&mut list) != 0 {
            return Err(io::Error::last_os_error());
        }
        let entries = std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref());
        let found = entries.map(|entry| read_entry(entry)).collect();
        libc::freeifaddrs(list);
        Ok(found)
    }
}

/// # Safety
/// The entry is one that `getifaddrs` returned.
unsafe fn read_entry(entry: &libc::ifaddrs) -> Interface {
    let has = |flag| entry.ifa_flags as c_int & flag != 0;
    // SAFETY: the caller's promise.
    unsafe {
        let mut interface = Interface {
            name: CStr::from_ptr(entry.ifa_name).to_bytes().into(),
            index: libc::if_nametoindex(entry.ifa_name),
            flags: entry.ifa_flags,
            is_up: has(libc::IFF_UP),
            is_broadcast: has(libc::IFF_BROADCAST),
            is_loopback: has(libc::IFF_LOOPBACK),
            is_point_to_point: has(libc::IFF_POINTOPOINT),
            is_running: has(libc::IFF_RUNNING),
            is_multicast: has(libc::IFF_MULTICAST),
            ..Interface::default()
        };
        interface.hardware_address = hardware_address(entry.ifa_addr);
        if interface.hardware_address.is_some() {
            return interface;
        }
        if interface.is_broadcast {
            interface.broadcast_address = read_ip(other_end(entry));
        } else if interface.is_point_to_point {
            interface.destination_address = read_ip(other_end(entry));
        }
        interface.address = read_ip(entry.ifa_addr);
        interface.netmask = read_ip(entry.ifa_netmask);
        interface
    }
}
