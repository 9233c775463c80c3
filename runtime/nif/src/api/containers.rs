//! Tuples and lists.

use crate::prelude::*;

api! {
    fn enif_get_tuple(env: NifEnv, term: Word, arity: Out<c_int>, array: Out<*const Word>) -> Flag {
        let elements = term.term().as_tuple().inspect(|it| arity.set(it.len() as c_int));
        array.give(elements.map(|elements| env.elements(elements)))
    }

    fn enif_make_tuple_from_array(env: NifEnv, elements: Array<Word>, count: c_uint) -> Word {
        env.heap().tuple_from(elements.terms(count as usize)).into()
    }

    fn enif_get_list_cell(_: NifEnv, list: Word, head: Out<Word>, tail: Out<Word>) -> Flag {
        let cell = list.term().as_cons().inspect(|cell| head.set(cell.0.into()));
        tail.give(cell.map(|cell| cell.1))
    }

    fn enif_get_list_length(_: NifEnv, list: Word, length: Out<c_uint>) -> Flag {
        length.give(list.term().list_length().and_then(|length| c_uint::try_from(length).ok()))
    }

    fn enif_make_list_cell(env: NifEnv, head: Word, tail: Word) -> Word {
        env.heap().cons(head.term(), tail.term()).into()
    }

    fn enif_make_list_from_array(env: NifEnv, elements: Array<Word>, count: c_uint) -> Word {
        env.heap().list(elements.terms(count as usize)).into()
    }

    fn enif_make_reverse_list(env: NifEnv, list: Word, result: Out<Word>) -> Flag {
        let mut elements = list.term().iter();
        let reversed = elements.by_ref().fold(Term::NIL, |tail, head| env.heap().cons(head, tail));
        result.give(elements.rest().is_nil().then_some(reversed))
    }
}
