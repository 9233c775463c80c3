//! Sends and receives with flags and ancillary data, and asks a socket about interfaces.

use std::ffi::c_int;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

use socket2::{MaybeUninitSlice, MsgHdr, SockAddr};

use super::{Address, Control, REQUEST_BYTES, Received, Socket};
use crate::Errno;
use crate::os::kernel::net::REQUESTS;

/// Where the data of an item starts, and how far the next item is.
fn control_layout(length: usize) -> (usize, usize) {
    // SAFETY: they only compute.
    unsafe { (libc::CMSG_LEN(0) as usize, libc::CMSG_SPACE(length as u32) as usize) }
}

fn encode(controls: &[Control]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Control { level, kind, data } in controls {
        let (start, (offset, space)) = (bytes.len(), control_layout(data.len()));
        bytes.resize(start + space, 0);
        // SAFETY: zeros are a valid header, and the vector has room for one here.
        unsafe {
            let mut header: libc::cmsghdr = std::mem::zeroed();
            (header.cmsg_level, header.cmsg_type) = (*level, *kind);
            header.cmsg_len = (offset + data.len()) as _;
            bytes[start..].as_mut_ptr().cast::<libc::cmsghdr>().write_unaligned(header);
        }
        bytes[start + offset..][..data.len()].copy_from_slice(data);
    }
    bytes
}

/// The items in a buffer that the kernel has filled.
pub fn decode_controls(mut bytes: &[u8]) -> Vec<Control> {
    let mut controls = Vec::new();
    while bytes.len() >= size_of::<libc::cmsghdr>() {
        // SAFETY: the bytes are there, and any are a valid header.
        let header = unsafe { bytes.as_ptr().cast::<libc::cmsghdr>().read_unaligned() };
        let end = bytes.len().min(header.cmsg_len as _);
        let Some(data) = bytes.get(control_layout(0).0..end) else { break };
        controls.push(Control {
            level: header.cmsg_level,
            kind: header.cmsg_type,
            data: data.into(),
        });
        bytes = bytes.get(control_layout(data.len()).1..).unwrap_or_default();
    }
    controls
}

impl Socket {
    pub fn send_message(
        &self,
        data: &[IoSlice<'_>],
        to: Option<&Address>,
        controls: &[Control],
        flags: i32,
    ) -> io::Result<usize> {
        let (controls, message) = (encode(controls), MsgHdr::new().with_buffers(data));
        let message = if controls.is_empty() { message } else { message.with_control(&controls) };
        match to {
            Some(to) => self.0.sendmsg(&message.with_addr(&to.0), flags),
            None => self.0.sendmsg(&message, flags),
        }
    }

    /// Appends to `data`, up to `most` bytes.
    pub fn receive_message(
        &self,
        (data, most): (&mut Vec<u8>, usize),
        control_bytes: usize,
        flags: i32,
    ) -> io::Result<Received> {
        data.try_reserve(most).map_err(|_| Errno::ENOMEM)?;
        let room = &mut data.spare_capacity_mut()[..most];
        if flags & libc::MSG_TRUNC != 0 {
            // With this flag a stream's bytes are counted, and not written.
            room.fill(MaybeUninit::new(0));
        }
        let mut room = MaybeUninitSlice::new(room);
        let mut controls = vec![0u8; control_bytes];
        // SAFETY: zeros are a valid header. Each buffer has the length that the header gives, and
        // the slice has the layout of an `iovec`.
        let ((count, header), sender) = unsafe {
            SockAddr::try_init(|storage, length| {
                let mut header: libc::msghdr = std::mem::zeroed();
                (header.msg_name, header.msg_namelen) = (storage.cast(), *length);
                (header.msg_iov, header.msg_iovlen) = ((&raw mut room).cast(), 1);
                header.msg_control = controls.as_mut_ptr().cast();
                header.msg_controllen = control_bytes as _;
                let count = libc::recvmsg(self.0.as_raw_fd(), &mut header, flags);
                *length = header.msg_namelen;
                let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
                Ok((count, header))
            })?
        };
        // SAFETY: the call has written that many bytes, or else they are the zeros from above.
        unsafe { data.set_len(data.len() + count.min(most)) };
        controls.truncate(header.msg_controllen as _);
        let sender = (sender.len() > 0).then_some(Address(sender));
        Ok(Received { sender, flags: header.msg_flags, controls: decode_controls(&controls) })
    }

    /// Makes one of the requests that [`constants`](super::constants) lists.
    pub fn request(&self, number: i32, value: &mut [u8; REQUEST_BYTES]) -> io::Result<()> {
        if REQUESTS.iter().all(|known| known.1 != number) {
            return Err(Errno::ENOTSUP.into());
        }
        // SAFETY: such a request reads and writes only an `ifreq` or less.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), number as _, value.as_mut_ptr()) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Whether the next byte to read is urgent data.
    pub fn is_at_mark(&self) -> io::Result<bool> {
        unsafe extern "C" {
            safe fn sockatmark(descriptor: c_int) -> c_int;
        }
        match sockatmark(self.0.as_raw_fd()) {
            -1 => Err(io::Error::last_os_error()),
            answer => Ok(answer == 1),
        }
    }
}
