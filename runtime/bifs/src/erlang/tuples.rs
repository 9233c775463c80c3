//! `element/2`, `setelement/3` and the other natives that read and build tuples.

use joist_abi::term::MAX_TUPLE_ARITY;

use crate::prelude::*;

/// How many elements are copied for one reduction.
const ELEMENTS_PER_REDUCTION: usize = 32;

natives! {
    guard "erlang" "element" 2 => element;
    guard "erlang" "tuple_size" 1 => size;
    leaf "erlang" "setelement" 3 => |env, position, tuple, value| {
        let elements = tuple.as_tuple().or_badarg()?;
        let index = index_of(position, elements.len())?;
        charge(env.heap(), elements.len())?;
        Ok(env.tuple_edited(&[elements], |copy| copy[index] = value))
    };
    leaf "erlang" "append_element" 2 => |env, tuple, value| {
        join(env.heap(), &[tuple.as_tuple().or_badarg()?, &[value]])
    };
    leaf "erlang" "insert_element" 3 => |env, position, tuple, value| {
        let elements = tuple.as_tuple().or_badarg()?;
        let (before, after) = elements.split_at(index_of(position, elements.len() + 1)?);
        join(env.heap(), &[before, &[value], after])
    };
    leaf "erlang" "delete_element" 2 => |env, position, tuple| {
        let elements = tuple.as_tuple().or_badarg()?;
        let index = index_of(position, elements.len())?;
        join(env.heap(), &[&elements[..index], &elements[index + 1..]])
    };
    leaf "erlang" "make_tuple" 2 => |env, arity, default| {
        make(env, arity, default, Term::NIL)
    };
    leaf "erlang" "make_tuple" 3 => make;
    leaf "erlang" "tuple_to_list" 1 => |env, tuple| {
        let elements = tuple.as_tuple().or_badarg()?;
        charge(env.heap(), elements.len())?;
        Ok(env.list_of_slice(elements, Term::NIL))
    };
    leaf "erlang" "list_to_tuple" 1 => |env, list| {
        let length = list.list_length().or_badarg()?;
        charge(env.heap(), length)?;
        Ok(env.tuple_with(length, |fields| {
            fields.iter_mut().zip(list.iter()).for_each(|(field, element)| *field = element);
        }))
    };
}

pub fn element<'p>(_: Heap<'p>, position: Term<'p>, tuple: Term<'p>) -> NativeResult<'p> {
    let elements = tuple.as_tuple().or_badarg()?;
    Ok(elements[index_of(position, elements.len())?])
}

pub fn size<'p>(_: Heap<'p>, tuple: Term<'p>) -> NativeResult<'p> {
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
fn charge(heap: Heap<'_>, arity: usize) -> Result<(), Failure<'static>> {
    if arity >= ELEMENTS_PER_REDUCTION {
        heap.charge(arity.min(MAX_TUPLE_ARITY) / ELEMENTS_PER_REDUCTION);
    }
    (arity <= MAX_TUPLE_ARITY).then_some(()).or_badarg()
}

#[inline(always)]
fn join<'p>(heap: Heap<'p>, parts: &[&[Term<'p>]]) -> NativeResult<'p> {
    charge(heap, parts.iter().map(|part| part.len()).sum())?;
    Ok(heap.tuple_concat(parts))
}

fn make<'p>(
    env: Env<'p>,
    arity: Term<'p>,
    default: Term<'p>,
    overrides: Term<'p>,
) -> NativeResult<'p> {
    let arity = arity.as_usize().or_badarg()?;
    charge(env.heap(), arity)?;
    let mut rest = overrides;
    let tuple = env.tuple_with(arity, |fields| {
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
