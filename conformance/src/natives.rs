//! `docs/natives.md`: which of OTP's documented natives a compiled program has.
//!
//! The page is made from a program that keeps them all, so it cannot drift from the runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use joist::Otp;
use joist_ir::FunctionName;
use joist_ir::ssa::{ExternalKind, Program};

use crate::{Check, Configuration, Context, Failure, Outcome, Run, repository_path};

const INTRODUCTION: &str = "\
# Natives

The documented functions of erts, kernel and stdlib that OTP's virtual machine implements natively.
All others are written in Erlang, and joist compiles them. A call to an unsupported one gives a
warning when the program is built, and fails by name when it runs. Limits within a supported one
are in [differences.md](differences.md).

`cargo xtask conformance --record natives` writes this page.
";

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let context = context.clone();
    let check = Check::new("natives", "page", None, move || {
        if let Some(reason) = context.missing_otp(Otp::NEWEST_RELEASE) {
            return Ok(Outcome::Skipped(reason));
        }
        let natives = documented(&context)?;
        if natives.is_empty() {
            return Ok(Outcome::Skipped("needs an OTP with its documentation".into()));
        }
        let (file, page) = (repository_path("docs/natives.md"), page(&natives)?);
        if context.record {
            fs::write(file, page)?;
        } else if fs::read_to_string(file)? != page {
            return Err("docs/natives.md is stale: cargo xtask conformance --record natives".into());
        }
        Ok(Outcome::Counted(natives.len()))
    });
    vec![check]
}

fn documented(context: &Context) -> Result<Vec<FunctionName>, Failure> {
    let mut escript = Run::new(context.otp.as_ref().ok_or("no OTP")?.bin().join("escript"));
    escript.command.arg(repository_path("conformance/src/natives.escript"));
    let listing = String::from_utf8(escript.finish()?.stdout)?;
    let name = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [module, name, arity] => Ok(FunctionName::new(module, name, arity.parse()?)),
        _ => Err(listing.as_str().into()),
    };
    listing.lines().map(name).collect()
}

fn page(natives: &[FunctionName]) -> Result<String, Failure> {
    let modules: BTreeSet<_> = natives.iter().map(|native| &native.module).collect();
    let keeps = modules.iter().map(|module| format!("--keep={module}").into());
    let example = repository_path("examples/ring.erl").into_os_string();
    let program = Configuration::CRANELIFT.build(keeps.chain([example]))?.load(true)?.program;

    let mut sections: BTreeMap<_, [Vec<String>; 2]> = BTreeMap::new();
    for native in natives {
        let [supported, others] = sections.entry(&native.module).or_default();
        let list = if is_supported(&program, native) { supported } else { others };
        list.push(format!("`{}/{}`", native.name, native.arity));
    }
    let mut page = INTRODUCTION.to_owned();
    for (module, lists) in sections {
        write!(page, "\n## {module}\n")?;
        for (title, list) in ["Supported:", "**Not supported:**"].into_iter().zip(lists) {
            if !list.is_empty() {
                write!(page, "\n{}\n", paragraph(title, &list))?;
            }
        }
    }
    Ok(page)
}

fn is_supported(program: &Program, native: &FunctionName) -> bool {
    // Its functions answer only that there are no drivers.
    if native.module.as_str() == "erl_ddll" {
        return false;
    }
    let mut externals = program.externals.iter();
    program.functions.iter().any(|function| function.name == *native)
        || externals.any(|it| it.name == *native && it.kind == ExternalKind::Suspending)
}

fn paragraph(title: &str, words: &[String]) -> String {
    let mut lines = vec![title.to_owned()];
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < 100) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.clone()),
        }
    }
    lines.join("\n")
}
