//! RSA's four kinds of encryption and decryption.

use digest::{Digest, FixedOutputReset};
use rsa::hazmat::{rsa_decrypt_and_check, rsa_encrypt};
use rsa::traits::{PaddingScheme, PublicKeyParts};
use rsa::{Oaep, Pkcs1v15Encrypt, PrivateKey, PublicKey};

use super::keys::Key;
use super::options::{Options, Padding};
use super::padding;
use crate::number;
use crate::prelude::*;
use crate::random::SysRng;

#[derive(Clone, Copy)]
enum Operation<'a> {
    Encrypt(&'a PublicKey),
    Decrypt(&'a PrivateKey),
}

impl Operation<'_> {
    fn with(self, scheme: impl PaddingScheme, text: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Encrypt(key) => key.encrypt(&mut SysRng, scheme, text).ok(),
            Self::Decrypt(key) => {
                // A cipher text is a number, which some programs give without its leading zeros.
                let text = number::padded(&padding::to_number(key, text)?, key.size());
                key.decrypt_blinded(&mut SysRng, scheme, &text).ok()
            }
        }
    }

    fn unpadded(self, text: &[u8]) -> Option<Vec<u8>> {
        let (result, size) = match self {
            Self::Encrypt(key) => {
                let text = padding::to_number(key, text).filter(|_| text.len() == key.size())?;
                (rsa_encrypt(key, &Zeroizing::new(text)), key.size())
            }
            Self::Decrypt(key) => {
                let text = padding::to_number(key, text)?;
                (rsa_decrypt_and_check(key, Some(&mut SysRng), &text), key.size())
            }
        };
        Some(number::padded(&Zeroizing::new(result.ok()?), size).to_vec())
    }

    fn run(self, options: &Options, text: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        let exponent = match self {
            Self::Encrypt(key) => key.e(),
            Self::Decrypt(key) => key.e(),
        };
        if *exponent > rsa::BoxedUint::from(PublicKey::MAX_PUB_EXPONENT)
            && options.padding != Padding::None
        {
            return Err(Fault::unsupported(2, "encryption with an exponent of more than 33 bits"));
        }
        Ok(match options.padding {
            Padding::Pkcs1 => self.with(Pkcs1v15Encrypt, text),
            Padding::Oaep => oaep(options)?(self, &options.label, text),
            Padding::None => self.unpadded(text),
            Padding::X931 | Padding::Pss => return Err(Fault::error("Couldn't set rsa padding")),
        })
    }
}

type WithOaep = fn(Operation, &[u8], &[u8]) -> Option<Vec<u8>>;

/// The instance of a function for a hash, after the types that are already chosen.
macro_rules! for_hash {
    ($name:expr, $function:ident $(, $chosen:ty)?) => {
        match $name {
            "sha" => $function::<$($chosen,)? sha1::Sha1>,
            "sha224" => $function::<$($chosen,)? sha2::Sha224>,
            "sha256" => $function::<$($chosen,)? sha2::Sha256>,
            "sha384" => $function::<$($chosen,)? sha2::Sha384>,
            "sha512" => $function::<$($chosen,)? sha2::Sha512>,
            name => return Err(Fault::unsupported(3, &format!("OAEP with {name}"))),
        }
    };
}

fn oaep(options: &Options) -> Result<WithOaep, Fault> {
    fn run<D, M>(operation: Operation, label: &[u8], text: &[u8]) -> Option<Vec<u8>>
    where
        D: Digest + FixedOutputReset,
        M: Digest + FixedOutputReset,
    {
        operation.with(Oaep::<D, M>::new_with_mgf_hash_and_label(label), text)
    }
    fn by_mask<D: Digest + FixedOutputReset>(mask: &str) -> Result<WithOaep, Fault> {
        Ok(for_hash!(mask, run, D))
    }
    let hash = options.oaep_hash.map_or("sha", |hash| hash.name);
    for_hash!(hash, by_mask)(options.mask_hash.map_or(hash, |mask| mask.name))
}

pub fn crypt<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (is_private, encrypts) = (call.name(4) == "true", call.name(5) == "true");
    let text = call.binary(1, "Binary expected")?;
    let key = if is_private { Key::private(call, 2)? } else { Key::public(call, 2)? };
    let options = Options::new(call, 3, false)?;
    let (padding, hash) = (options.padding, options.signature_hash);
    // Encrypting with the private key is signing, and decrypting with the public one undoes that.
    match is_private == encrypts {
        true if padding == Padding::Oaep || !padding::suits(padding, hash) => {
            return Err(Fault::error("Couldn't set rsa padding"));
        }
        false if hash.is_some() => return Err(Fault::error("Can't EVP_PKEY_CTX_set_signature_md")),
        _ => call.spend(key.public_cost().saturating_add(options.label.len()))?,
    }
    let result = if is_private {
        match key.to_private(call)? {
            Some(key) if encrypts => padding::sign(&key, padding, hash, &text),
            Some(key) => Operation::Decrypt(&key).run(&options, &text)?,
            None => None,
        }
    } else {
        match key.to_public() {
            Some(key) if encrypts => Operation::Encrypt(&key).run(&options, &text)?,
            Some(key) => padding::recover(&key, padding, hash, &text),
            None => None,
        }
    };
    Ok(call.heap.binary(&Zeroizing::new(result.ok_or(Fault::error("Couldn't get the result"))?)))
}
