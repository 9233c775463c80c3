//! `element/2`, `setelement/3` and the other natives that read and build tuples.

use joist_abi::term::MAX_TUPLE_ARITY;

use crate::prelude::*;

/// How many elements are copied for one reduction.
const ELEMENTS_PER_REDUCTION: usize = 32;

natives! {
    leaf "erlang" "element" 2 => element;
    leaf "erlang" "tuple_size" 1 => size;
    leaf "erlang" "setelement" 3 => |process, position, tuple, value| {
        let elements = tuple.as_tuple().or_badarg()?;
        let index = index_of(position, elements.len())?;
        charge(process, elements.len())?;
        Ok(process.object_edited(Kind::Tuple, &[elements], |copy| copy[index] = value))
    };
    leaf "erlang" "append_element" 2 => |process, tuple, value| {
        join(process, &[tuple.as_tuple().or_badarg()?, &[value]])
    };
    leaf "erlang" "insert_element" 3 => |process, position, tuple, value| {
        let elements = tuple.as_tuple().or_badarg()?;
        let (before, after) = elements.split_at(index_of(position, elements.len() + 1)?);
        join(process, &[before, &[value], after])
    };
    leaf "erlang" "delete_element" 2 => |process, position, tuple| {
        let elements = tuple.as_tuple().or_badarg()?;
        let index = index_of(position, elements.len())?;
        join(process, &[&elements[..index], &elements[index + 1..]])
    };
    leaf "erlang" "make_tuple" 2 => |process, arity, default| {
        make(process, arity, default, Term::NIL)
    };
    leaf "erlang" "make_tuple" 3 => make;
    leaf "erlang" "tuple_to_list" 1 => |process, tuple| {
        let elements = tuple.as_tuple().or_badarg()?;
        charge(process, elements.len())?;
        Ok(process.list_of_slice(elements, Term::NIL))
    };
    leaf "erlang" "list_to_tuple" 1 => |process, list| {
        let length = list.list_length().or_badarg()?;
        charge(process, length)?;
        Ok(process.object_with(Kind::Tuple, length, |fields| {
            fields.iter_mut().zip(list.iter()).for_each(|(field, element)| *field = element);
        }))
    };
}

pub fn element<'p>(_: &'p Process, position: Term<'p>, tuple: Term<'p>) -> NativeResult<'p> {
    let elements = tuple.as_tuple().or_badarg()?;
    Ok(elements[index_of(position, elements.len())?])
}

pub fn size<'p>(_: &'p Process, tuple: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(tuple.as_tuple().or_badarg()?.len()))
}

/// Converts a position from 1 to `count` into an index.
#[inline(always)]
fn index_of(position: Term<'_>, count: usize) -> Result<usize, Failure<'static>> {
    let index = position.as_small().or_badarg()?.wrapping_sub(1) as usize;
    (index < count).then_some(index).or_badarg()
}

/// Charges reductions for a tuple of this arity. `badarg` if the arity is too large.
#[inline(always)]
fn charge(heap: &Heap, arity: usize) -> Result<(), Failure<'static>> {
    if arity >= ELEMENTS_PER_REDUCTION {
        heap.charge(arity.min(MAX_TUPLE_ARITY) / ELEMENTS_PER_REDUCTION);
    }
    (arity <= MAX_TUPLE_ARITY).then_some(()).or_badarg()
}

#[inline(always)]
fn join<'p>(heap: &'p Heap, parts: &[&[Term<'p>]]) -> NativeResult<'p> {
    charge(heap, parts.iter().map(|part| part.len()).sum())?;
    Ok(heap.object(Kind::Tuple, parts))
}

fn make<'p>(
    process: &'p Process,
    arity: Term<'p>,
    default: Term<'p>,
    overrides: Term<'p>,
) -> NativeResult<'p> {
    let arity = arity.as_usize().or_badarg()?;
    charge(process, arity)?;
    let mut rest = overrides;
    let tuple = process.object_with(Kind::Tuple, arity, |fields| {
        fields.fill(default);
        while let Some((head, tail)) = rest.as_cons()
            && let Some([position, value]) = head.as_array()
            && let Ok(index) = index_of(position, arity)
        {
            (fields[index], rest) = (value, tail);
        }
    });
    rest.is_nil().then_some(tuple).or_badarg()
}
