//! Lists the machine's network interfaces.

use std::io;
use std::iter::successors;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use windows_sys::Win32::Foundation::{ERROR_BUFFER_OVERFLOW, ERROR_NO_DATA, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::*;
use windows_sys::Win32::NetworkManagement::Ndis::IfOperStatusUp;
use windows_sys::Win32::Networking::WinSock::{
    AF_UNSPEC, IFF_BROADCAST, IFF_LOOPBACK, IFF_MULTICAST, IFF_UP,
};

use super::Interface;
use super::address::read_ip;
use crate::os::os_string;

pub fn interfaces() -> io::Result<Vec<Interface>> {
    let flags = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
    let mut bytes: u32 = 16 << 10;
    loop {
        let mut room = vec![0u64; bytes.div_ceil(8) as usize];
        let list = room.as_mut_ptr().cast();
        // SAFETY: the buffer has that size, and the list that the call makes in it is valid.
        unsafe {
            match GetAdaptersAddresses(AF_UNSPEC.into(), flags, std::ptr::null(), list, &mut bytes)
            {
                ERROR_BUFFER_OVERFLOW => {}
                ERROR_NO_DATA => return Ok(Vec::new()),
                NO_ERROR => {
                    let adapters = successors(list.as_ref(), |adapter| adapter.Next.as_ref());
                    return Ok(adapters.flat_map(|adapter| read_adapter(adapter)).collect());
                }
                error => return Err(io::Error::from_raw_os_error(error as i32)),
            }
        }
    }
}

/// # Safety
/// The adapter is one that `GetAdaptersAddresses` returned.
unsafe fn read_adapter(adapter: &IP_ADAPTER_ADDRESSES_LH) -> Vec<Interface> {
    // SAFETY: the caller's promise. Each union's members are integers.
    let (name, index, flags, first) = unsafe {
        let (name, index) = (adapter.FriendlyName, adapter.Anonymous1.Anonymous.IfIndex);
        let first = adapter.FirstUnicastAddress.as_ref();
        (os_string::read_wide(name), index, adapter.Anonymous2.Flags, first)
    };
    let is_up = adapter.OperStatus == IfOperStatusUp;
    let is_broadcast = matches!(adapter.IfType, IF_TYPE_ETHERNET_CSMACD | IF_TYPE_IEEE80211);
    let is_loopback = adapter.IfType == IF_TYPE_SOFTWARE_LOOPBACK;
    let is_multicast = flags & IP_ADAPTER_NO_MULTICAST == 0;
    let bits = [IFF_UP, IFF_BROADCAST, IFF_LOOPBACK, IFF_MULTICAST].into_iter();
    let bits = bits.zip([is_up, is_broadcast, is_loopback, is_multicast]);
    let common = Interface {
        name: os_string::into_bytes(name),
        index: if index == 0 { adapter.Ipv6IfIndex } else { index },
        flags: bits.filter_map(|(bit, is_set)| is_set.then_some(bit)).sum(),
        is_up,
        is_broadcast,
        is_loopback,
        is_point_to_point: matches!(adapter.IfType, IF_TYPE_PPP | IF_TYPE_TUNNEL),
        is_running: is_up,
        is_multicast,
        ..Interface::default()
    };
    let hardware = adapter.PhysicalAddress.get(..adapter.PhysicalAddressLength as usize);
    let hardware_address = hardware.filter(|bytes| !bytes.is_empty()).map(Vec::from);
    let mut entries = vec![Interface { hardware_address, ..common.clone() }];
    // SAFETY: the caller's promise.
    for entry in successors(first, |entry| unsafe { entry.Next.as_ref() }) {
        // SAFETY: as above.
        let Some(address) = (unsafe { read_ip(entry.Address.lpSockaddr) }) else { continue };
        entries.push(with_address(common.clone(), address, entry.OnLinkPrefixLength));
    }
    entries
}

fn with_address(mut interface: Interface, address: IpAddr, prefix_bits: u8) -> Interface {
    let mask = !u128::MAX.checked_shr(prefix_bits.into()).unwrap_or(0);
    interface.address = Some(address);
    interface.netmask = Some(match address {
        IpAddr::V4(ip) => {
            let mask = Ipv4Addr::from_bits((mask >> 96) as u32);
            interface.broadcast_address = interface.is_broadcast.then_some((ip | !mask).into());
            mask.into()
        }
        IpAddr::V6(_) => Ipv6Addr::from_bits(mask).into(),
    });
    interface
}
