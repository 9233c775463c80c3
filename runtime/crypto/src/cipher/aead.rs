//! Authenticated encryption.

use aes_gcm::AesGcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use ccm::Ccm;
use chacha20poly1305::ChaCha20Poly1305;
use cipher::array::ArraySize;
use cipher::consts::*;
use cipher::typenum::Unsigned;
use subtle::ConstantTimeEq;

use super::block::{AnyBlock, Block};
use super::{Algorithm, Cipher, Mode};
use crate::prelude::*;

bodies! {
    task "crypto" "aead_cipher_nif" 7 (a, b, c, d, e, f, g) => one_time;
    task "crypto" "aead_cipher_init_nif" 4 (a, b, c, d) => init;
    task "crypto" "aead_cipher_nif" 4 (a, b, c, d) => with_state;
}

const MAX_TAG: usize = 16;
type Tag = [u8; MAX_TAG];

/// What goes with one text.
#[derive(Clone, Copy)]
struct Message<'a> {
    nonce: &'a [u8],
    associated: &'a [u8],
    tag_size: usize,
}

struct Aead {
    cipher: &'static Cipher,
    key: Zeroizing<Vec<u8>>,
}

/// The crates take sizes as types. This gives the instance of a function for a size.
macro_rules! for_size {
    ($size:expr, $function:ident $(<$first:ty>)?, $($sizes:ident)*) => {
        for_size!(@each $size, $function [$($first)?] $($sizes)*)
    };
    (@each $size:expr, $function:ident $first:tt $($sizes:ident)*) => {
        match $size {
            $($sizes::USIZE => Some(for_size!(@one $function $first $sizes) as Seal),)*
            _ => None,
        }
    };
    (@one $function:ident [$($first:ty)?] $size:ident) => { $function::<$($first,)? $size> };
}

type Seal = fn(Block<U16>, Message, &mut [u8]) -> Option<Tag>;

fn seal_with(aead: impl AeadInOut, message: Message, text: &mut [u8]) -> Option<Tag> {
    let nonce = message.nonce.try_into().ok()?;
    let tag = aead.encrypt_inout_detached(nonce, message.associated, text.into()).ok()?;
    let mut padded = Tag::default();
    padded[..tag.len()].copy_from_slice(&tag);
    Some(padded)
}

fn seal_gcm(block: Block<U16>, message: Message, text: &mut [u8]) -> Option<Tag> {
    fn seal<N: ArraySize>(block: Block<U16>, message: Message, text: &mut [u8]) -> Option<Tag> {
        seal_with(AesGcm::<_, N>::from(block), message, text)
    }
    let seal = for_size!(message.nonce.len(), seal,
        U1 U2 U3 U4 U5 U6 U7 U8 U9 U10 U11 U12 U13 U14 U15 U16
        U17 U18 U19 U20 U21 U22 U23 U24 U25 U26 U27 U28 U29 U30 U31 U32
        U33 U34 U35 U36 U37 U38 U39 U40 U41 U42 U43 U44 U45 U46 U47 U48
        U49 U50 U51 U52 U53 U54 U55 U56 U57 U58 U59 U60 U61 U62 U63 U64
        U65 U66 U67 U68 U69 U70 U71 U72 U73 U74 U75 U76 U77 U78 U79 U80
        U81 U82 U83 U84 U85 U86 U87 U88 U89 U90 U91 U92 U93 U94 U95 U96
        U97 U98 U99 U100 U101 U102 U103 U104 U105 U106 U107 U108 U109 U110 U111 U112
        U113 U114 U115 U116 U117 U118 U119 U120 U121 U122 U123 U124 U125 U126 U127 U128);
    seal?(block, message, text)
}

fn seal_ccm(block: Block<U16>, message: Message, text: &mut [u8]) -> Option<Tag> {
    fn seal<M, N>(block: Block<U16>, message: Message, text: &mut [u8]) -> Option<Tag>
    where
        M: ArraySize + ccm::TagSize,
        N: ArraySize + ccm::NonceSize,
    {
        seal_with(Ccm::<_, M, N>::from(block), message, text)
    }
    fn by_nonce<M>(block: Block<U16>, message: Message, text: &mut [u8]) -> Option<Tag>
    where
        M: ArraySize + ccm::TagSize,
    {
        for_size!(message.nonce.len(), seal<M>, U7 U8 U9 U10 U11 U12 U13)?(block, message, text)
    }
    for_size!(message.tag_size, by_nonce, U4 U6 U8 U10 U12 U14 U16)?(block, message, text)
}

