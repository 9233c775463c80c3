//! What is particular to Unix in socket addresses.

use std::ffi::{OsStr, c_int};
use std::net::IpAddr;
use std::os::unix::ffi::OsStrExt;

use socket2::SockAddr;

use super::Address;

const DATA_OFFSET: usize = std::mem::offset_of!(libc::sockaddr, sa_data);

impl Address {
    /// A path, or an abstract name if it starts with a zero. `None` if it is too long.
    pub fn local(name: &[u8]) -> Option<Self> {
        SockAddr::unix(OsStr::from_bytes(name)).ok().map(Self)
    }

    /// An address of any family, from the bytes that follow the family's number.
    pub fn raw(family: u16, bytes: &[u8]) -> Option<Self> {
        let length = DATA_OFFSET + bytes.len();
        (length <= size_of::<libc::sockaddr_storage>()).then_some(())?;
        // SAFETY: the storage is zeroed, and has room for the bytes.
        let made = unsafe {
            SockAddr::try_init(|storage, room| {
                (*storage.cast::<libc::sockaddr>()).sa_family = family as _;
                bytes.as_ptr().copy_to(storage.cast::<u8>().add(DATA_OFFSET), bytes.len());
                *room = length.max(size_of::<libc::sockaddr>()) as _;
                Ok(())
            })
        };
        made.ok().map(|((), address)| Self(address))
    }

    /// What [`Self::raw`] takes.
    pub fn raw_parts(&self) -> (u16, &[u8]) {
        let length = (self.0.len() as usize).min(size_of::<libc::sockaddr_storage>());
        // SAFETY: the storage has that many bytes, all initialized.
        let bytes = unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), length) };
        (self.0.family() as _, bytes.get(DATA_OFFSET..).unwrap_or_default())
    }

    /// The name as [`Self::local`] takes it. It is empty for an unnamed socket.
    pub fn local_name(&self) -> Vec<u8> {
        match (self.0.as_pathname(), self.0.as_abstract_namespace()) {
            (Some(path), _) => path.as_os_str().as_bytes().to_vec(),
            (None, Some(name)) => [&[0], name].concat(),
            (None, None) => Vec::new(),
        }
    }
}

/// # Safety
/// The address is null, or as long as its family needs.
pub(super) unsafe fn read_ip(address: *const libc::sockaddr) -> Option<IpAddr> {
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
