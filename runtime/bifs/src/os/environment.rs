//! Environment variables, and the process id.

use crate::prelude::*;
use crate::support::environment::{VARIABLES, variable_name};
use crate::support::locale;

natives! {
    leaf "os" "getenv" 1 => |env, name| {
        let name = variable_name(name).or_badarg()?;
        let variables = VARIABLES.lock();
        Ok(variables.get(&name).map_or(atom!("false"), |value| locale::decode(env.heap(), value)))
    };
    leaf "os" "putenv" 2 => |_, name, value| {
        let value = locale::encode_string(value).or_badarg()?;
        VARIABLES.lock().insert(variable_name(name).or_badarg()?, value);
        Ok(atom!("true"))
    };
    leaf "os" "unsetenv" 1 => |_, name| {
        VARIABLES.lock().remove(&variable_name(name).or_badarg()?);
        Ok(atom!("true"))
    };
    leaf "os" "env" 0 => |env| {
        Ok(env.list(VARIABLES.lock().iter().map(|(name, value)| {
            env.tuple(&[locale::decode(env.heap(), name), locale::decode(env.heap(), value)])
        })))
    };
    leaf "os" "getpid" 0 => |env| Ok(env.string(&std::process::id().to_string()));
}
