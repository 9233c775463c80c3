//! The natives behind OTP's `zlib`. A stream queues its input, and each call processes a bounded
//! part of it. OTP's Erlang code repeats the call, and the process can yield in between.

mod stream;

use joist_vm::actor::Pid;
use parking_lot::Mutex;
use zlib_rs::DeflateFlush;

use self::stream::Error;
pub use self::stream::{Compressor, Decompressor};
use crate::prelude::*;
use crate::support::iodata;

/// About what a stream holds outside the heap, once it is in use.
const STREAM_BYTES: usize = 1 << 17;
const BYTES_PER_REDUCTION: usize = 16;
const MAX_STEP_BYTES: usize = 1 << 20;

/// What to do with input that follows the end of a stream.
#[derive(Clone, Copy)]
enum AtEnd {
    Error,
    Reset,
    Cut,
}

enum State {
    Idle,
    Compressing(Compressor),
    Decompressing(Decompressor, AtEnd),
    Closed,
}

struct Stream {
    controller: Pid,
    state: State,
    /// Input that is not processed yet. `taken` bytes of the first binary have been consumed.
    queue: std::collections::VecDeque<OwnedTerm>,
    taken: usize,
    stash: Option<OwnedTerm>,
}

type StreamResult<T> = Result<T, Failure<'static>>;

const OK: Atom = atom!("ok");
const NOT_INITIALIZED: Failure<'static> = Failure::Error(atom!("not_initialized"));

