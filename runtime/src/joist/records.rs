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
    leaf "joist" "record_get" 2 => |process, term, field| {
        without_own_frame(process, get(process, term, field, |_| true))
    };
    leaf "joist" "record_get" 5 => |process, term, field, module, name, is_external| {
        let is_local = is_external == atom!("false");
        let accepts = |record: Record| record.is(module, name) && (is_local || record.is_exported);
        without_own_frame(process, get(process, term, field, accepts))
    };
    leaf "joist" "record_make" 1 => |process, words| {
        Ok(process.object(Kind::NativeRecord, &[words.as_tuple().or_badarg()?]))
    };
    leaf "joist" "record_create" 4 => |process, module, name, fields, values| {
        without_own_frame(process, create(process, module, name, fields, values))
    };
    leaf "joist" "record_update" 3 => |process, term, fields, values| {
        without_own_frame(process, update(process, term, fields, values))
    };
}

#[inline]
fn without_own_frame<'p>(process: &'p Process, result: NativeResult<'p>) -> NativeResult<'p> {
    result.map_err(|failure| {
        process.record(failure, None, &[]);
        Failure::Recorded
    })
}

#[inline]
fn get<'p>(
    heap: &'p Heap,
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
    heap: &'p Heap,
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
    let mut words = vec![definition.shape];
    for (name, held) in definition.names.iter().zip(definition.values) {
        let given = fields.iter().position(|field| field == name).map(|index| values[index]);
        let value = given.or_else(|| default(*held));
        words.push(value.ok_or_else(|| definition.field_error(heap, atom!("novalue"), *name))?);
    }
    Ok(heap.object(Kind::NativeRecord, &[&words]))
}

fn update<'p>(
    heap: &'p Heap,
    term: Term<'p>,
    fields: Term<'p>,
    values: Term<'p>,
) -> NativeResult<'p> {
    let record = Record::from_term(term).ok_or_else(|| bad_record(heap, term))?;
    let (fields, values) = (fields.as_tuple().or_badarg()?, values.as_tuple().or_badarg()?);
    let updated = record.update(heap, fields.iter().copied().zip(values.iter().copied()));
    updated.map_err(|field| record.field_error(heap, atom!("badfield"), field))
}
