//! Keys from passwords.

use pbkdf2::pbkdf2_hmac;

use crate::hash::Hash;
use crate::prelude::*;

bodies! {
    task "crypto" "pbkdf2_hmac_nif" 5 (a, b, c, d, e) => derive_key;
}

fn derive_key<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    const COST_OF_ROUND: usize = 200;
    let positive = |index: usize| match call.arguments[index].as_integer::<u64>() {
        None => Err(Fault::bad(index, "Not integer")),
        Some(0) => Err(Fault::bad(index, "Must be > 0")),
        Some(count) if count > i32::MAX as u64 => Err(Fault::error("Low-level call failed")),
        Some(count) => Ok(count as usize),
    };
    let (rounds, size) = (positive(3)?, positive(4)?);
    let hash = Hash::of_argument(call, 0)?;
    let derive = match hash.name {
        "sha" => pbkdf2_hmac::<sha1::Sha1>,
        "sha224" => pbkdf2_hmac::<sha2::Sha224>,
        "sha256" => pbkdf2_hmac::<sha2::Sha256>,
        "sha384" => pbkdf2_hmac::<sha2::Sha384>,
        "sha512" => pbkdf2_hmac::<sha2::Sha512>,
        "sha512_224" => pbkdf2_hmac::<sha2::Sha512_224>,
        "sha512_256" => pbkdf2_hmac::<sha2::Sha512_256>,
        _ => return Err(Fault::bad(0, "Not eligible digest type")),
    };
    let (password, salt) = (call.binary(1, "Not binary")?, call.binary(2, "Not binary")?);
    let of_block = rounds.saturating_mul(COST_OF_ROUND).saturating_add(salt.len());
    let cost = of_block.saturating_mul(size.div_ceil(hash.size)).saturating_add(password.len());
    call.spend(cost.saturating_mul(hash.cost_per_byte))?;
    Ok(call.filled(size, |key| derive(&password, &salt, rounds as u32, key)).0)
}