natives! {
    leaf "zlib" "open_nif" 0 => |env| {
        let (controller, queue) = (env.pid(), Default::default());
        let stream = Stream { controller, state: State::Idle, queue, taken: 0, stash: None };
        Ok(env.new_resource(Mutex::new(stream), STREAM_BYTES))
    };
    leaf "zlib" "close_nif" 1 => |env, z| locked(env, z, |stream| {
        let was_open = !matches!(stream.end(State::Closed), State::Closed);
        was_open.then_some(OK).ok_or(NOT_INITIALIZED)
    });
    leaf "zlib" "set_controller_nif" 2 => |env, z, pid| locked(env, z, |stream| {
        stream.controller = Pid::from_term(pid).or_badarg()?;
        Ok(OK)
    });
    leaf "zlib" "enqueue_nif" 2 => |env, z, pieces| locked(env, z, |stream| {
        if matches!(stream.state, State::Idle | State::Closed) {
            return Err(NOT_INITIALIZED);
        }
        for piece in pieces.iter() {
            let bits = piece.as_bits().filter(|bits| bits.is_binary()).or_badarg()?;
            let aligned = if bits.as_bytes().is_some() { piece } else { env.bits(bits) };
            stream.queue.extend((bits.length > 0).then(|| OwnedTerm::new(aligned)));
        }
        Ok(OK)
    });
    leaf "zlib" "getStash_nif" 1 => |env, z| locked(env, z, |stream| {
        let stash = stream.stash.as_ref().map(|stash| stash.copy_to(env.heap()));
        Ok(stash.map_or(atom!("empty"), |stash| env.tuple(&[OK, stash])))
    });
    leaf "zlib" "setStash_nif" 2 => |env, z, term| locked(env, z, |stream| {
        stream.stash = Some(term.into());
        Ok(OK)
    });
    leaf "zlib" "clearStash_nif" 1 => |env, z| locked(env, z, |stream| {
        stream.stash = None;
        Ok(OK)
    });

    leaf "zlib" "deflateInit_nif" 6 => |env, z, level, _method, bits, memory, strategy| {
        let [level, bits, memory, strategy] = [level, bits, memory, strategy].map(as_int);
        let compressor = Compressor::new(level?, bits?, memory?, strategy?);
        begin(env, z, compressor.map(State::Compressing))
    };
    leaf "zlib" "deflateSetDictionary_nif" 2 => |env, z, data| locked(env, z, |stream| {
        let dictionary = iodata::to_bytes(data).or_badarg()?;
        Ok(env.integer(stream.compressor()?.set_dictionary(&dictionary)?))
    });
    leaf "zlib" "deflateParams_nif" 3 => |p, z, level, _strategy| locked(p, z, |stream| {
        stream.compressor()?.set_level(as_int(level)?)?;
        Ok(OK)
    });
    leaf "zlib" "deflateReset_nif" 1 => |env, z| locked(env, z, |stream| {
        stream.compressor()?.reset();
        stream.forget_input();
        Ok(OK)
    });
    leaf "zlib" "deflateEnd_nif" 1 => |env, z| locked(env, z, |stream| {
        let is_whole = !stream.compressor()?.is_half_done();
        stream.finish(is_whole)
    });
    leaf "zlib" "deflate_nif" 4 => |env, z, input, output, flush| locked(env, z, |stream| {
        stream.compressor()?;
        let flush = DeflateFlush::try_from(as_int(flush)?).ok().or_badarg()?;
        stream.advance(env.heap(), as_step(input)?, as_step(output)?, flush)
    });

    leaf "zlib" "inflateInit_nif" 3 => |env, z, bits, at_end| {
        let choices = [AtEnd::Error, AtEnd::Reset, AtEnd::Cut];
        let at_end = *choices.get(at_end.as_usize().or_badarg()?).or_badarg()?;
        let decompressor = Decompressor::new(as_int(bits)?);
        begin(env, z, decompressor.map(|new| State::Decompressing(new, at_end)))
    };
    leaf "zlib" "inflateSetDictionary_nif" 2 => |env, z, data| locked(env, z, |stream| {
        let dictionary = iodata::to_bytes(data).or_badarg()?;
        stream.decompressor()?.0.set_dictionary(&dictionary)?;
        Ok(OK)
    });
    leaf "zlib" "inflateGetDictionary_nif" 1 => |env, z| locked(env, z, |stream| {
        Ok(env.binary(stream.decompressor()?.0.dictionary()))
    });
    leaf "zlib" "inflateReset_nif" 1 => |env, z| locked(env, z, |stream| {
        stream.decompressor()?.0.reset();
        stream.forget_input();
        Ok(OK)
    });
    leaf "zlib" "inflateEnd_nif" 1 => |env, z| locked(env, z, |stream| {
        let is_whole = stream.decompressor()?.0.has_ended();
        stream.finish(is_whole)
    });
    leaf "zlib" "inflate_nif" 4 => |env, z, input, output, _flush| locked(env, z, |stream| {
        stream.pass_end_of_stream()?;
        stream.advance(env.heap(), as_step(input)?, as_step(output)?, DeflateFlush::NoFlush)
    });
}

impl From<Error> for Failure<'_> {
    fn from(error: Error) -> Self {
        Self::Error(match error {
            Error::Stream => atom!("stream_error"),
            Error::Data => atom!("data_error"),
            Error::Memory => atom!("mem_error"),
        })
    }
}

fn as_int(term: Term<'_>) -> StreamResult<i32> {
    term.as_integer().or_badarg()
}

fn as_step(bytes: Term<'_>) -> StreamResult<usize> {
    bytes.as_usize().filter(|bytes| (1..=MAX_STEP_BYTES).contains(bytes)).or_badarg()
}

/// Runs `action` on a stream under its lock, if this process controls the stream.
fn locked<'p>(
    env: Env<'p>,
    reference: Term<'p>,
    action: impl FnOnce(&mut Stream) -> NativeResult<'p>,
) -> NativeResult<'p> {
    let mut stream = reference.as_resource::<Mutex<Stream>>().or_badarg()?.lock();
    if stream.controller != env.pid() {
        return Err(Failure::Error(atom!("not_on_controlling_process")));
    }
    action(&mut stream)
}

