//! What stays in a program, and why.

use std::io;

use joist_frontend::{
    Error, Keep, Location, ModuleSource, Outcome, Provenance, Reached, Reason, Request, World,
    reach,
};
use joist_ir::ssa::ExternalKind;
use joist_ir::{Atom, Constant, FunctionName, verify};

use crate::{fixture, natives};

/// The fixtures, with `plugin` in the given application.
struct Modules(&'static str);

impl ModuleSource for Modules {
    fn locate(&self, module: &Atom) -> Option<Location> {
        let provenance = match module.as_str() {
            "sample" => Provenance::Input,
            "joist_overrides" => Provenance::Runtime,
            "helper" => Provenance::Otp { application: "stdlib".into() },
            "plugin" => Provenance::Otp { application: self.0.into() },
            _ => return None,
        };
        Some(Location { file: format!("{module}.beam"), provenance })
    }

    fn read(&self, module: &Atom) -> io::Result<Vec<u8>> {
        Ok(fixture(module.as_str()))
    }
}

fn build(application: &'static str, keep: Vec<Keep>) -> Result<Reached, Error> {
    let outcome = reach(&Request {
        profile: None,
        carried: &|_, _, _| Vec::new(),
        world: World::Closed,
        source: &Modules(application),
        natives: &natives(),
        start: FunctionName::new("sample", "main", 1),
        roots: Vec::new(),
        inputs: vec!["sample".into()],
        keep,
        application_callbacks: Vec::new(),
        loaded: Vec::new(),
        runtime_modules: Vec::new(),
        applications: Vec::new(),
        data: Vec::new(),
    })?;
    match outcome {
        Outcome::Reached(reached) => Ok(*reached),
        Outcome::Opened(..) => panic!("only an undecided program is opened"),
    }
}

fn functions_of(module: &str, reached: &Reached) -> Vec<String> {
    assert_eq!(verify::program(&reached.program), Ok(()));
    let names = reached.program.functions.iter().map(|function| &function.name);
    let own = names.filter(|name| name.module.as_str() == module);
    own.map(|name| format!("{}/{}", name.name, name.arity)).collect()
}

#[test]
fn dynamic_calls_and_met_conditions_keep_only_what_fits() {
    let reached = build("stdlib", Vec::new()).unwrap();
    assert_eq!(functions_of("plugin", &reached), ["ping/1", "setup/1", "wanted/0"]);
}

#[test]
fn outside_the_scope_only_an_exact_name_is_followed() {
    let reached = build("tools", Vec::new()).unwrap();
    assert_eq!(functions_of("plugin", &reached), ["ping/1", "wanted/0"]);
}

#[test]
fn a_kept_function_meets_a_condition() {
    let keep = Keep { module: "helper".into(), function: Some(("unused".into(), 0)) };
    let reached = build("stdlib", vec![keep]).unwrap();
    let chain = reached.chains.to_function(&FunctionName::new("plugin", "unwanted", 0)).unwrap();
    let reasons: Vec<_> = chain.iter().map(|link| link.reason).collect();
    assert_eq!(reasons, [Reason::InputExport, Reason::Called, Reason::Service, Reason::Called]);
}

#[test]
fn keeping_a_private_function_is_an_error() {
    let keep = Keep { module: "helper".into(), function: Some(("private".into(), 0)) };
    let error = build("stdlib", vec![keep]).err().unwrap();
    assert_eq!(error.to_string(), "helper:private/0 is not exported");
}

#[test]
fn an_override_takes_the_place_of_a_private_function() {
    let program = build("stdlib", Vec::new()).unwrap().program;
    let name = FunctionName::new("helper", "private", 0);
    let private = program.functions.iter().find(|function| function.name == name).unwrap();
    let constants: Vec<_> = private.values.keys().filter_map(|it| private.constant(it)).collect();
    assert_eq!(constants, [&Constant::atom("overridden")]);
}

#[test]
fn calls_that_must_fail_are_warned_of_by_line() {
    let reached = build("stdlib", Vec::new()).unwrap();
    let own = reached.warnings.iter().filter(|it| it.function.module.as_str() != "erlang");
    let warnings: Vec<_> = own.map(|it| format!("{}:{}: {it}", it.file, it.line)).collect();
    assert_eq!(
        warnings,
        [
            "sample.erl:37: absent:function/0 is undefined; the call will fail",
            "sample.erl:38: helper:private/0 is undefined; the call will fail",
            "sample.erl:39: helper:native/0 is not supported by joist; the call will fail",
        ]
    );
    let native = reached.program.externals.iter().find(|it| it.name.name.as_str() == "native");
    assert_eq!(native.unwrap().kind, ExternalKind::Unsupported);
}

#[test]
fn the_same_request_gives_the_same_program() {
    let program = || build("stdlib", Vec::new()).unwrap().program;
    assert!(program() == program());
}
