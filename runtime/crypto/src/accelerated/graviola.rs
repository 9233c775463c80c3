//! The `graviola` crate, whose arithmetic is assembly from s2n-bignum. It panics on a processor
//! that it does not serve, so call these only through `accelerated!`.

use graviola::aead::AesGcm;
use graviola::hashing::Sha256;
use graviola::key_agreement::{p256, x25519};
use graviola::signing::ecdsa::{self, P256};
use graviola::signing::rsa;

use crate::number::{self, without_zeros};
use crate::prelude::*;

type Secret = Zeroizing<Vec<u8>>;

fn gcm<'a>(key: &[u8], nonce: &'a [u8]) -> Option<(AesGcm, &'a [u8; 12])> {
    let nonce = nonce.try_into().ok()?;
    matches!(key.len(), 16 | 32).then(|| (AesGcm::new(key), nonce))
}

pub fn seal_gcm(key: &[u8], nonce: &[u8], associated: &[u8], text: &mut [u8]) -> Option<[u8; 16]> {
    let ((gcm, nonce), mut tag) = (gcm(key, nonce)?, [0; 16]);
    gcm.encrypt(nonce, associated, text, &mut tag);
    Some(tag)
}

pub fn open_gcm(
    key: &[u8],
    nonce: &[u8],
    associated: &[u8],
    text: &mut [u8],
    tag: &[u8],
) -> Option<bool> {
    gcm(key, nonce).map(|(gcm, nonce)| gcm.decrypt(nonce, associated, text, tag).is_ok())
}

pub fn x25519_public(private: &[u8; 32]) -> Option<[u8; 32]> {
    Some(x25519::StaticPrivateKey::from_array(private).public_key().as_bytes())
}

pub fn x25519_agree(private: &[u8; 32], peer: &[u8; 32]) -> Option<[u8; 32]> {
    let peer = x25519::PublicKey::from_array(peer);
    Some(x25519::StaticPrivateKey::from_array(private).diffie_hellman(&peer).ok()?.as_bytes())
}

/// Its code for P-384 would add 800 KB.
fn p256_key(curve: &str, private: &[u8]) -> Option<p256::StaticPrivateKey> {
    (curve == "secp256r1").then(|| p256::StaticPrivateKey::from_bytes(private).ok())?
}

pub fn ec_public(curve: &str, private: &[u8]) -> Option<Vec<u8>> {
    Some(p256_key(curve, private)?.public_key_uncompressed().into())
}

pub fn ec_agree(curve: &str, private: &[u8], peer: &[u8]) -> Option<Secret> {
    let (key, peer) = (p256_key(curve, private)?, p256::PublicKey::from_x962_uncompressed(peer));
    Some(key.diffie_hellman(&peer.ok()?).ok()?.0.to_vec().into())
}

pub fn ec_sign(curve: &str, private: &[u8], hash: &str, message: &[u8]) -> Option<Vec<u8>> {
    let key = ecdsa::SigningKey::<P256> { private_key: p256_key(curve, private)? };
    let out = &mut [0; 80];
    (hash == "sha256").then(|| key.sign_asn1::<Sha256>(&[message], out).ok().map(Vec::from))?
}

/// `signature` is `r` and `s`, each of the curve's size.
pub fn ec_verify(
    curve: &str,
    public: &[u8],
    hash: &str,
    message: &[u8],
    signature: &[u8],
) -> Option<bool> {
    let key = (curve == "secp256r1" && hash == "sha256")
        .then(|| ecdsa::VerifyingKey::<P256>::from_x962_uncompressed(public).ok())??;
    Some(key.verify::<Sha256>(&[message], signature).is_ok())
}

/// `key` is in `crypto`'s order. The salt of PSS has the digest's size.
pub fn rsa_sign(key: [&[u8]; 8], is_pss: bool, hash: &str, message: &[u8]) -> Option<Vec<u8>> {
    let sign = match (is_pss, hash) {
        (false, "sha256") => rsa::SigningKey::sign_pkcs1_sha256,
        (false, "sha384") => rsa::SigningKey::sign_pkcs1_sha384,
        (false, "sha512") => rsa::SigningKey::sign_pkcs1_sha512,
        (true, "sha256") => rsa::SigningKey::sign_pss_sha256,
        (true, "sha384") => rsa::SigningKey::sign_pss_sha384,
        (true, "sha512") => rsa::SigningKey::sign_pss_sha512,
        _ => return None,
    };
    // The crate expects each part to fill the words that a well-made key's does.
    let [e, n, d, p, q, dp, dq, inverse] = key.map(without_zeros);
    let is_half = |part: &[u8]| part.len().next_multiple_of(8) == n.len() / 2;
    if !is_usual_modulus(n) || ![p, q, dp, dq, inverse].into_iter().all(is_half) {
        return None;
    }
    let der = number::to_der([&[0], n, e, d, p, q, dp, dq, inverse])?;
    let mut signature = vec![0; n.len()];
    sign(&rsa::SigningKey::from_pkcs1_der(&der).ok()?, &mut signature, message).ok()?;
    Some(signature)
}

fn is_usual_modulus(n: &[u8]) -> bool {
    matches!(n.len(), 256 | 384 | 512) && n[0] >= 0x80
}

/// It tells only of a good signature, since PSS with another size of salt may be one too.
pub fn rsa_verify(
    [e, n]: [&[u8]; 2],
    is_pss: bool,
    hash: &str,
    message: &[u8],
    signature: &[u8],
) -> Option<()> {
    let verify = match (is_pss, hash) {
        (false, "sha256") => rsa::VerifyingKey::verify_pkcs1_sha256,
        (false, "sha384") => rsa::VerifyingKey::verify_pkcs1_sha384,
        (false, "sha512") => rsa::VerifyingKey::verify_pkcs1_sha512,
        (true, "sha256") => rsa::VerifyingKey::verify_pss_sha256,
        (true, "sha384") => rsa::VerifyingKey::verify_pss_sha384,
        (true, "sha512") => rsa::VerifyingKey::verify_pss_sha512,
        _ => return None,
    };
    let n = without_zeros(n);
    if !is_usual_modulus(n) || signature.len() != n.len() {
        return None;
    }
    let key = rsa::VerifyingKey::from_pkcs1_der(&number::to_der([n, e])?).ok()?;
    verify(&key, signature, message).ok()
}
