//! Makes verified code safe to run even if it is damaged.
//!
//! The verifier checks a function's form, and the interpreter checks each term that it takes
//! apart. These passes enforce the rest of what the Erlang compiler promises.

mod escapes;
mod loops;

use joist_abi::symbol::INTERNAL_MODULE;
use joist_ir::ssa::{Function, Site, SiteData};
use joist_ir::{FunctionName, verify};

/// Takes all the functions of a module that no native replaces.
pub fn module(functions: &mut [Function]) {
    escapes::confine(functions);
    for function in functions {
        loops::make_preemptible(function);
        debug_assert_eq!(verify::function(function), Ok(()));
    }
}

fn native(name: &str, arity: u8) -> FunctionName {
    FunctionName::new(INTERNAL_MODULE, name, arity)
}

/// A site for added code. Traces leave out one that has neither a file nor a line.
fn add_hidden_site(function: &mut Function) -> Site {
    let name = function.name.clone();
    function.sites.push(SiteData { function: name, file: "".into(), line: 0, caller: None })
}
