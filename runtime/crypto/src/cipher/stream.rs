//! Ciphers without authentication, on a whole text or a piece at a time, and their padding.

use parking_lot::Mutex;
use subtle::{ConstantTimeEq, ConstantTimeGreater};

use super::Cipher;
use super::modes::{self, Transform};
use crate::call::{name, named};
use crate::prelude::*;
use crate::random;

bodies! {
    task "crypto" "ng_crypto_one_time_nif" 5 (a, b, c, d, e) => one_time;
    task "crypto" "ng_crypto_init_nif" 4 (a, b, c, d) => init;
    task "crypto" "ng_crypto_update_nif" 2 (a, b) => update;
    task "crypto" "ng_crypto_update_nif" 3 (a, b, c) => update_with_iv;
    task "crypto" "ng_crypto_final_nif" 1 (a) => finish;
    task "crypto" "ng_crypto_get_data_nif" 1 (a) => describe;
}

#[derive(Clone, Copy)]
struct Options {
    encrypts: bool,
    /// With `undefined`, an unfilled last block is dropped.
    padding: &'static str,
}

impl Options {
    fn new(call: &Call, index: usize) -> Result<Self, Fault> {
        let direction = |term| match name(term) {
            "true" | "undefined" => Some(true),
            other => (other == "false").then_some(false),
        };
        let bad = |message| Err(Fault::bad(index, message));
        let (mut encrypts, mut padding) = (direction(call.arguments[index]), None);
        let options =
            if encrypts.is_some() { Some(Vec::new()) } else { call.arguments[index].to_vec() };
        let Some(options) = options else {
            return bad("Options are not a boolean or a proper list");
        };
        for option in options {
            let Some([key, value]) = option.as_array() else {
                return bad("Options must be a property list!");
            };
            match (name(key), name(value)) {
                ("encrypt", _) if encrypts.is_some() => {
                    return bad("'encrypt' option is present more than once!");
                }
                ("encrypt", "true" | "false" | "undefined") => encrypts = direction(value),
                ("encrypt", _) => return bad("The 'encrypt' option must be a boolean!"),
                ("padding", _) if padding.is_some() => {
                    return bad("The 'padding' option is present more than once!");
                }
                ("padding", kind @ ("undefined" | "none" | "zero" | "random" | "pkcs_padding")) => {
                    padding = Some(kind);
                }
                ("padding", _) => return bad("Bad 'padding' option value"),
                (key, _) => return Err(Fault::bad(index, format!("Bad tag in option: {key}"))),
            }
        }
        Ok(Self { encrypts: encrypts.unwrap_or(true), padding: padding.unwrap_or("undefined") })
    }
}

/// All that a stream needs but an IV. Until OTP 27 it can be a state of its own.
struct Setup {
    cipher: &'static Cipher,
    key: Zeroizing<Vec<u8>>,
    options: Options,
}

impl Setup {
    /// The cipher and the key are the first two arguments.
    fn new(call: &Call, options: usize) -> Result<Self, Fault> {
        let (options, key) = (Options::new(call, options)?, call.secret(1, "Bad key")?);
        if !call.arguments[0].is_atom() {
            return Err(Fault::bad(0, "Cipher id is not an atom"));
        }
        match Cipher::of_arguments(call, 0, 1, key.len())? {
            cipher if cipher.is_aead() => Err(Fault::bad(0, "Missing arguments for this cipher")),
            cipher => Ok(Self { cipher, key, options }),
        }
    }

    /// The IV is the third argument.
    fn start(&self, call: &Call) -> Result<Stream, Fault> {
        let Self { cipher, options, .. } = *self;
        let iv = match cipher.iv_size() {
            0 => Zeroizing::default(),
            _ => call.secret(2, "Bad iv type")?,
        };
        if iv.len() != cipher.iv_size() {
            return Err(Fault::bad(2, "Bad iv size"));
        }
        let transform = modes::transform(cipher, &self.key, &iv, options.encrypts);
        let transform = transform.ok_or_else(|| match cipher.algorithm {
            super::Algorithm::Blowfish if !self.key.is_empty() => {
                Fault::unsupported(1, "Blowfish keys of more than 56 bytes")
            }
            _ => Fault::error_in(1, "Can't initialize context, key_length"),
        })?;
        let pending = Zeroizing::new(Vec::with_capacity(cipher.block_size()));
        Ok(Stream { cipher, options, transform, pending, size: 0, padding_size: None })
    }
}

struct Stream {
    cipher: &'static Cipher,
    options: Options,
    transform: Transform,
    /// Input that has not been transformed yet: at most a block.
    pending: Zeroizing<Vec<u8>>,
    size: usize,
    padding_size: Option<usize>,
}

impl Stream {
    /// Whether the last block of the text must be looked at before it is given out.
    fn strips_padding(&self) -> bool {
        let Options { encrypts, padding } = self.options;
        !encrypts && padding == "pkcs_padding" && self.cipher.block_size() > 1
    }

