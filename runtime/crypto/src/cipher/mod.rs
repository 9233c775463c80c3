//! Symmetric ciphers: their names and shapes.

mod aead;
pub mod block;
mod modes;
mod stream;

use crate::call::named;
use crate::prelude::*;

bodies! {
    leaf "crypto" "cipher_info_nif" 1 (a) => info;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Algorithm {
    Aes,
    Sm4,
    Des,
    TripleDes,
    Blowfish,
    Rc2,
    Rc4,
    ChaCha20,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ecb,
    Cbc,
    Cfb,
    Cfb8,
    Ofb,
    Ctr,
    Stream,
    Gcm,
    Ccm,
    Poly1305,
}

pub struct Cipher {
    pub name: &'static str,
    pub algorithm: Algorithm,
    pub mode: Mode,
    /// For the ciphers whose keys vary, the usual size.
    key_size: usize,
    /// OpenSSL's number for it, or zero.
    id: usize,
}

const fn row(
    name: &'static str,
    algorithm: Algorithm,
    mode: Mode,
    key_size: usize,
    id: usize,
) -> Cipher {
    Cipher { name, algorithm, mode, key_size, id }
}

pub static CIPHERS: [Cipher; 44] = {
    use Algorithm::*;
    use Mode::*;
    [
        row("aes_256_gcm", Aes, Gcm, 32, 901),
        row("aes_128_gcm", Aes, Gcm, 16, 895),
        row("aes_192_gcm", Aes, Gcm, 24, 898),
        row("chacha20_poly1305", ChaCha20, Poly1305, 32, 0),
        row("chacha20", ChaCha20, Stream, 32, 0),
        row("aes_128_ctr", Aes, Ctr, 16, 0),
        row("aes_192_ctr", Aes, Ctr, 24, 0),
        row("aes_256_ctr", Aes, Ctr, 32, 0),
        row("aes_128_cbc", Aes, Cbc, 16, 419),
        row("aes_192_cbc", Aes, Cbc, 24, 423),
        row("aes_256_cbc", Aes, Cbc, 32, 427),
        row("aes_128_ecb", Aes, Ecb, 16, 418),
        row("aes_192_ecb", Aes, Ecb, 24, 422),
        row("aes_256_ecb", Aes, Ecb, 32, 426),
        row("aes_128_ccm", Aes, Ccm, 16, 896),
        row("aes_192_ccm", Aes, Ccm, 24, 899),
        row("aes_256_ccm", Aes, Ccm, 32, 902),
        row("aes_128_cfb128", Aes, Cfb, 16, 421),
        row("aes_192_cfb128", Aes, Cfb, 24, 425),
        row("aes_256_cfb128", Aes, Cfb, 32, 429),
        row("aes_128_cfb8", Aes, Cfb8, 16, 421),
        row("aes_192_cfb8", Aes, Cfb8, 24, 425),
        row("aes_256_cfb8", Aes, Cfb8, 32, 429),
        row("aes_128_ofb", Aes, Ofb, 16, 420),
        row("aes_192_ofb", Aes, Ofb, 24, 424),
        row("aes_256_ofb", Aes, Ofb, 32, 428),
        row("sm4_ecb", Sm4, Ecb, 16, 1133),
        row("sm4_cbc", Sm4, Cbc, 16, 1134),
        row("sm4_ofb", Sm4, Ofb, 16, 1135),
        row("sm4_cfb", Sm4, Cfb, 16, 1137),
        row("sm4_ctr", Sm4, Ctr, 16, 1139),
        row("sm4_gcm", Sm4, Gcm, 16, 0),
        row("sm4_ccm", Sm4, Ccm, 16, 0),
        row("des_ecb", Des, Ecb, 8, 29),
        row("des_cfb", Des, Cfb, 8, 30),
        row("des_cbc", Des, Cbc, 8, 31),
        row("des_ede3_cbc", TripleDes, Cbc, 24, 44),
        row("des_ede3_cfb", TripleDes, Cfb, 24, 61),
        row("blowfish_ecb", Blowfish, Ecb, 16, 0),
        row("blowfish_cbc", Blowfish, Cbc, 16, 91),
        row("blowfish_cfb64", Blowfish, Cfb, 16, 0),
        row("blowfish_ofb64", Blowfish, Ofb, 16, 0),
        row("rc2_cbc", Rc2, Cbc, 16, 37),
        row("rc4", Rc4, Stream, 16, 5),
    ]
};

impl Cipher {
    fn named(name: &str) -> Option<&'static Self> {
        CIPHERS.iter().find(|cipher| cipher.name == name)
    }

    /// `name` and `key` are the indices of those arguments.
    #[track_caller]
    pub fn of_arguments(
        call: &Call,
        name: usize,
        key: usize,
        key_size: usize,
    ) -> Result<&'static Self, Fault> {
        let cipher = Self::named(call.name(name)).ok_or(Fault::bad(name, "Unknown cipher"))?;
        cipher.may_take_key(key_size).then_some(cipher).ok_or(Fault::bad(key, "Bad key size"))
    }

    /// As on OTP, the older ciphers refuse a key only once they are given it.
    fn may_take_key(&self, size: usize) -> bool {
        use Algorithm::*;
        size == self.key_size || !matches!(self.algorithm, Aes | Sm4 | ChaCha20)
    }

    fn is_aead(&self) -> bool {
        matches!(self.mode, Mode::Gcm | Mode::Ccm | Mode::Poly1305)
    }

    /// What a text's length must be a multiple of.
    fn block_size(&self) -> usize {
        if matches!(self.mode, Mode::Ecb | Mode::Cbc) { self.algorithm.width() } else { 1 }
    }

    fn iv_size(&self) -> usize {
        match self.mode {
            Mode::Ecb => 0,
            _ if self.is_aead() => 12,
            _ => self.algorithm.width(),
        }
    }

    pub fn cost_per_byte(&self) -> usize {
        let cost = match self.algorithm {
            Algorithm::Aes | Algorithm::ChaCha20 => 1,
            Algorithm::Rc4 => 3,
            Algorithm::Sm4 | Algorithm::Blowfish | Algorithm::Rc2 => 15,
            Algorithm::Des => 30,
            Algorithm::TripleDes => 90,
        };
        if self.mode == Mode::Cfb8 { cost * self.algorithm.width() } else { cost }
    }
}

impl Algorithm {
    /// The bytes in a block, or in a stream cipher's IV.
    fn width(self) -> usize {
        match self {
            Self::Aes | Self::Sm4 | Self::ChaCha20 => 16,
            Self::Des | Self::TripleDes | Self::Blowfish | Self::Rc2 => 8,
            Self::Rc4 => 0,
        }
    }
}

fn info<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let cipher = Cipher::named(call.name(0)).ok_or(Fault::Badarg)?;
    let mode = match cipher.mode {
        Mode::Ecb => "ecb_mode",
        Mode::Cbc => "cbc_mode",
        Mode::Cfb | Mode::Cfb8 => "cfb_mode",
        Mode::Ofb => "ofb_mode",
        Mode::Ctr => "ctr_mode",
        Mode::Gcm => "gcm_mode",
        Mode::Ccm => "ccm_mode",
        Mode::Stream | Mode::Poly1305 => "stream_cipher",
    };
    call.map(&[
        ("type", if cipher.id == 0 { atom!("undefined") } else { Term::count(cipher.id) }),
        ("mode", named(mode)?),
        ("key_length", Term::count(cipher.key_size)),
        ("iv_length", Term::count(cipher.iv_size())),
        ("block_size", Term::count(cipher.block_size())),
        ("prop_aead", Term::boolean(cipher.is_aead())),
    ])
}
