//! What applies to any term: its type, order, hash and size.

use joist_bifs::for_nifs::phash2_at_once;
use joist_term::WORD_BYTES;

use crate::prelude::*;

const INTERNAL_HASH: c_int = 1;
const PHASH2: c_int = 2;

macro_rules! type_tests {
    ($($name:ident => $test:ident,)*) => {
        api! {$(
            fn $name(_: NifEnv, term: Word) -> Flag {
                (term != Word::NO_TERM && term.term().$test()).into()
            }
        )*}
    };
}

type_tests! {
    enif_is_atom => is_atom,
    enif_is_binary => is_binary,
    enif_is_empty_list => is_nil,
    enif_is_fun => is_fun,
    enif_is_list => is_list,
    enif_is_map => is_map,
    enif_is_number => is_number,
    enif_is_pid => is_pid,
    enif_is_port => is_port,
    enif_is_ref => is_reference,
    enif_is_tuple => is_tuple,
}

api! {
    /// A native record has no `ErlNifTermType`, and gives the -1 that stands for future types.
    fn enif_term_type(_: NifEnv, term: Word) -> c_int {
        match term.term() {
            term if term.is_atom() => 1,
            term if term.is_bits() => 2,
            term if term.is_float() => 3,
            term if term.is_fun() => 4,
            term if term.is_integer() => 5,
            term if term.is_list() => 6,
            term if term.is_map() => 7,
            term if term.is_pid() => 8,
            term if term.is_port() => 9,
            term if term.is_reference() => 10,
            term if term.is_tuple() => 11,
            _ => -1,
        }
    }

    fn enif_is_identical(left: Word, right: Word) -> Flag {
        let are_terms = left != Word::NO_TERM && right != Word::NO_TERM;
        (left == right || are_terms && left.term().identical(right.term())).into()
    }

    fn enif_compare(left: Word, right: Word) -> c_int {
        left.term().compare(right.term()) as c_int
    }

    fn enif_hash(kind: c_int, term: Word, salt: u64) -> u64 {
        match kind {
            // OTP gives a whole word, although its manual says 32 bits.
            INTERNAL_HASH => term.term().hash_secret(salt as u32) as usize as u64,
            PHASH2 => phash2_at_once(term.term()).into(),
            _ => 0,
        }
    }

    fn enif_term_size(term: Word) -> usize {
        term.term().flat_words() * WORD_BYTES
    }

    fn enif_make_copy(env: NifEnv, term: Word) -> Word {
        if term == Word::NO_TERM { term } else { env.heap().copy(term.term()).into() }
    }

    fn enif_make_ref(env: NifEnv) -> Word {
        env.heap().new_reference().into()
    }
}
