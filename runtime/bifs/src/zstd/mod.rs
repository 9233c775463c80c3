//! The natives behind OTP's `zstd`.
//!
//! `zstd-rs` compresses and `rusty_zstd` decompresses. The first cannot decompress a stream, and
//! the second's compressor would add twice as much to every open program.

mod compress;
mod decoder;
mod decompress;
mod encoder;
mod header;
mod parameters;

use joist_vm::actor::Pid;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::prelude::*;
use crate::support::binaries;

/// A call returns once it has this much output, and leaves the rest of its input to the next.
const OUTPUT_BYTES: usize = 128 << 10;
/// About what a context holds outside the heap, once it is in use.
const CONTEXT_BYTES: usize = 1 << 20;
const BYTES_PER_REDUCTION: usize = 64;

/// The errors of the reference library, which programs match by their text.
#[derive(Clone, Copy)]
enum Error {
    UnknownFrame,
    UnsupportedFrame,
    WindowTooLarge,
    Corruption,
    Checksum,
    CorruptDictionary,
    WrongDictionary,
    OutOfBounds,
    WrongStage,
    WrongSize,
    Generic,
}

impl Error {
    fn text(self) -> &'static str {
        match self {
            Self::UnknownFrame => "Unknown frame descriptor",
            Self::UnsupportedFrame => "Unsupported frame parameter",
            Self::WindowTooLarge => "Frame requires too much memory for decoding",
            Self::Corruption => "Data corruption detected",
            Self::Checksum => "Restored data doesn't match checksum",
            Self::CorruptDictionary => "Dictionary is corrupted",
            Self::WrongDictionary => "Dictionary mismatch",
            Self::OutOfBounds => "Parameter is out of bound",
            Self::WrongStage => "Operation not authorized at current processing stage",
            Self::WrongSize => "Src size is incorrect",
            Self::Generic => "Error (generic)",
        }
    }

    fn raise(self, env: Env<'_>) -> Failure<'_> {
        Failure::Error(env.tuple(&[atom!("zstd_error"), env.binary(self.text().as_bytes())]))
    }
}

/// What a call does once it has taken all its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    Continue,
    Flush,
    End,
}

impl Directive {
    /// OTP 28 passes a boolean, and later releases the reference library's number.
    fn parse(term: Term<'_>) -> Option<Self> {
        match term.as_boolean() {
            Some(ends) => Some(if ends { Self::End } else { Self::Continue }),
            None => [Self::Continue, Self::Flush, Self::End].get(term.as_usize()?).copied(),
        }
    }

    /// The result of a call that left the last `left` of its input's `size` bytes.
    fn reply<'p>(
        self,
        env: Env<'p>,
        input: Term<'p>,
        size: usize,
        left: usize,
        output: &[u8],
    ) -> Term<'p> {
        let output = env.binary(output);
        if left > 0 {
            let rest = binaries::part(env.heap(), input, size - left..size);
            return env.tuple(&[atom!("continue"), rest, output]);
        }
        env.tuple(&[if self == Self::Continue { atom!("continue") } else { atom!("done") }, output])
    }
}

/// A resource that only the process which made it may use.
struct Context<State> {
    owner: Pid,
    /// `None` once it is closed.
    state: Mutex<Option<State>>,
}

impl<State: Default + Send + 'static> Context<State> {
    fn open(env: Env<'_>) -> NativeResult<'_> {
        let context = Self { owner: env.pid(), state: Mutex::new(Some(State::default())) };
        Ok(env.new_resource(context, CONTEXT_BYTES))
    }

    fn lock<'p>(
        env: Env<'p>,
        reference: Term<'p>,
    ) -> Result<MappedMutexGuard<'p, State>, Failure<'p>> {
        let context = reference.as_resource::<Self>().or_badarg()?;
        let state = MutexGuard::try_map(context.state.lock(), Option::as_mut).ok().or_badarg()?;
        if context.owner != env.pid() {
            return Err(Failure::Error(atom!("not_on_controlling_process")));
        }
        Ok(state)
    }

    fn close<'p>(env: Env<'p>, reference: Term<'p>) -> NativeResult<'p> {
        drop(Self::lock(env, reference)?);
        *reference.as_resource::<Self>().or_badarg()?.state.lock() = None;
        Ok(atom!("ok"))
    }
}

/// `{badarg, {Kind, Term}}`.
fn invalid<'p>(env: Env<'p>, kind: Atom, term: Term<'p>) -> Failure<'p> {
    Failure::Error(env.tuple(&[atom!("badarg"), env.tuple(&[kind, term])]))
}
