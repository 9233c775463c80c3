//! The arithmetic of SRP, in RFC 5054's letters. `crypto` does the hashing.

use crypto_bigint::{BoxedUint, ConcatenatingMul};

use crate::number::{self, Modulus, Number};
use crate::prelude::*;

bodies! {
    task "crypto" "srp_value_B_nif" 5 (a, b, c, d, e) => host_public;
    task "crypto" "srp_user_secret_nif" 7 (a, b, c, d, e, f, g) => user_secret;
    task "crypto" "srp_host_secret_nif" 5 (a, b, c, d, e) => host_secret;
}

/// The first arguments, and the prime that follows them. `None` if that is zero.
fn numbers<const N: usize>(call: &Call) -> Result<Option<([Number; N], Modulus)>, Fault> {
    let numbers =
        (0..N).map(|index| number::argument(call, index)).collect::<Result<Vec<_>, _>>()?;
    let prime = call.arguments[N].as_binary().ok_or(Fault::Badarg)?;
    Ok(numbers.try_into().ok().zip(Modulus::new(&prime)))
}

fn is_zero(number: &BoxedUint) -> bool {
    number.is_zero().into()
}

/// B = k * v + g ^ b
fn host_public<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let Some(([k, v, g, b], n)) = numbers(call)? else { return Ok(atom!("error")) };
    let public = n.multiply(call, &k, &v)?.add_mod(&*n.power(call, &g, &b)?, n.get());
    Ok(if is_zero(&public) { atom!("error") } else { number::term(call.heap, &public) })
}

/// (B - k * g ^ x) ^ (a + u * x)
fn user_secret<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let Some(([a, u, host, k, g, x], n)) = numbers(call)? else { return Ok(atom!("error")) };
    let host = n.reduce(call, &host)?;
    if is_zero(&host) {
        return Ok(atom!("error"));
    }
    let mask = n.multiply(call, &k, &*n.power(call, &g, &x)?)?;
    let base = Zeroizing::new(host.sub_mod(&mask, n.get()));
    call.spend(u.nlimbs().saturating_mul(x.nlimbs()))?;
    let exponent = Zeroizing::new(Zeroizing::new(u.concatenating_mul(&*x)).concatenating_add(&*a));
    Ok(number::term(call.heap, &*n.power(call, &base, &exponent)?))
}

/// (A * v ^ u) ^ b
fn host_secret<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let Some(([v, b, u, user], n)) = numbers(call)? else { return Ok(atom!("error")) };
    if is_zero(&*n.reduce(call, &user)?) {
        return Ok(atom!("error"));
    }
    let base = n.multiply(call, &user, &*n.power(call, &v, &u)?)?;
    Ok(number::term(call.heap, &*n.power(call, &base, &b)?))
}
