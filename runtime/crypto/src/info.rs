//! What the library is, and what it supports.

use crate::call::named;
use crate::prelude::*;
use crate::{cipher, hash, key, mac};

const LIBRARY: &str = "RustCrypto";
const VERSION: &str = concat!("RustCrypto in joist ", env!("CARGO_PKG_VERSION"));
/// Libraries compare this with OpenSSL's numbers to learn what they can call, so it is that of the
/// release whose behaviour is followed.
const VERSION_NUMBER: u32 = 0x3050_0000;

bodies! {
    leaf "crypto" "info_lib" 0 () => library;
    leaf "crypto" "info_nif" 0 () => build;
    leaf "crypto" "info_fips" 0 () => |_| named("not_supported");
    leaf "crypto" "enable_fips_mode_nif" 1 (a) => enable_fips_mode;
    leaf "crypto" "hash_algorithms" 0 () =>
        |call| call.names(hash::HASHES.iter().map(|it| it.name));
    leaf "crypto" "mac_algorithms" 0 () => |call| call.names(mac::NAMES);
    leaf "crypto" "cipher_algorithms" 0 () =>
        |call| call.names(cipher::CIPHERS.iter().map(|it| it.name));
    leaf "crypto" "pubkey_algorithms" 0 () => |call| call.names(key::ALGORITHMS);
    leaf "crypto" "kem_algorithms_nif" 0 () => |call| call.names(key::KEMS);
    leaf "crypto" "curve_algorithms" 0 () => |call| call.names(key::CURVES);
    leaf "crypto" "rsa_opts_algorithms" 0 () => |call| call.names(key::RSA_OPTIONS);
}

fn library<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let heap = call.heap;
    let [name, version] = [LIBRARY, VERSION].map(|text| heap.binary(text.as_bytes()));
    Ok(heap.list([heap.tuple(&[name, heap.integer(VERSION_NUMBER), version])]))
}

fn build<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    call.map(&[
        ("compile_type", named("normal")?),
        ("link_type", named("static")?),
        ("cryptolib_version_compiled", call.heap.string(VERSION)),
        ("cryptolib_version_linked", call.heap.string(VERSION)),
        ("fips_provider_available", Term::boolean(false)),
    ])
}

/// Only turning it off succeeds.
fn enable_fips_mode<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    call.arguments[0].as_boolean().map(|is_on| Term::boolean(!is_on)).ok_or(Fault::Badarg)
}
