//! The program's end of a pipe to a subprocess, which behaves as if it were non-blocking.
//!
//! It is a named pipe with overlapped operations, of which one is under way at a time. A call that
//! must wait gives `EAGAIN`, and the first call after the operation has ended gives its outcome. So
//! no byte counts as written before the system has it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::{BindIoCompletionCallback, CancelIoEx, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};

use super::{Direction, join};
use crate::Errno;
use crate::os::errno::{check, has_code};
use crate::os::poll::Subscription;
use crate::os::{lock, os_string};

const CAPACITY: usize = 64 << 10;

pub struct Pipe {
    handle: OwnedHandle,
    shared: Arc<Shared>,
}

pub struct Shared {
    direction: Direction,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    is_busy: bool,
    /// The bytes that the last operation has moved, until a call takes them.
    outcome: Option<Result<Vec<u8>, Errno>>,
    subscription: Option<Subscription>,
}

/// The system has it from the start of an operation until [`finish`].
#[repr(C)]
struct Operation {
    overlapped: OVERLAPPED,
    /// Absent if the operation has ended at once, and so has given its outcome.
    bytes: Option<Vec<u8>>,
    pipe: Arc<Shared>,
}

impl Pipe {
    /// Also returns the other end, which blocks, as programs expect of their standard streams.
    pub fn new(direction: Direction) -> io::Result<(Self, File)> {
        let (own, other) = match direction {
            Direction::Read => (PIPE_ACCESS_INBOUND, GENERIC_WRITE | FILE_READ_ATTRIBUTES),
            Direction::Write => (PIPE_ACCESS_OUTBOUND, GENERIC_READ | FILE_WRITE_ATTRIBUTES),
        };
        // If another program has the name, or connects first, one of the two opens fails.
        let number = RandomState::new().hash_one(());
        let name = format!(r"\\.\pipe\joist-{}-{number:016x}", std::process::id());
        let flags = own | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
        let (wide, mode, size) = (os_string::to_wide(&name), PIPE_REJECT_REMOTE_CLIENTS, CAPACITY);
        // SAFETY: the name ends with a zero, and a handle that the call returns has no other owner.
        let handle = unsafe {
            let made =
                CreateNamedPipeW(wide.as_ptr(), flags, mode, 1, size as _, size as _, 0, null());
            HandleOrInvalid::from_raw_handle(made)
        };
        let handle = OwnedHandle::try_from(handle).map_err(|_| io::Error::last_os_error())?;
        // SAFETY: only `start` begins an operation on this handle.
        check(unsafe { BindIoCompletionCallback(handle.as_raw_handle(), Some(finish), 0) })?;
        let other = File::options().access_mode(other).open(name)?;
        let shared = Shared { direction, state: Mutex::default(), ended: Condvar::new() };
        Ok((Self { handle, shared: Arc::new(shared) }, other))
    }

    pub fn handle(&self) -> HANDLE {
        self.handle.as_raw_handle()
    }

    pub fn shared(&self) -> Arc<Shared> {
        self.shared.clone()
    }

