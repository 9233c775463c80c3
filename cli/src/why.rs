//! `joist why`: what opens a program, and what keeps a module or a function in it.

use std::path::Path;

use joist_frontend::{Keep, Link, Opening};
use joist_ir::FunctionName;

use crate::build::Build;
use crate::error::{Error, Result};
use crate::files;
use crate::load::Loaded;
use crate::options::{self, Options};

/// Why a program is open or closed.
pub(crate) enum Cause {
    NothingOpensIt,
    Forced,
    Service,
    KeepsNetKernel,
    /// The last function of the chain does this.
    Code(Vec<Link>, Opening),
}

pub(crate) fn run(subject: Option<String>, mut options: Options) -> Result<()> {
    let is_input = |word: &String| word.contains(['.', '/']) && Path::new(word).exists();
    let subject = match subject {
        Some(input) if is_input(&input) => {
            options.inputs.insert(0, input.into());
            None
        }
        subject => subject.as_deref().map(options::selection).transpose().map_err(|problem| {
            Error::Usage(format!("MODULE[:FUNCTION/ARITY] is not valid: {problem}"))
        })?,
    };
    let loaded = Build::new(options)?.load(true)?;
    let Some((chains, cause)) = &loaded.reasons else {
        let problem = "a .jir program holds all that its text has, so there is no chain";
        return Err(Error::Usage(problem.into()));
    };
    let Some(Keep { module, function }) = subject else { return files::print(world(cause)) };
    let (name, chain) = match function {
        Some((name, arity)) => {
            let function = FunctionName::new(module.clone(), name, arity);
            (function.to_string(), chains.to_function(&function))
        }
        None => (module.to_string(), chains.to_module(&module)),
    };
    let is_open = loaded.program.open.is_some();
    let is_carried = is_open && loaded.program.modules.iter().any(|it| it.name == module);
    let answer = match chain {
        Some(chain) => lines(&chain, Some(&loaded)),
        None if is_carried => format!("{name} is not compiled; it is loaded if it is called\n"),
        None => format!("{name} is not in the executable\n"),
    };
    files::print(if is_open { format!("{answer}\n{}", world(cause)) } else { answer })
}

fn world(cause: &Cause) -> String {
    match cause {
        Cause::NothingOpensIt => {
            "The program is closed: it names all the code that it can run.\n".into()
        }
        Cause::Forced => "The program is closed, by --closed.\n".into(),
        Cause::Service => "The program is open, since it is a service.\n".into(),
        Cause::KeepsNetKernel => "The program is open, by --keep net_kernel.\n".into(),
        Cause::Code(chain, opening) => {
            let function = chain.last().map_or(String::new(), |link| link.function.to_string());
            format!("The program is open, since {function} {opening}.\n{}", lines(chain, None))
        }
    }
}

/// With the program, it marks the functions that are bytecode.
fn lines(chain: &[Link], loaded: Option<&Loaded>) -> String {
    let width = chain.iter().map(|link| link.function.to_string().len()).max().unwrap_or(0);
    let line = |Link { function, reason }: &Link| {
        let is_cold = loaded.is_some_and(|loaded| loaded.program.cold.contains(function));
        let tier = if is_cold { " (bytecode)" } else { "" };
        format!("{:width$}  {reason}{tier}\n", function.to_string())
    };
    chain.iter().map(line).collect()
}
