//! Sends and receives. An operation that finds no more to do asks the poller for the next event.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;

use socket2::MaybeUninitSlice;

use super::{Address, Socket};
use crate::Errno;
use crate::descriptor::Direction;

/// Winsock takes all of a send, however long, if it has any room. That would hold no sender back.
const MAX_SENT_BYTES: usize = 256 << 10;

impl Socket {
    pub(super) fn note_failure(&self, direction: Direction, error: io::Error) -> io::Error {
        match error.kind() {
            io::ErrorKind::WouldBlock => self.0.await_event(direction),
            // This is what a reset looks like to the side that has sent since.
            io::ErrorKind::ConnectionAborted => return Errno::ECONNRESET.into(),
            _ => {}
        }
        error
    }

    pub(crate) fn read<'b>(&self, buffer: &'b mut [MaybeUninit<u8>]) -> Result<&'b [u8], Errno> {
        self.receive_stream(buffer, 0).map_err(Errno::from_io)
    }

    pub(crate) fn write(&self, slices: &[IoSlice<'_>]) -> Result<usize, Errno> {
        self.send_with(slices, None, 0).map_err(Errno::from_io)
    }

    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        self.send_with(&[IoSlice::new(bytes)], None, 0)
    }

    pub fn send_to(&self, bytes: &[u8], address: &Address) -> io::Result<usize> {
        self.send_with(&[IoSlice::new(bytes)], Some(address), 0)
    }

    pub(super) fn send_with(
        &self,
        data: &[IoSlice<'_>],
        to: Option<&Address>,
        flags: i32,
    ) -> io::Result<usize> {
        let is_long = data.iter().map(|slice| slice.len()).sum::<usize>() > MAX_SENT_BYTES;
        let start = (is_long && self.0.is_stream).then(|| first_bytes(data));
        let data = start.as_deref().unwrap_or(data);
        let sent = match to {
            Some(to) => self.0.socket.send_to_vectored_with_flags(data, &to.0, flags),
            None => self.0.socket.send_vectored_with_flags(data, flags),
        };
        sent.map_err(|error| self.note_failure(Direction::Write, error))
    }

    pub(super) fn receive_stream<'b>(
        &self,
        buffer: &'b mut [MaybeUninit<u8>],
        flags: i32,
    ) -> io::Result<&'b [u8]> {
        let received = self.0.socket.recv_with_flags(buffer, flags);
        let count = received.map_err(|error| self.note_failure(Direction::Read, error))?;
        // The caller takes a short read to mean that the next would block.
        if (1..buffer.len()).contains(&count) {
            self.0.await_event(Direction::Read);
        }
        // SAFETY: the call has written that many bytes.
        Ok(unsafe { buffer[..count].assume_init_ref() })
    }

    /// Returns the part of the buffer that a datagram filled, and its sender.
    pub fn receive_from<'b>(
        &self,
        buffer: &'b mut [MaybeUninit<u8>],
    ) -> io::Result<(&'b [u8], Address)> {
        self.receive_datagram(buffer, 0).map(|(bytes, sender, _)| (bytes, sender))
    }

    /// Also returns whether the datagram was longer than the buffer.
    pub(super) fn receive_datagram<'b>(
        &self,
        buffer: &'b mut [MaybeUninit<u8>],
        flags: i32,
    ) -> io::Result<(&'b [u8], Address, bool)> {
        let room = &mut [MaybeUninitSlice::new(buffer)];
        let received = self.0.socket.recv_from_vectored_with_flags(room, flags);
        let (count, told, sender) =
            received.map_err(|error| self.note_failure(Direction::Read, error))?;
        // A datagram that was cut has filled the buffer, though the call may not count it.
        let count = if told.is_truncated() { buffer.len() } else { count };
        // SAFETY: the call has written that many bytes.
        Ok((unsafe { buffer[..count].assume_init_ref() }, Address(sender), told.is_truncated()))
    }
}

fn first_bytes<'a>(data: &'a [IoSlice<'_>]) -> Vec<IoSlice<'a>> {
    let mut room = MAX_SENT_BYTES;
    let cut = |slice: &'a IoSlice<'_>| {
        let length = slice.len().min(room);
        room -= length;
        IoSlice::new(&slice[..length])
    };
    data.iter().map(cut).collect()
}