/// `state` is `None` if its parameters were out of range.
fn begin<'p>(env: Env<'p>, reference: Term<'p>, state: Option<State>) -> NativeResult<'p> {
    locked(env, reference, |stream| {
        if !matches!(stream.state, State::Idle) {
            return Err(Failure::Error(atom!("already_initialized")));
        }
        stream.state = state.ok_or(Error::Stream)?;
        Ok(OK)
    })
}

impl Stream {
    fn compressor(&mut self) -> StreamResult<&mut Compressor> {
        match &mut self.state {
            State::Compressing(compressor) => Ok(compressor),
            _ => Err(NOT_INITIALIZED),
        }
    }

    fn decompressor(&mut self) -> StreamResult<(&mut Decompressor, AtEnd)> {
        match &mut self.state {
            State::Decompressing(decompressor, at_end) => Ok((decompressor, *at_end)),
            _ => Err(NOT_INITIALIZED),
        }
    }

    fn forget_input(&mut self) {
        self.queue.clear();
        (self.taken, self.stash) = (0, None);
    }

    fn end(&mut self, next: State) -> State {
        self.forget_input();
        std::mem::replace(&mut self.state, next)
    }

    fn finish(&mut self, is_whole: bool) -> StreamResult<Atom> {
        let is_whole = is_whole && self.queue.is_empty();
        self.end(State::Idle);
        Ok(is_whole.then_some(OK).ok_or(Error::Data)?)
    }

    fn pass_end_of_stream(&mut self) -> StreamResult<()> {
        let has_input = !self.queue.is_empty();
        let (decompressor, at_end) = self.decompressor()?;
        match at_end {
            _ if !has_input || !decompressor.has_ended() => {}
            AtEnd::Error => return Err(Error::Data.into()),
            AtEnd::Reset => decompressor.reset(),
            AtEnd::Cut => self.forget_input(),
        }
        Ok(())
    }

    /// Consumes up to `max_input` bytes, and produces up to `max_output`.
    fn advance<'p>(
        &mut self,
        heap: Heap<'p>,
        mut max_input: usize,
        max_output: usize,
        flush: DeflateFlush,
    ) -> NativeResult<'p> {
        let (mut output, mut produced) = (vec![0; max_output], 0);
        heap.charge(max_input / BYTES_PER_REDUCTION);
        let dictionary = loop {
            let first = self.queue.front().and_then(|first| first.term().as_bits()?.as_bytes());
            let waiting = &first.unwrap_or_default()[self.taken..];
            let (piece, free) = (&waiting[..waiting.len().min(max_input)], &mut output[produced..]);
            let is_last = self.queue.len() <= 1 && piece.len() == waiting.len();
            let step = match &mut self.state {
                State::Compressing(compressor) => {
                    let flush = if is_last { flush } else { DeflateFlush::NoFlush };
                    compressor.step(piece, free, flush)?
                }
                State::Decompressing(decompressor, _) => decompressor.step(piece, free)?,
                State::Idle | State::Closed => return Err(NOT_INITIALIZED),
            };
            let is_used_up = step.consumed == waiting.len();
            self.taken += step.consumed;
            (max_input, produced) = (max_input - step.consumed, produced + step.produced);
            if is_used_up {
                self.queue.pop_front();
                self.taken = 0;
            }
            let has_more = is_used_up && !is_last && max_input > 0 && produced < max_output;
            if !has_more || step.needs_dictionary.is_some() {
                break step.needs_dictionary;
            }
        };
        let chunk = heap.list((produced > 0).then(|| heap.binary(&output[..produced])));
        Ok(match dictionary {
            _ if self.queue.is_empty() && produced < max_output => {
                heap.tuple(&[atom!("finished"), chunk])
            }
            Some(sum) => heap.tuple(&[atom!("need_dictionary"), heap.integer(sum), chunk]),
            None => heap.tuple(&[atom!("continue"), chunk]),
        })
    }
}