    /// The binary has `room` more bytes, which `then` may fill. It says how many it used.
    fn update<'p>(
        &mut self,
        call: &Call<'_, 'p>,
        text: Text,
        room: usize,
        then: impl FnOnce(&mut Self, &mut [u8]) -> Result<usize, Fault>,
    ) -> Outcome<'p> {
        call.spend(text.size.saturating_mul(self.cipher.cost_per_byte()))?;
        let (block, total) = (self.cipher.block_size(), self.pending.len() + text.size);
        let ready = total.saturating_sub(self.strips_padding().into()) / block * block;
        let capacity = total.max(ready + room);
        let (binary, added) = call.filled(capacity, |out| {
            out[..self.pending.len()].copy_from_slice(&self.pending);
            text.copy_to(&mut out[self.pending.len()..]);
            self.pending.clear();
            self.pending.extend_from_slice(&out[ready..total]);
            out[ready..].fill(0);
            (self.transform)(&mut out[..ready]);
            self.size += text.size;
            then(self, &mut out[ready..])
        });
        let size = ready + added?;
        Ok(if size == capacity { binary } else { call.heap.sub_bits(binary, 0, 8 * size) })
    }

    /// How many bytes [`Self::finish`] may write.
    fn room_to_finish(&self) -> usize {
        let is_plain = self.cipher.block_size() == 1 || self.options.padding == "undefined";
        if is_plain { 0 } else { self.cipher.block_size() }
    }

    fn finish(&mut self, out: &mut [u8]) -> Result<usize, Fault> {
        let Options { encrypts, padding } = self.options;
        let (block, given) = (self.cipher.block_size(), self.pending.len());
        let missing = self.size.next_multiple_of(block) - self.size;
        if encrypts {
            let adds_block = padding == "pkcs_padding" && missing == 0;
            self.padding_size = Some(if adds_block { block } else { missing });
        }
        if self.room_to_finish() == 0 || (given == 0 && padding != "pkcs_padding") {
            return Ok(0);
        }
        let last = &mut out[..block];
        last[..given].copy_from_slice(&self.pending);
        match (encrypts, padding) {
            (true, "none") => return Err(Fault::error("Padding 'none' but unfilled last block")),
            (true, "pkcs_padding") => last[given..].fill((block - given) as u8),
            (true, "random") => random::fill(&mut last[given..])?,
            (true, _) => {}
            (false, _) if given == block => {}
            (false, _) => return Err(Fault::error("Can't finalize")),
        }
        self.pending.clear();
        (self.transform)(last);
        if encrypts { Ok(block) } else { unpadded_size(last).ok_or(Fault::error("Can't finalize")) }
    }
}

/// Looks at every byte, so that the time does not tell which one is wrong.
fn unpadded_size(block: &[u8]) -> Option<usize> {
    let count = *block.last()?;
    let mut is_valid = count.ct_gt(&0) & !count.ct_gt(&(block.len() as u8));
    for (distance, byte) in (0u8..).zip(block.iter().rev()) {
        is_valid &= byte.ct_eq(&count) | !count.ct_gt(&distance);
    }
    bool::from(is_valid).then(|| block.len() - count as usize)
}

#[track_caller]
fn state<'p>(call: &Call<'_, 'p>) -> Result<&'p Mutex<Stream>, Fault> {
    call.arguments[0].as_resource().ok_or(Fault::bad(0, "Bad State"))
}

fn one_time<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let text = call.text(3, "expected binary as data")?;
    let mut stream = Setup::new(call, 4)?.start(call)?;
    stream.update(call, text, stream.room_to_finish(), Stream::finish)
}

fn init<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    const BYTES: usize = 1024;
    if !call.arguments[0].is_atom() {
        return Err(Fault::bad(0, "Expected cipher name atom"));
    }
    let setup = Setup::new(call, 3)?;
    Ok(match call.name(2) {
        "undefined" => call.heap.new_resource(setup, BYTES),
        _ => call.heap.new_resource(Mutex::new(setup.start(call)?), BYTES),
    })
}

fn update<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let text = call.text(1, "expected binary")?;
    call.lock(state(call)?)?.update(call, text, 0, |_, _| Ok(0))
}

fn update_with_iv<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let text = call.text(1, "expected binary")?;
    let setup: &Setup = call.arguments[0].as_resource().ok_or(Fault::bad(0, "Bad State"))?;
    setup.start(call)?.update(call, text, 0, |_, _| Ok(0))
}

fn finish<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let mut last = Zeroizing::new([0; 16]);
    let size = call.lock(state(call)?)?.finish(&mut *last)?;
    Ok(call.heap.binary(&last[..size]))
}

fn describe<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let stream = call.lock(state(call)?)?;
    call.map(&[
        ("size", call.heap.integer(stream.size)),
        ("padding_size", stream.padding_size.map_or(Term::small(-1), Term::count)),
        ("padding_type", named(stream.options.padding)?),
        ("encrypt", Term::boolean(stream.options.encrypts)),
    ])
}