impl Aead {
    /// The cipher is the first argument.
    fn new(call: &Call, key: Zeroizing<Vec<u8>>) -> Result<Self, Fault> {
        if !call.arguments[0].is_atom() {
            return Err(Fault::bad(0, "non-atom cipher type"));
        }
        match Cipher::named(call.name(0)).filter(|cipher| cipher.may_take_key(key.len())) {
            None => Err(Fault::bad(0, "Unknown cipher or invalid key size")),
            Some(cipher) if !cipher.is_aead() => Err(Fault::bad(0, "Not aead cipher")),
            Some(cipher) => Ok(Self { cipher, key }),
        }
    }

    /// Checks the sizes and pays for the work. It says whether the tag's size is possible.
    fn admit(&self, call: &Call, message: Message, size: usize) -> Result<bool, Fault> {
        let (nonce_size, tag_size) = (message.nonce.len(), message.tag_size);
        let (nonce_sizes, passes) = match self.cipher.mode {
            Mode::Gcm => (1..=128, 1),
            Mode::Ccm => (7..=13, 4),
            _ => (12..=12, 2),
        };
        if !nonce_sizes.contains(&nonce_size) {
            return Err(Fault::bad(2, "Bad IV length"));
        }
        if self.cipher.mode == Mode::Ccm && !matches!(tag_size, 4 | 6 | 8 | 10 | 12 | 14 | 16) {
            return Err(Fault::bad(5, "Can't set tag"));
        }
        let bytes = size.saturating_add(message.associated.len());
        call.spend(bytes.saturating_mul(passes * self.cipher.cost_per_byte()) / 2)?;
        Ok((1..=MAX_TAG).contains(&tag_size))
    }

    fn is_aes_gcm(&self) -> bool {
        (self.cipher.algorithm, self.cipher.mode) == (Algorithm::Aes, Mode::Gcm)
    }

    fn seal(&self, message: Message, text: &mut [u8]) -> Option<Tag> {
        let Message { nonce, associated, .. } = message;
        if self.is_aes_gcm()
            && let Some(tag) = accelerated!(seal_gcm(&self.key, nonce, associated, text))
        {
            return Some(tag);
        }
        match (self.cipher.mode, self.cipher.algorithm.block_cipher(&self.key)) {
            (Mode::Gcm, Some(AnyBlock::Wide(block))) => seal_gcm(block, message, text),
            (Mode::Ccm, Some(AnyBlock::Wide(block))) => seal_ccm(block, message, text),
            _ => seal_with(ChaCha20Poly1305::new_from_slice(&self.key).ok()?, message, text),
        }
    }

    /// Whether the text is authentic. If it is not, nothing of its plain text is left.
    fn open(&self, message: Message, text: &mut [u8], tag: &[u8]) -> bool {
        if let Ok(whole) = <&Tag>::try_from(tag) {
            let Message { nonce, associated, .. } = message;
            if self.is_aes_gcm()
                && let Some(is) = accelerated!(open_gcm(&self.key, nonce, associated, text, tag))
            {
                return is;
            }
            if let (Mode::Poly1305, Ok(nonce)) = (self.cipher.mode, nonce.try_into()) {
                return ChaCha20Poly1305::new_from_slice(&self.key).is_ok_and(|aead| {
                    aead.decrypt_inout_detached(nonce, associated, text.into(), whole.into())
                        .is_ok()
                });
            }
        }
        // The crates check only some sizes of tag. All three modes add a key stream, so sealing a
        // cipher text gives the plain text, and sealing that gives the tag that it should have.
        let expected =
            self.seal(message, text).and_then(|_| self.seal(message, &mut text.to_vec()));
        let is_authentic = expected.is_some_and(|it| it[..tag.len()].ct_eq(tag).into());
        if !is_authentic {
            text.fill(0);
        }
        is_authentic
    }

