//! The shape of the SSA form. What the code does is the conformance suite's concern.

use joist_frontend::{Beam, translate_module};
use joist_ir::ssa::{Function, Operation, Terminator, TypeTest};
use joist_ir::verify;

use crate::{fixture, natives};

const RELEASES: [&str; 2] = ["sample", "otp25/sample"];

fn translate(file: &str) -> Vec<Function> {
    translate_module(&Beam::parse(fixture(file)).unwrap(), &natives()).unwrap()
}

fn function(file: &str, name: &str) -> Function {
    translate(file).into_iter().find(|function| function.name.name.as_str() == name).unwrap()
}

fn operations(function: &Function) -> Vec<&Operation> {
    let instructions = function.blocks.values().flat_map(|block| block.all_instructions());
    instructions.map(|instruction| &instruction.operation).collect()
}

#[test]
fn the_oldest_and_the_newest_bytecode_verify() {
    for function in RELEASES.into_iter().flat_map(translate) {
        assert_eq!(verify::function(&function), Ok(()));
    }
}

#[test]
fn only_a_register_that_differs_between_edges_becomes_a_parameter() {
    let inner_parameters = |function: Function| -> usize {
        function.blocks.values().skip(1).map(|block| block.parameters.len()).sum()
    };
    for file in RELEASES {
        assert_eq!(inner_parameters(function(file, "merge")), 1);
        assert_eq!(inner_parameters(function(file, "await")), 0);
    }
}

#[test]
fn each_version_of_the_type_table_gives_the_same_range() {
    for file in RELEASES {
        let codec = function(file, "codec");
        let has_character_hint = operations(&codec).into_iter().any(|operation| {
            matches!(operation, Operation::Assume(hint)
                if hint.types == [TypeTest::Integer]
                    && (hint.minimum, hint.maximum) == (Some(0), Some(0x10_FFFF)))
        });
        assert!(has_character_hint, "{codec}");
    }
}

#[test]
fn a_native_is_attempted_before_it_is_called() {
    let lambda = function("sample", "-main/1-fun-0-");
    let length = operations(&lambda).into_iter().take(2).collect::<Vec<_>>();
    assert!(matches!(length[..], [Operation::NativeAttempt(_), Operation::Call(_)]), "{lambda}");
    assert_eq!(lambda.lambda.unwrap().captured, 1);
}

#[test]
fn apply_is_a_true_tail_call() {
    let start = function("helper", "start");
    let mut terminators = start.blocks.values().map(|block| &block.terminator);
    assert!(terminators.any(|end| matches!(end, Terminator::TailCall { .. })), "{start}");
}
