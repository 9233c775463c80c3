//! Environment variables, and the process id.

use crate::prelude::*;
use crate::support::environment::{VARIABLES, change, get, variable_name};
use crate::support::locale;

natives! {
    leaf "os" "getenv" 1 => |env, name| {
        let name = variable_name(name).or_badarg()?;
        let variables = VARIABLES.lock();
        Ok(get(&variables, name).map_or(atom!("false"), |value| locale::decode(env.heap(), value)))
    };
    leaf "os" "putenv" 2 => |_, name, value| {
        let value = locale::encode_string(value).or_badarg()?;
        change(variable_name(name).or_badarg()?, Some(value));
        Ok(atom!("true"))
    };
    leaf "os" "unsetenv" 1 => |_, name| {
        change(variable_name(name).or_badarg()?, None);
        Ok(atom!("true"))
    };
    leaf "os" "env" 0 => |env| {
        Ok(env.list(VARIABLES.lock().iter().map(|(name, value)| {
            env.tuple(&[locale::decode(env.heap(), name), locale::decode(env.heap(), value)])
        })))
    };
    leaf "os" "getpid" 0 => |env| Ok(env.string(&std::process::id().to_string()));
}