    /// The cipher text, with the tag after it if `appends`, and the tag.
    fn encrypt<'p>(
        &self,
        call: &Call<'_, 'p>,
        message: Message,
        text: Text,
        appends: bool,
    ) -> Result<(Term<'p>, Tag), Fault> {
        if !self.admit(call, message, text.size)? {
            return Err(Fault::error("Can't get Tag"));
        }
        let room = &Tag::default()[..if appends { message.tag_size } else { 0 }];
        let (binary, tag) = call.edited(text, room, |out| {
            let (out, after) = out.split_at_mut(text.size);
            self.seal(message, out).inspect(|tag| after.copy_from_slice(&tag[..after.len()]))
        });
        Ok((binary, tag.ok_or(Fault::bad(3, "Can't set in-text"))?))
    }

    /// Without a `tag`, it is the end of the text.
    fn decrypt<'p>(
        &self,
        call: &Call<'_, 'p>,
        message: Message,
        text: Text,
        tag: Option<&[u8]>,
    ) -> Outcome<'p> {
        let appended = if tag.is_none() { message.tag_size } else { 0 };
        let size = text.size.checked_sub(appended).ok_or(Fault::error("Bad in data"))?;
        if !self.admit(call, message, size)? {
            return Ok(atom!("error"));
        }
        let (binary, is_authentic) = call.edited(text, &[], |out| {
            let (out, after) = out.split_at_mut(size);
            self.open(message, out, tag.unwrap_or(after))
        });
        Ok(match is_authentic {
            true if appended == 0 => binary,
            true => call.heap.sub_bits(binary, 0, 8 * size),
            false => atom!("error"),
        })
    }
}

#[track_caller]
fn tag_size(call: &Call, index: usize) -> Result<usize, Fault> {
    let size = call.arguments[index].as_integer::<u32>();
    size.map(|size| size as usize).ok_or(Fault::bad(index, "Bad Tag length"))
}

/// Associated data is short, but nothing makes it so.
#[track_caller]
fn joined<'p>(
    call: &Call<'_, 'p>,
    index: usize,
    message: &'static str,
) -> Result<std::borrow::Cow<'p, [u8]>, Fault> {
    let text = call.text(index, message)?;
    call.spend(text.size / 2).map(|()| text.bytes())
}

fn one_time<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let encrypts = match call.name(6) {
        "true" | "undefined" => true,
        "false" => false,
        _ => return Err(Fault::bad(6, "Bad enc flag")),
    };
    let (key, nonce) = (call.secret(1, "non-binary key")?, &joined(call, 2, "non-binary iv")?);
    let (text, associated) =
        (call.text(3, "non-binary text")?, &joined(call, 4, "non-binary AAD")?);
    if encrypts {
        let message = Message { nonce, associated, tag_size: tag_size(call, 5)? };
        let (binary, tag) = Aead::new(call, key)?.encrypt(call, message, text, false)?;
        Ok(call.heap.tuple(&[binary, call.heap.binary(&tag[..message.tag_size])]))
    } else {
        let tag = joined(call, 5, "non-binary Tag")?;
        let message = Message { nonce, associated, tag_size: tag.len() };
        Aead::new(call, key)?.decrypt(call, message, text, Some(&tag))
    }
}

struct State {
    aead: Aead,
    tag_size: usize,
    encrypts: bool,
}

fn init<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let encrypts = call.arguments[3].as_boolean().ok_or(Fault::bad(3, "Bad enc flag"))?;
    let (key, tag_size) = (call.secret(1, "non-binary key")?, tag_size(call, 2)?);
    Ok(call.heap.new_resource(State { aead: Aead::new(call, key)?, tag_size, encrypts }, 128))
}

fn with_state<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let state: &State = call.arguments[0].as_resource().ok_or(Fault::bad(0, "Bad State"))?;
    let (nonce, text) = (&joined(call, 1, "non-binary iv")?, call.text(2, "non-binary text")?);
    let associated = &joined(call, 3, "non-binary AAD")?;
    let message = Message { nonce, associated, tag_size: state.tag_size };
    match state.encrypts {
        true => Ok(state.aead.encrypt(call, message, text, true)?.0),
        false => state.aead.decrypt(call, message, text, None),
    }
}
