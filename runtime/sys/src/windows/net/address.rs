//! What is particular to Windows in socket addresses.

use std::net::IpAddr;

use socket2::SockAddr;
use windows_sys::Win32::Networking::WinSock::{
    AF_INET, AF_INET6, AF_UNIX, SOCKADDR, SOCKADDR_IN, SOCKADDR_IN6, SOCKADDR_STORAGE,
};

use super::Address;

const DATA_OFFSET: usize = std::mem::offset_of!(SOCKADDR, sa_data);

impl Address {
    /// No socket takes such an address. `None` if the name is too long.
    pub fn local(name: &[u8]) -> Option<Self> {
        Self::raw(AF_UNIX, name)
    }

    /// An address of any family, from the bytes that follow the family's number.
    pub fn raw(family: u16, bytes: &[u8]) -> Option<Self> {
        let length = DATA_OFFSET + bytes.len();
        (length <= size_of::<SOCKADDR_STORAGE>()).then_some(())?;
        // SAFETY: the storage is zeroed, and has room for the bytes.
        let made = unsafe {
            SockAddr::try_init(|storage, room| {
                (*storage.cast::<SOCKADDR>()).sa_family = family;
                bytes.as_ptr().copy_to(storage.cast::<u8>().add(DATA_OFFSET), bytes.len());
                *room = length.max(size_of::<SOCKADDR>()) as _;
                Ok(())
            })
        };
        made.ok().map(|((), address)| Self(address))
    }

    /// What [`Self::raw`] takes.
    pub fn raw_parts(&self) -> (u16, &[u8]) {
        let length = (self.0.len() as usize).min(size_of::<SOCKADDR_STORAGE>());
        // SAFETY: the storage has that many bytes, all initialized.
        let bytes = unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), length) };
        (self.0.family(), bytes.get(DATA_OFFSET..).unwrap_or_default())
    }

    /// The name as [`Self::local`] takes it.
    pub fn local_name(&self) -> Vec<u8> {
        self.raw_parts().1.iter().copied().take_while(|byte| *byte != 0).collect()
    }
}

/// # Safety
/// The address is null, or as long as its family needs.
pub(super) unsafe fn read_ip(address: *const SOCKADDR) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match address.as_ref()?.sa_family {
            AF_INET => {
                let address = address.cast::<SOCKADDR_IN>().read_unaligned();
                Some(address.sin_addr.S_un.S_addr.to_ne_bytes().into())
            }
            AF_INET6 => {
                Some(address.cast::<SOCKADDR_IN6>().read_unaligned().sin6_addr.u.Byte.into())
            }
            _ => None,
        }
    }
}