    pub fn read<'b>(&self, buffer: &'b mut [MaybeUninit<u8>]) -> Result<&'b [u8], Errno> {
        let mut state = lock(&self.shared.state);
        let bytes = loop {
            match self.outcome(&mut state, || vec![0; CAPACITY]) {
                // A write of no bytes is not the end.
                Ok(bytes) if bytes.is_empty() => {}
                Err(Errno::EPIPE) => return Ok(&[]),
                other => break other?,
            }
        };
        let (taken, rest) = bytes.split_at(bytes.len().min(buffer.len()));
        state.outcome = (!rest.is_empty()).then(|| Ok(rest.into()));
        Ok(buffer[..taken.len()].write_copy_of_slice(taken))
    }

    pub fn write(&self, slices: &[IoSlice<'_>]) -> Result<usize, Errno> {
        let written = self.outcome(&mut lock(&self.shared.state), || join(slices, CAPACITY))?;
        // The caller may have discarded the bytes that the operation began with.
        Ok(written.len().min(slices.iter().map(|slice| slice.len()).sum()))
    }

    /// Whether no operation is under way.
    pub fn wait_until_ready(&self, timeout: Option<Duration>) -> bool {
        let (state, timeout) = (lock(&self.shared.state), timeout.unwrap_or(Duration::MAX));
        let waited = self.shared.ended.wait_timeout_while(state, timeout, |state| state.is_busy);
        !waited.unwrap_or_else(PoisonError::into_inner).0.is_busy
    }

    /// That of the last operation, or else of a new one.
    fn outcome(
        &self,
        state: &mut State,
        bytes: impl FnOnce() -> Vec<u8>,
    ) -> Result<Vec<u8>, Errno> {
        match state.outcome.take() {
            Some(outcome) => outcome,
            None if state.is_busy => Err(Errno::EAGAIN),
            None => self.start(state, bytes()),
        }
    }

    fn start(&self, state: &mut State, mut bytes: Vec<u8>) -> Result<Vec<u8>, Errno> {
        let (start, length) = (bytes.as_mut_ptr(), bytes.len() as u32);
        let (overlapped, pipe) = (OVERLAPPED::default(), self.shared());
        let operation = Box::into_raw(Box::new(Operation { overlapped, bytes: Some(bytes), pipe }));
        // SAFETY: the buffer lasts as long as the operation. Unless the call fails at once, the
        // system passes that to `finish`, which waits for the lock that the caller holds.
        unsafe {
            let (handle, overlapped) = (self.handle(), operation.cast());
            match check(match self.shared.direction {
                Direction::Read => ReadFile(handle, start, length, null_mut(), overlapped),
                Direction::Write => WriteFile(handle, start, length, null_mut(), overlapped),
            }) {
                Ok(()) => {
                    let mut bytes = (*operation).bytes.take().unwrap_or_default();
                    bytes.truncate((*overlapped).InternalHigh);
                    Ok(bytes)
                }
                Err(error) if has_code(&error, ERROR_IO_PENDING) => {
                    state.is_busy = true;
                    Err(Errno::EAGAIN)
                }
                Err(error) => {
                    drop(Box::from_raw(operation));
                    Err(Errno::from_io(error))
                }
            }
        }
    }
}

/// Runs on a thread of the system's pool, also for an operation that ended at once.
unsafe extern "system" fn finish(_error: u32, count: u32, overlapped: *mut OVERLAPPED) {
    let operation = overlapped.cast::<Operation>();
    // SAFETY: `start` has leaked the operation, and changes neither field.
    let (pipe, status) = unsafe { ((*operation).pipe.clone(), (*overlapped).Internal as NTSTATUS) };
    let mut state = lock(&pipe.state);
    // SAFETY: `start` is done with it once it has released the lock.
    let Some(mut bytes) = unsafe { Box::from_raw(operation) }.bytes else { return };
    bytes.truncate(count as usize);
    // SAFETY: the call only converts. Systems differ in which kind of code `_error` is.
    let error = unsafe { RtlNtStatusToDosError(status) };
    let outcome = if error == 0 { Ok(bytes) } else { Err(Errno::from_number(error as i32)) };
    (state.is_busy, state.outcome) = (false, Some(outcome));
    pipe.ended.notify_all();
    state.subscription.as_ref().inspect(|subscription| subscription.post(pipe.direction));
}

impl Shared {
    /// It posts an event at once, unless the end of an operation will.
    pub fn subscribe(&self, subscription: Option<Subscription>) {
        let mut state = lock(&self.state);
        subscription.as_ref().filter(|_| !state.is_busy).inspect(|it| it.post(self.direction));
        state.subscription = subscription;
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { CancelIoEx(self.handle(), null()) };
    }
}
