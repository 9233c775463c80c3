//! Integers and floats.

use std::ffi::{c_long, c_ulong};

use joist_bifs::for_nifs::unique_integer;

use crate::prelude::*;

const UNIQUE_POSITIVE: c_int = 1;

macro_rules! integers {
    ($($type:ty: $get:ident $make:ident,)*) => {
        api! {$(
            fn $get(_: NifEnv, term: Word, value: Out<$type>) -> Flag {
                value.give(term.term().as_integer::<$type>())
            }

            fn $make(env: NifEnv, value: $type) -> Word {
                integer(env, value.into())
            }
        )*}
    };
}

integers! {
    c_int: enif_get_int enif_make_int,
    c_uint: enif_get_uint enif_make_uint,
    c_long: enif_get_long enif_make_long,
    c_ulong: enif_get_ulong enif_make_ulong,
    i64: enif_get_int64 enif_make_int64,
    u64: enif_get_uint64 enif_make_uint64,
}

/// A small one needs no environment.
#[inline]
fn integer(env: NifEnv, value: i128) -> Word {
    match (Term::MIN_SMALL as i128..=Term::MAX_SMALL as i128).contains(&value) {
        true => Term::small(value as isize).into(),
        false => env.heap().integer(value).into(),
    }
}

api! {
    fn enif_get_double(_: NifEnv, term: Word, value: Out<f64>) -> Flag {
        value.give(term.term().as_float())
    }

    fn enif_make_double(env: NifEnv, value: f64) -> Word {
        env.or_badarg(value.is_finite().then(|| env.heap().float(value)))
    }

    /// They are always monotonic.
    fn enif_make_unique_integer(env: NifEnv, properties: c_int) -> Word {
        let options = (properties & UNIQUE_POSITIVE != 0).then_some(atom!("positive"));
        env.or_badarg(unique_integer(env.heap(), env.heap().list(options)).ok())
    }
}
