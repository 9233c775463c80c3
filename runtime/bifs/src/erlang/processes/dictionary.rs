//! The process dictionary: `get`, `put`, `erase` and `get_keys`.

use joist_vm::actor::dictionary;

use crate::prelude::*;

const UNDEFINED: Atom = atom!("undefined");

natives! {
    leaf "erlang" "get" 0 => |env| Ok(dictionary::pairs(env, env.heap()));
    leaf "erlang" "get" 1 => |env, key| Ok(dictionary::get(env, key).unwrap_or(UNDEFINED));
    leaf "erlang" "put" 2 => |env, key, value| {
        Ok(dictionary::put(env, key, value).unwrap_or(UNDEFINED))
    };
    leaf "erlang" "erase" 0 => |env| {
        let pairs = dictionary::pairs(env, env.heap());
        dictionary::clear(env);
        Ok(pairs)
    };
    leaf "erlang" "erase" 1 => |env, key| Ok(dictionary::erase(env, key).unwrap_or(UNDEFINED));
    leaf "erlang" "get_keys" 0 => |env| Ok(dictionary::list(env, env.heap(), |key, _| Some(key)));
    leaf "erlang" "get_keys" 1 => |env, wanted| {
        Ok(dictionary::list(env, env.heap(), |key, value| value.identical(wanted).then_some(key)))
    };
}
