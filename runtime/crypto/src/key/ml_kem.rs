//! ML-KEM. Private keys are in FIPS 203's expanded form, which the crate discourages and `crypto`
//! uses.

#![allow(deprecated)]

use ml_kem::{
    Decapsulate, DecapsulationKey, EncapsulationKey, ExpandedKeyEncoding, KeyExport, MlKem512,
    MlKem768, MlKem1024,
};

use super::{KeyPair, Secret};
use crate::prelude::*;
use crate::random;

bodies! {
    task "crypto" "encapsulate_key_nif" 2 (a, b) => encapsulate;
    task "crypto" "decapsulate_key_nif" 3 (a, b, c) => decapsulate;
}

const COST: usize = 60_000;

/// Runs the code with `$set` as the parameter set that the first argument names. The crate does
/// not export the bounds that a generic function would need.
macro_rules! with_set {
    ($call:ident, $set:ident => $code:expr) => {
        with_set!($call, $set => $code,
            "mlkem512" MlKem512, "mlkem768" MlKem768, "mlkem1024" MlKem1024)
    };
    ($call:ident, $set:ident => $code:expr, $($name:literal $type:ident),*) => {{
        $call.spend(COST)?;
        match $call.name(0) {
            $($name => {
                type $set = $type;
                $code
            })*
            _ => return Err(Fault::error("Can't create PKEY_CTX from name")),
        }
    }};
}

#[track_caller]
fn key<'p>(call: &Call<'_, 'p>) -> Result<super::Part<'p>, Fault> {
    call.arguments[1].as_binary().ok_or(Fault::error_in(1, "Invalid public key"))
}

#[track_caller]
fn bad_key() -> Fault {
    Fault::error("Can't create PKEY fromdata")
}

pub fn generate(call: &Call, given: Option<&[u8]>) -> Result<Option<KeyPair>, Fault> {
    Ok(with_set!(call, Set => {
        let key = match given {
            Some(it) => it.try_into().ok().and_then(|it| DecapsulationKey::from_expanded(it).ok()),
            None => random::secret(64)?[..].try_into().ok().map(DecapsulationKey::<Set>::from_seed),
        };
        key.map(|key| {
            let private: Secret = Zeroizing::new(key.to_expanded_bytes()).to_vec().into();
            (key.encapsulation_key().to_bytes().to_vec(), private)
        })
    }))
}

fn encapsulate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    with_set!(call, Set => {
        let (public, mut message) = (key(call)?, Zeroizing::new([0; 32]));
        let public = (*public).try_into().ok().and_then(|it| EncapsulationKey::<Set>::new(it).ok());
        random::fill(&mut *message)?;
        let public = public.ok_or(bad_key())?;
        let (sealed, shared) = public.encapsulate_deterministic((&*message).into());
        Ok(call.pair(&Zeroizing::new(shared), &sealed))
    })
}

fn decapsulate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let sealed = call.arguments[2].as_binary();
    let sealed = sealed.ok_or(Fault::error_in(2, "Invalid encapsulated secret"))?;
    with_set!(call, Set => {
        let private = key(call)?;
        let private = (*private).try_into().map_err(|_| bad_key())?;
        let private = DecapsulationKey::<Set>::from_expanded(private).map_err(|_| bad_key())?;
        let sealed = (*sealed).try_into().map_err(|_| Fault::error("Can't encapsulate"))?;
        Ok(call.heap.binary(&Zeroizing::new(private.decapsulate(sealed))))
    })
}
