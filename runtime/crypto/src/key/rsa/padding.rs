//! The paddings that have no random part, and so can be taken off again with the public key. All
//! that they handle is public.

use crypto_bigint::{BoxedUint, Resize};
use rsa::hazmat::{rsa_decrypt_and_check, rsa_encrypt};
use rsa::traits::PublicKeyParts;
use rsa::{Pkcs1v15Sign, PrivateKey, PublicKey};

use super::options::Padding;
use crate::hash::Hash;
use crate::number;
use crate::prelude::*;
use crate::random::SysRng;

/// What stands before and after a digest, to name its hash.
fn label(padding: Padding, hash: Option<&Hash>) -> Option<(Box<[u8]>, &'static [u8])> {
    let Some(hash) = hash else { return (padding != Padding::X931).then(Default::default) };
    let scheme = match (padding, hash.name) {
        (Padding::X931, "sha") => return Some(([].into(), &[0x33])),
        (Padding::X931, "sha256") => return Some(([].into(), &[0x34])),
        (Padding::X931, "sha512") => return Some(([].into(), &[0x35])),
        (Padding::X931, "sha384") => return Some(([].into(), &[0x36])),
        (Padding::Pkcs1, "sha") => Pkcs1v15Sign::new::<sha1::Sha1>(),
        (Padding::Pkcs1, "sha224") => Pkcs1v15Sign::new::<sha2::Sha224>(),
        (Padding::Pkcs1, "sha256") => Pkcs1v15Sign::new::<sha2::Sha256>(),
        (Padding::Pkcs1, "sha384") => Pkcs1v15Sign::new::<sha2::Sha384>(),
        (Padding::Pkcs1, "sha512") => Pkcs1v15Sign::new::<sha2::Sha512>(),
        (Padding::Pkcs1, "sha512_224") => Pkcs1v15Sign::new::<sha2::Sha512_224>(),
        (Padding::Pkcs1, "sha512_256") => Pkcs1v15Sign::new::<sha2::Sha512_256>(),
        (Padding::Pkcs1, "sha3_224") => Pkcs1v15Sign::new::<sha3::Sha3_224>(),
        (Padding::Pkcs1, "sha3_256") => Pkcs1v15Sign::new::<sha3::Sha3_256>(),
        (Padding::Pkcs1, "sha3_384") => Pkcs1v15Sign::new::<sha3::Sha3_384>(),
        (Padding::Pkcs1, "sha3_512") => Pkcs1v15Sign::new::<sha3::Sha3_512>(),
        (Padding::Pkcs1, "md5") => Pkcs1v15Sign::new::<md5::Md5>(),
        (Padding::Pkcs1, "md4") => Pkcs1v15Sign::new::<md4::Md4>(),
        (Padding::Pkcs1, "ripemd160") => Pkcs1v15Sign::new::<ripemd::Ripemd160>(),
        _ => return None,
    };
    Some((scheme.prefix, &[]))
}

pub fn suits(padding: Padding, hash: Option<&Hash>) -> bool {
    label(padding, hash).is_some()
}

fn pad(padding: Padding, hash: Option<&Hash>, text: &[u8], size: usize) -> Option<Vec<u8>> {
    let (before, after) =
        label(padding, hash).filter(|_| hash.is_none_or(|it| it.size == text.len()))?;
    let text = [&before, text, after].concat();
    Some(match (padding, size.checked_sub(text.len())?) {
        (Padding::None, 0) => text,
        (Padding::Pkcs1, room @ 11..) => [&[0, 1][..], &vec![0xFF; room - 3], &[0], &text].concat(),
        (Padding::X931, 2) => [&[0x6A][..], &text, &[0xCC]].concat(),
        (Padding::X931, room @ 3..) => {
            [&[0x6B][..], &vec![0xBB; room - 3], &[0xBA], &text, &[0xCC]].concat()
        }
        _ => return None,
    })
}

/// A block as a number below the modulus.
pub fn to_number(key: &impl PublicKeyParts, block: &[u8]) -> Option<BoxedUint> {
    let number = number::read(block).filter(|_| block.len() <= key.size())?;
    (&*number).try_resize(key.n_bits_precision()).filter(|number| number < key.n().as_ref())
}

pub fn sign(
    key: &PrivateKey,
    padding: Padding,
    hash: Option<&Hash>,
    text: &[u8],
) -> Option<Vec<u8>> {
    let block = to_number(key, &pad(padding, hash, text, key.size())?)?;
    let mut signature = rsa_decrypt_and_check(key, Some(&mut SysRng), &block).ok()?;
    if padding == Padding::X931 {
        signature = key.n().wrapping_sub(&signature).min(signature);
    }
    Some(number::padded(&signature, key.size()).to_vec())
}

fn signed_block(key: &PublicKey, padding: Padding, signature: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let mut block = rsa_encrypt(key, &to_number(key, signature)?).ok()?;
    if padding == Padding::X931 && block.as_words()[0] & 0xF != 0xC {
        block = key.n().wrapping_sub(&block);
    }
    Some(number::padded(&block, key.size()))
}

/// Pads the text and compares whole blocks, so there is no parser to deceive.
pub fn verify(
    key: &PublicKey,
    padding: Padding,
    hash: Option<&Hash>,
    text: &[u8],
    signature: &[u8],
) -> Option<()> {
    (*signed_block(key, padding, signature)? == pad(padding, hash, text, key.size())?).then_some(())
}

/// The text that was signed.
pub fn recover(
    key: &PublicKey,
    padding: Padding,
    hash: Option<&Hash>,
    signature: &[u8],
) -> Option<Vec<u8>> {
    let (block, (before, after)) = (signed_block(key, padding, signature)?, label(padding, hash)?);
    let past = |end| block.iter().skip(1).position(|&byte| byte == end).map(|index| index + 2);
    let labelled = match padding {
        Padding::Pkcs1 => &block[past(0)?..],
        Padding::X931 if block[0] == 0x6A => block.get(1..block.len() - 1)?,
        Padding::X931 => block.get(past(0xBA)?..block.len() - 1)?,
        _ => &block,
    };
    let text = labelled.strip_prefix(&*before)?.strip_suffix(after)?;
    (pad(padding, hash, text, key.size())? == *block).then(|| text.to_vec())
}
