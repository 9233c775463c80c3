//! RSA signatures.

use digest::{Digest, FixedOutputReset};
use rsa::traits::PublicKeyParts;
use rsa::{PrivateKey, Pss, PublicKey};

use super::keys::Key;
use super::options::{Options, Padding, Salt};
use super::padding;
use crate::hash::Hash;
use crate::key::{Part, Signed};
use crate::prelude::*;
use crate::random::SysRng;

/// PSS with one hash. The last argument is the size of the salt.
struct Scheme {
    sign: fn(&PrivateKey, &[u8], usize) -> Option<Vec<u8>>,
    verify: fn(&PublicKey, &[u8], &[u8], Option<usize>) -> bool,
}

impl Scheme {
    fn of<D: Digest + FixedOutputReset>() -> Self {
        Self {
            sign: |key, digest, salt| {
                key.sign_with_rng(&mut SysRng, Pss::<D>::new_blinded_with_salt(salt), digest).ok()
            },
            verify: |key, digest, signature, salt_len| {
                key.verify(Pss { salt_len, ..Pss::<D>::new() }, digest, signature).is_ok()
            },
        }
    }

    /// `index` is that of the options.
    fn new(hash: &Hash, options: &Options, index: usize) -> Result<Self, Fault> {
        if options.mask_hash.is_some_and(|mask| mask.name != hash.name) {
            return Err(Fault::unsupported(
                index,
                "PSS with an rsa_mgf1_md that is not the digest's",
            ));
        }
        Ok(match hash.name {
            "sha" => Self::of::<sha1::Sha1>(),
            "sha224" => Self::of::<sha2::Sha224>(),
            "sha256" => Self::of::<sha2::Sha256>(),
            "sha384" => Self::of::<sha2::Sha384>(),
            "sha512" => Self::of::<sha2::Sha512>(),
            "sha512_224" => Self::of::<sha2::Sha512_224>(),
            "sha512_256" => Self::of::<sha2::Sha512_256>(),
            "sha3_224" => Self::of::<sha3::Sha3_224>(),
            "sha3_256" => Self::of::<sha3::Sha3_256>(),
            "sha3_384" => Self::of::<sha3::Sha3_384>(),
            "sha3_512" => Self::of::<sha3::Sha3_512>(),
            "md5" => Self::of::<md5::Md5>(),
            "ripemd160" => Self::of::<ripemd::Ripemd160>(),
            name => return Err(Fault::unsupported(1, &format!("PSS with {name}"))),
        })
    }
}

/// The hash of PSS, or nothing for another padding that suits the hash.
fn pss_hash(signed: &Signed, options: &Options) -> Result<Option<&'static Hash>, Fault> {
    match options.padding {
        Padding::Pss => Ok(signed.hash.or(Hash::named("sha"))),
        padding if padding::suits(padding, signed.hash) => Ok(None),
        Padding::Pkcs1 => Err(Fault::error("Can't EVP_PKEY_CTX_set_signature_md")),
        _ => Err(Fault::error("Can't EVP_PKEY_CTX_set_rsa_padding")),
    }
}

/// Whether it is PSS, the hash and the message, if they are what TLS uses.
fn usual<'p>(signed: &Signed<'p>, options: &Options) -> Option<(bool, &'static str, Part<'p>)> {
    let hash = signed.hash?;
    let is_usual_pss = options.padding == Padding::Pss
        && options.mask_hash.is_none_or(|mask| mask.name == hash.name)
        && [Salt::Any, Salt::OfDigest, Salt::Size(hash.size)].contains(&options.salt);
    let (hash, message) =
        (is_usual_pss || options.padding == Padding::Pkcs1).then(|| signed.short_message())??;
    Some((is_usual_pss, hash, message))
}

pub fn sign(call: &Call, signed: &Signed) -> Result<Vec<u8>, Fault> {
    let failed = || Fault::error("Can't EVP_PKEY_sign");
    let (options, key) = (Options::new(call, 4, true)?, Key::private(call, 3)?);
    call.spend(key.private_cost())?;
    if let (Some((is_pss, hash, message)), Some(key)) = (usual(signed, &options), key.parts::<8>())
        && let Some(signature) = accelerated!(rsa_sign(key, is_pss, hash, &message))
    {
        return Ok(signature);
    }
    let (hash, key) = (pss_hash(signed, &options)?, key.to_private(call)?.ok_or_else(failed)?);
    let digest = signed.digest(call)?;
    let Some(hash) = hash else {
        return padding::sign(&key, options.padding, signed.hash, &digest).ok_or_else(failed);
    };
    let room = (key.n().bit_width_vartime() as usize - 1).div_ceil(8).saturating_sub(hash.size + 2);
    let salt = match options.salt {
        Salt::Any => hash.size.min(room),
        Salt::OfDigest => hash.size,
        Salt::Size(size) => size,
    };
    let scheme = Scheme::new(hash, &options, 4)?;
    (salt <= room).then(|| (scheme.sign)(&key, &digest, salt)).flatten().ok_or_else(failed)
}

pub fn verify(call: &Call, signed: &Signed, signature: &[u8]) -> Result<bool, Fault> {
    let (options, key) = (Options::new(call, 5, true)?, Key::public(call, 4)?);
    call.spend(key.public_cost())?;
    if let (Some((is_pss, hash, message)), Some(key)) = (usual(signed, &options), key.parts::<2>())
        && let Some(()) = accelerated!(rsa_verify(key, is_pss, hash, &message, signature))
    {
        return Ok(true);
    }
    let (hash, digest) = (pss_hash(signed, &options)?, signed.digest(call)?);
    let Some(key) = key.to_public().filter(|key| key.size() == signature.len()) else {
        return Ok(false);
    };
    let Some(hash) = hash else {
        return Ok(
            padding::verify(&key, options.padding, signed.hash, &digest, signature).is_some()
        );
    };
    let salt = match options.salt {
        Salt::Any => None,
        Salt::OfDigest => Some(hash.size),
        Salt::Size(size) => Some(size),
    };
    Ok((Scheme::new(hash, &options, 5)?.verify)(&key, &digest, signature, salt))
}
