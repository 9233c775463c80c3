//! Sends and receives with flags, and asks a socket about its input.

use std::io::{self, IoSlice};

use windows_sys::Win32::Networking::WinSock::{FIONREAD, MSG_TRUNC, SIOCATMARK, ioctlsocket};

use super::{Address, Control, REQUEST_BYTES, Received, Socket};
use crate::Errno;
use crate::os::errno::check_socket;

/// No option that gives ancillary data can be read, so no buffer has any.
pub fn decode_controls(_bytes: &[u8]) -> Vec<Control> {
    Vec::new()
}

impl Socket {
    pub fn send_message(
        &self,
        data: &[IoSlice<'_>],
        to: Option<&Address>,
        controls: &[Control],
        flags: i32,
    ) -> io::Result<usize> {
        if !controls.is_empty() {
            return Err(Errno::ENOTSUP.into());
        }
        self.send_with(data, to, flags)
    }

    /// Appends to `data`, up to `most` bytes.
    pub fn receive_message(
        &self,
        (data, most): (&mut Vec<u8>, usize),
        _control_bytes: usize,
        flags: i32,
    ) -> io::Result<Received> {
        data.try_reserve(most).map_err(|_| Errno::ENOMEM)?;
        let room = &mut data.spare_capacity_mut()[..most];
        let (count, sender, is_cut) = if self.0.is_stream {
            (self.receive_stream(room, flags)?.len(), None, false)
        } else {
            let (bytes, sender, is_cut) = self.receive_datagram(room, flags)?;
            (bytes.len(), Some(sender), is_cut)
        };
        // SAFETY: the call has written that many bytes.
        unsafe { data.set_len(data.len() + count) };
        Ok(Received { sender, flags: if is_cut { MSG_TRUNC as i32 } else { 0 }, controls: vec![] })
    }

    /// Makes one of the requests that [`constants`](super::constants) lists.
    pub fn request(&self, number: i32, value: &mut [u8; REQUEST_BYTES]) -> io::Result<()> {
        if number != FIONREAD {
            return Err(Errno::ENOTSUP.into());
        }
        value[..4].copy_from_slice(&self.ask(number)?.to_ne_bytes());
        Ok(())
    }

    /// Whether the next byte to read is urgent data.
    pub fn is_at_mark(&self) -> io::Result<bool> {
        // Winsock answers whether no urgent data is waiting.
        Ok(self.ask(SIOCATMARK)? == 0)
    }

    fn ask(&self, request: i32) -> io::Result<u32> {
        let mut answer = 0;
        // SAFETY: both requests write one integer.
        check_socket(unsafe { ioctlsocket(self.raw(), request, &mut answer) })?;
        Ok(answer)
    }
}
