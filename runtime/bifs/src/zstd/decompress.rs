//! Contexts and dictionaries for decompression.

use std::sync::Arc;

use rusty_zstd::Dictionary;

use super::decoder::Decoder;
use super::parameters::{MAX_WINDOW_LOG, MIN_WINDOW_LOG};
use super::{BYTES_PER_REDUCTION, Directive, Error, OUTPUT_BYTES, invalid};
use crate::prelude::*;
use crate::support::iodata;

const DEFAULT_WINDOW_LOG: i32 = 27;

type Context = super::Context<State>;

#[derive(Default)]
struct State {
    max_window_log: Option<i32>,
    dictionary: Option<Arc<Dictionary>>,
    /// It is made for the first input.
    decoder: Option<Box<Decoder>>,
}

natives! {
    leaf "zstd" "init_decompress_nif" 0 => Context::open;
    leaf "zstd" "decompress_close_nif" 1 => Context::close;
    leaf "zstd" "decompress_reset_nif" 1 => |env, context| {
        Context::lock(env, context)?.decoder = None;
        Ok(atom!("ok"))
    };
    task "zstd" "decompress_stream_nif" 3 => stream;

    leaf "zstd" "get_decompress_parameter_nif" 2 => |env, context, key| {
        let state = Context::lock(env, context)?;
        check_key(env, key)?;
        Ok(env.integer(state.max_window_log.unwrap_or(DEFAULT_WINDOW_LOG)))
    };
    leaf "zstd" "set_decompress_parameter_nif" 3 => |env, context, key, value| {
        let mut state = Context::lock(env, context)?;
        let log = Some(value.as_integer().or_badarg()?).filter(|&log| log != 0);
        check_key(env, key)?;
        let state = state.between_frames(env)?;
        if log.is_some_and(|log| !(MIN_WINDOW_LOG..=MAX_WINDOW_LOG).contains(&log)) {
            return Err(Error::OutOfBounds.raise(env));
        }
        state.max_window_log = log;
        Ok(atom!("ok"))
    };

    leaf "zstd" "load_decompress_dictionary_nif" 2 => |env, context, data| {
        let mut state = Context::lock(env, context)?;
        let bytes = iodata::to_bytes(data).or_badarg()?;
        let dictionary = (!bytes.is_empty()).then(|| Dictionary::from_bytes(&bytes).map(Arc::new));
        let dictionary = dictionary.transpose().map_err(|_| Error::CorruptDictionary.raise(env));
        state.between_frames(env)?.dictionary = dictionary?;
        Ok(atom!("ok"))
    };
    leaf "zstd" "ref_decompress_dictionary_nif" 2 => |env, context, dictionary| {
        let mut state = Context::lock(env, context)?;
        let dictionary = dictionary.as_resource::<Arc<Dictionary>>().or_badarg()?;
        state.between_frames(env)?.dictionary = Some(dictionary.clone());
        Ok(atom!("ok"))
    };
    leaf "zstd" "create_ddict_nif" 1 => |env, data| {
        let bytes = data.as_binary().or_badarg()?;
        Ok(match Dictionary::from_bytes(&bytes) {
            Ok(dictionary) => env.new_resource(Arc::new(dictionary), bytes.len()),
            Err(_) => env.tuple(&[atom!("error"), atom!("invalid_decompress_dict")]),
        })
    };
    leaf "zstd" "getDictId_fromDDict_nif" 1 => |env, dictionary| {
        Ok(env.integer(dictionary.as_resource::<Arc<Dictionary>>().or_badarg()?.id()))
    };
}

fn check_key<'p>(env: Env<'p>, key: Term<'p>) -> Result<(), Failure<'p>> {
    (key == atom!("windowLogMax"))
        .then_some(())
        .ok_or_else(|| invalid(env, atom!("invalid_key"), key))
}

impl State {
    /// Drops the decoder, so that the next one gets the new settings.
    fn between_frames<'p>(&mut self, env: Env<'p>) -> Result<&mut Self, Failure<'p>> {
        if self.decoder.as_ref().is_some_and(|decoder| !decoder.is_between_frames()) {
            return Err(Error::WrongStage.raise(env));
        }
        self.decoder = None;
        Ok(self)
    }

    fn take_decoder(&mut self) -> Box<Decoder> {
        let window_max = 1 << self.max_window_log.unwrap_or(DEFAULT_WINDOW_LOG);
        let begin = || Box::new(Decoder::new(window_max, self.dictionary.as_deref()));
        self.decoder.take().unwrap_or_else(begin)
    }
}

/// As on OTP, input that ends within a frame is no error. The decoder is out of its context
/// meanwhile, so an error abandons the frame.
async fn stream<'p>(
    env: Env<'p>,
    context: Term<'p>,
    input: Term<'p>,
    directive: Term<'p>,
) -> NativeResult<'p> {
    let (mut decoder, bytes, directive) = {
        let mut state = Context::lock(env, context)?;
        let (bytes, directive) = input.as_binary().zip(Directive::parse(directive)).or_badarg()?;
        (state.take_decoder(), bytes, directive)
    };
    let (mut rest, mut output) = (&bytes[..], Vec::new());
    while !rest.is_empty() && output.len() < OUTPUT_BYTES {
        let before = output.len();
        rest = &rest[decoder.step(rest, &mut output).map_err(|error| error.raise(env))?..];
        env.work(1 + (output.len() - before) / BYTES_PER_REDUCTION).await;
    }
    Context::lock(env, context)?.decoder = Some(decoder);
    Ok(directive.reply(env, input, bytes.len(), rest.len(), &output))
}
