//! The natives of the `records` module, which inspect and build native records.

use crate::prelude::*;
use crate::support::records::{Record, bad_record, default, make};

natives! {
    leaf "records" "get" 2 => |_, field, term| {
        let record = Record::from_term(term).or_badarg()?;
        Ok(record.values[record.position(field).or_badarg()?])
    };
    leaf "records" "get_module" 1 => |_, term| Ok(Record::from_term(term).or_badarg()?.module);
    leaf "records" "get_name" 1 => |_, term| Ok(Record::from_term(term).or_badarg()?.name);
    leaf "records" "get_field_names" 1 => |env, term| {
        Ok(env.list(record(env.heap(), term)?.names.iter().copied()))
    };
    leaf "records" "is_exported" 1 => |env, term| Ok(record(env.heap(), term)?.is_exported.into());
    leaf "records" "create" 4 => create;
    leaf "records" "update" 4 => update;
    leaf "records" "get_definition" 2 => get_definition;
}

fn record<'p>(heap: Heap<'p>, term: Term<'p>) -> Result<Record<'p>, Failure<'p>> {
    Record::from_term(term).ok_or_else(|| bad_record(heap, term))
}

fn pairs<'p>(heap: Heap<'p>, map: Term<'p>) -> Result<Vec<(Term<'p>, Term<'p>)>, Failure<'p>> {
    if !map.is_map() {
        return Err(Failure::tagged(heap, atom!("badmap"), map));
    }
    Ok(joist_term::map::pairs(map))
}

fn create<'p>(
    env: Env<'p>,
    module: Term<'p>,
    name: Term<'p>,
    fields: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    if !module.is_atom() || !name.is_atom() {
        return Err(bad_record(env.heap(), name));
    }
    let [(atom!("is_exported"), is_exported)] = pairs(env.heap(), options)?[..] else {
        return Err(Failure::Badarg);
    };
    let is_exported = is_exported.as_boolean().or_badarg()?;
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for pair in fields.to_vec().or_badarg()? {
        let [field, value] = pair.as_array().or_badarg()?;
        if !field.is_atom() {
            let culprit = env.tuple(&[env.tuple(&[module, name]), field]);
            return Err(Failure::tagged(env.heap(), atom!("badfield"), culprit));
        }
        names.push(field);
        values.push(value);
    }
    make(env.heap(), module, name, is_exported, &names, &values).or_badarg()
}

fn update<'p>(
    env: Env<'p>,
    term: Term<'p>,
    module: Term<'p>,
    name: Term<'p>,
    changes: Term<'p>,
) -> NativeResult<'p> {
    let record = record(env.heap(), term)?;
    if !record.is(module, name) {
        return Err(bad_record(env.heap(), name));
    }
    let updated = record.update(env.heap(), pairs(env.heap(), changes)?);
    updated.map_err(|field| record.field_error(env.heap(), atom!("badfield"), field))
}

fn get_definition<'p>(env: Env<'p>, module: Term<'p>, name: Term<'p>) -> NativeResult<'p> {
    let definition = Record::definition(module, name).or_badarg()?;
    let fields = definition
        .names
        .iter()
        .zip(definition.values)
        .map(|(name, held)| default(*held).map_or(*name, |value| env.tuple(&[*name, value])));
    let options = env.map_of(&[(atom!("is_exported"), definition.is_exported.into())]);
    Ok(env.tuple(&[options, env.list(fields)]))
}
