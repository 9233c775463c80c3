//! Contexts and dictionaries for compression.

use std::sync::Arc;

use joist_vm::scheduler;

use super::encoder::{Dictionary, Encoder};
use super::parameters::{Parameters, normal_level};
use super::{BYTES_PER_REDUCTION, Directive, Error, OUTPUT_BYTES};
use crate::prelude::*;
use crate::support::iodata;

type Context = super::Context<State>;

#[derive(Default)]
struct State {
    parameters: Parameters,
    dictionary: Option<Arc<Dictionary>>,
    /// The size of the next frame's content.
    pledged: Option<u64>,
    /// That of a frame which has begun.
    encoder: Option<Box<Encoder>>,
}

natives! {
    leaf "zstd" "init_compress_nif" 0 => Context::open;
    leaf "zstd" "compress_close_nif" 1 => Context::close;
    leaf "zstd" "compress_reset_nif" 1 => |env, context| {
        let mut state = Context::lock(env, context)?;
        (state.encoder, state.pledged) = (None, None);
        Ok(atom!("ok"))
    };
    task "zstd" "compress_stream_nif" 3 => stream;

    leaf "zstd" "get_compress_parameter_nif" 2 => |env, context, key| {
        Context::lock(env, context)?.parameters.get(env, key)
    };
    leaf "zstd" "set_compress_parameter_nif" 3 => |env, context, key, value| {
        let state = &mut *Context::lock(env, context)?;
        state.parameters.set(env, key, value, state.encoder.is_some())
    };
    leaf "zstd" "set_pledged_src_size_nif" 2 => |env, context, size| {
        let mut state = Context::lock(env, context)?;
        // The greatest stands for an unknown size.
        let size = Some(size.as_integer().or_badarg()?).filter(|&size| size != u64::MAX);
        state.between_frames(env)?.pledged = size;
        Ok(atom!("ok"))
    };

    leaf "zstd" "load_compress_dictionary_nif" 2 => |env, context, data| {
        let mut state = Context::lock(env, context)?;
        let bytes = iodata::to_bytes(data).or_badarg()?;
        let dictionary = (!bytes.is_empty()).then(|| Dictionary::new(&bytes, None).map(Arc::new));
        state.between_frames(env)?.dictionary = dictionary.transpose().map_err(|it| it.raise(env))?;
        Ok(atom!("ok"))
    };
    leaf "zstd" "ref_compress_dictionary_nif" 2 => |env, context, dictionary| {
        let mut state = Context::lock(env, context)?;
        let dictionary = dictionary.as_resource::<Arc<Dictionary>>().or_badarg()?;
        state.between_frames(env)?.dictionary = Some(dictionary.clone());
        Ok(atom!("ok"))
    };
    leaf "zstd" "create_cdict_nif" 2 => |env, data, level| {
        let (bytes, level) = data.as_binary().zip(level.as_integer()).or_badarg()?;
        Ok(match Dictionary::new(&bytes, Some(normal_level(level))) {
            Ok(dictionary) => env.new_resource(Arc::new(dictionary), bytes.len()),
            Err(_) => env.tuple(&[atom!("error"), atom!("invalid_compress_dict")]),
        })
    };
    leaf "zstd" "getDictId_fromCDict_nif" 1 => |env, dictionary| {
        Ok(env.integer(dictionary.as_resource::<Arc<Dictionary>>().or_badarg()?.id()))
    };
}

impl State {
    fn between_frames<'p>(&mut self, env: Env<'p>) -> Result<&mut Self, Failure<'p>> {
        if self.encoder.is_some() { Err(Error::WrongStage.raise(env)) } else { Ok(self) }
    }

    /// The size of a frame that ends in the call which begins it is known, whatever was pledged.
    fn take_encoder(&mut self, whole: Option<usize>) -> Result<Box<Encoder>, Error> {
        let size = whole.map(|size| size as u64).or(self.pledged.take());
        let begin = || Encoder::new(&self.parameters, self.dictionary.clone(), size).map(Box::new);
        self.encoder.take().map_or_else(begin, Ok)
    }
}

/// The encoder is out of its context meanwhile, so an error abandons the frame.
async fn stream<'p>(
    env: Env<'p>,
    context: Term<'p>,
    input: Term<'p>,
    directive: Term<'p>,
) -> NativeResult<'p> {
    let raise = |error: Error| error.raise(env);
    let (mut encoder, bytes, directive) = {
        let mut state = Context::lock(env, context)?;
        let (bytes, directive) = input.as_binary().zip(Directive::parse(directive)).or_badarg()?;
        let whole = (directive == Directive::End).then_some(bytes.len());
        (state.take_encoder(whole).map_err(raise)?, bytes, directive)
    };
    let (mut rest, mut output) = (&bytes[..], Vec::new());
    while !rest.is_empty() && output.len() < OUTPUT_BYTES {
        if encoder.room() == 0 {
            encoder = run_job(env, encoder, false, &mut output).await.map_err(raise)?;
            continue;
        }
        let piece;
        (piece, rest) = rest.split_at(rest.len().min(encoder.room()).min(OUTPUT_BYTES));
        encoder.push(piece).map_err(raise)?;
        env.work(piece.len() / BYTES_PER_REDUCTION).await;
    }
    let ends = rest.is_empty() && directive == Directive::End;
    if rest.is_empty() && directive != Directive::Continue {
        encoder = run_job(env, encoder, ends, &mut output).await.map_err(raise)?;
    }
    Context::lock(env, context)?.encoder = (!ends).then_some(encoder);
    Ok(directive.reply(env, input, bytes.len(), rest.len(), &output))
}

async fn run_job(
    env: Env<'_>,
    mut encoder: Box<Encoder>,
    last: bool,
    output: &mut Vec<u8>,
) -> Result<Box<Encoder>, Error> {
    if encoder.is_quick() {
        return encoder.run_job(last, output).map(|()| encoder);
    }
    let mut grown = std::mem::take(output);
    let job = move || encoder.run_job(last, &mut grown).map(|()| (encoder, grown));
    (encoder, *output) = scheduler::run_computing(env, job).await?;
    Ok(encoder)
}
