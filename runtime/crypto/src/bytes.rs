//! Operations on secret bytes.

use std::borrow::Cow;

use subtle::ConstantTimeEq;

use crate::prelude::*;

bodies! {
    leaf "crypto" "do_exor" 2 (a, b) => exclusive_or;
    task "crypto" "hash_equals_nif" 2 (a, b) => equals;
}

fn of_one_size<'p>(call: &Call<'_, 'p>) -> Result<[Cow<'p, [u8]>; 2], Fault> {
    match [call.arguments[0].as_binary(), call.arguments[1].as_binary()] {
        [Some(left), Some(right)] if left.len() == right.len() => {
            call.spend(left.len())?;
            Ok([left, right])
        }
        _ => Err(Fault::Badarg),
    }
}

fn exclusive_or<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let [left, right] = of_one_size(call)?;
    let fill = |out: &mut [u8]| {
        for ((out, left), right) in out.iter_mut().zip(left.iter()).zip(right.iter()) {
            *out = left ^ right;
        }
    };
    Ok(call.filled(left.len(), fill).0)
}

fn equals<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let [left, right] = of_one_size(call)?;
    Ok(Term::boolean(left.ct_eq(&right).into()))
}
