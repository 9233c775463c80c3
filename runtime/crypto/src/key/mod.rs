//! Public keys: which algorithms there are, and the natives that serve several of them.

mod dh;
mod dsa;
mod ec;
mod edwards;
mod ml_dsa;
mod ml_kem;
mod montgomery;
mod rsa;
mod signed;
mod srp;

use std::borrow::Cow;

use self::signed::Signed;
use crate::prelude::*;

pub const ALGORITHMS: [&str; 11] =
    ["mldsa87", "mldsa65", "mldsa44", "rsa", "dss", "dh", "ecdsa", "ecdh", "eddsa", "eddh", "srp"];
pub const KEMS: [&str; 3] = ["mlkem512", "mlkem768", "mlkem1024"];
pub const CURVES: [&str; 16] = [
    "secp224r1",
    "secp256k1",
    "secp384r1",
    "secp521r1",
    "secp192r1",
    "prime192v1",
    "secp256r1",
    "prime256v1",
    "brainpoolP256r1",
    "brainpoolP256t1",
    "brainpoolP384r1",
    "brainpoolP384t1",
    "ed25519",
    "ed448",
    "x25519",
    "x448",
];
pub const RSA_OPTIONS: [&str; 10] = [
    "rsa_pkcs1_pss_padding",
    "rsa_pss_saltlen",
    "rsa_mgf1_md",
    "rsa_pkcs1_oaep_padding",
    "rsa_oaep_label",
    "rsa_oaep_md",
    "signature_md",
    "rsa_pkcs1_padding",
    "rsa_x931_padding",
    "rsa_no_padding",
];

bodies! {
    task "crypto" "pkey_sign_nif" 5 (a, b, c, d, e) => sign;
    task "crypto" "pkey_sign_heavy_nif" 5 (a, b, c, d, e) => sign;
    task "crypto" "pkey_verify_nif" 6 (a, b, c, d, e, f) => verify;
    task "crypto" "pkey_crypt_nif" 6 (a, b, c, d, e, f) => crypt;
    task "crypto" "evp_generate_key_nif" 2 (a, b) => generate;
    task "crypto" "privkey_to_pubkey_nif" 2 (a, b) => public_of_private;
}

type Part<'p> = Cow<'p, [u8]>;
type Secret = Zeroizing<Vec<u8>>;

/// A public key, and the private one in the form that `crypto` returns.
type KeyPair = (Vec<u8>, Secret);

/// A key that is a short list of binaries.
fn parts(key: Term<'_>) -> Option<Vec<Part<'_>>> {
    const MAX_PARTS: usize = 8;
    let mut items = key.iter();
    let parts = items.by_ref().take(MAX_PARTS).map(Term::as_binary).collect::<Option<Vec<_>>>()?;
    items.rest().is_nil().then_some(parts)
}

fn refuse_engine(call: &Call, key: usize) -> Result<(), Fault> {
    match call.arguments[key].is_map() {
        true => Err(Fault::unsupported(key, "engines")),
        false => Ok(()),
    }
}

/// The algorithm is the first argument.
#[track_caller]
fn unknown_algorithm(call: &Call, otherwise: Fault) -> Fault {
    let name = call.name(0);
    if name.starts_with("slh_dsa_") { Fault::unsupported(0, name) } else { otherwise }
}

fn sign<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let signed = Signed::new(call, 4)?;
    refuse_engine(call, 3)?;
    let signature = match call.name(0) {
        "rsa" => rsa::sign(call, &signed),
        "ecdsa" => ec::sign(call, &signed),
        "eddsa" => edwards::sign(call, &signed),
        "dss" => dsa::sign(call, &signed),
        _ => ml_dsa::sign(call, &signed),
    };
    Ok(call.heap.binary(&signature?))
}

fn verify<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (signed, signature) = (Signed::new(call, 5)?, call.binary(3, "Expected a binary")?);
    refuse_engine(call, 4)?;
    let verify = match call.name(0) {
        "rsa" => rsa::verify,
        "ecdsa" => ec::verify,
        "eddsa" => edwards::verify,
        "dss" => dsa::verify,
        _ => ml_dsa::verify,
    };
    verify(call, &signed, &signature).map(Term::boolean)
}

fn crypt<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    match call.name(0) {
        "rsa" => refuse_engine(call, 2).and_then(|()| rsa::crypt(call)),
        name @ ("dss" | "ecdsa" | "eddsa") => {
            Err(Fault::unsupported(0, &format!("encryption with {name}")))
        }
        _ => Err(Fault::bad(0, "Bad algorithm")),
    }
}

/// For the algorithms whose keys are plain bytes.
fn generate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let name = call.name(0);
    let generate = match name {
        "x25519" | "x448" => montgomery::generate,
        "ed25519" | "ed448" => edwards::generate,
        "mldsa44" | "mldsa65" | "mldsa87" => ml_dsa::generate,
        _ if KEMS.contains(&name) => ml_kem::generate,
        _ => return Err(unknown_algorithm(call, Fault::bad(0, "Bad key type"))),
    };
    let given = match call.name(1) {
        "undefined" => None,
        _ => Some(call.arguments[1].as_binary().ok_or(Fault::error_in(1, "Can't get max size"))?),
    };
    let pair = generate(call, given.as_deref())?;
    let (public, private) = pair.ok_or(Fault::error_in(1, "Can't EVP_PKEY_new_raw_private_key"))?;
    Ok(call.pair(&public, &private))
}

/// The given private key, or a new one of this size.
fn given_or_random(given: Option<&[u8]>, size: usize) -> Result<Secret, Fault> {
    given.map_or_else(|| crate::random::secret(size), |given| Ok(given.to_vec().into()))
}

/// It is meant for engines' keys. Of others, OTP takes only RSA's.
fn public_of_private<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    refuse_engine(call, 1)?;
    match (call.name(0), parts(call.arguments[1]).as_deref()) {
        ("rsa", Some([e, n, _, ..])) => Ok(call.heap.list([e, n].map(|it| call.heap.binary(it)))),
        _ => Err(Fault::bad(1, "Couldn't get the public key from the private key")),
    }
}
