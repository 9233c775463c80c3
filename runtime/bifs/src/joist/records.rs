//! The natives that the syntax of native records compiles to. Their errors belong to the calling
//! function, so they add no frame to a stack trace.

use crate::prelude::*;
use crate::support::records::{Record, bad_record, default};

natives! {
    leaf "joist" "record_is" 3 => |_, term, module, name| {
        Ok(Record::from_term(term).is_some_and(|record| record.is(module, name)).into())
    };
    leaf "joist" "record_is_accessible" 2 => |_, term, caller_module| {
        let is_accessible = |record: Record| record.is_exported || record.module == caller_module;
        Ok(Record::from_term(term).is_some_and(is_accessible).into())
    };
    leaf "joist" "record_get" 2 => |env, term, field| {
        without_own_frame(env, get(env.heap(), term, field, |_| true))
    };
    leaf "joist" "record_get" 5 => |env, term, field, module, name, is_external| {
        let is_local = is_external == atom!("false");
        let accepts = |record: Record| record.is(module, name) && (is_local || record.is_exported);
        without_own_frame(env, get(env.heap(), term, field, accepts))
    };
    leaf "joist" "record_make" 1 => |env, words| {
        let (shape, values) = words.as_tuple().and_then(<[_]>::split_first).or_badarg()?;
        let record = env.record(*shape, values, |_| {});
        let is_whole = |record: Record| record.names.len() == values.len();
        Record::from_term(record).is_some_and(is_whole).then_some(record).or_badarg()
    };
    leaf "joist" "record_create" 4 => |env, module, name, fields, values| {
        without_own_frame(env, create(env.heap(), module, name, fields, values))
    };
    leaf "joist" "record_update" 3 => |env, term, fields, values| {
        without_own_frame(env, update(env.heap(), term, fields, values))
    };
}

#[inline]
fn without_own_frame<'p>(env: Env<'p>, result: NativeResult<'p>) -> NativeResult<'p> {
    result.map_err(|failure| {
        joist_vm::exception::record(env, failure, None, &[]);
        Failure::Recorded
    })
}

#[inline]
fn get<'p>(
    heap: Heap<'p>,
    term: Term<'p>,
    field: Term<'p>,
    accepts: impl Fn(Record) -> bool,
) -> NativeResult<'p> {
    let record = Record::from_term(term).filter(|record| accepts(*record));
    let record = record.ok_or_else(|| bad_record(heap, term))?;
    match record.position(field) {
        Some(position) => Ok(record.values[position]),
        None => Err(record.field_error(heap, atom!("badfield"), field)),
    }
}

fn create<'p>(
    heap: Heap<'p>,
    module: Term<'p>,
    name: Term<'p>,
    fields: Term<'p>,
    values: Term<'p>,
) -> NativeResult<'p> {
    let definition = Record::definition(module, name).filter(|definition| definition.is_exported);
    let definition = definition.ok_or_else(|| bad_record(heap, heap.tuple(&[module, name])))?;
    let (fields, values) = (fields.as_tuple().or_badarg()?, values.as_tuple().or_badarg()?);
    if let Some(unknown) = fields.iter().find(|field| definition.position(**field).is_none()) {
        return Err(definition.field_error(heap, atom!("badfield"), *unknown));
    }
    let mut words = Vec::new();
    for (name, held) in definition.names.iter().zip(definition.values) {
        let given = fields.iter().position(|field| field == name);
        let value = given.and_then(|index| values.get(index).copied()).or_else(|| default(*held));
        words.push(value.ok_or_else(|| definition.field_error(heap, atom!("novalue"), *name))?);
    }
    Ok(heap.record(definition.shape, &words, |_| {}))
}

fn update<'p>(
    heap: Heap<'p>,
    term: Term<'p>,
    fields: Term<'p>,
    values: Term<'p>,
) -> NativeResult<'p> {
    let record = Record::from_term(term).ok_or_else(|| bad_record(heap, term))?;
    let (fields, values) = (fields.as_tuple().or_badarg()?, values.as_tuple().or_badarg()?);
    let updated = record.update(heap, fields.iter().copied().zip(values.iter().copied()));
    updated.map_err(|field| record.field_error(heap, atom!("badfield"), field))
}
