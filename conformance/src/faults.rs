//! Fault injection: miscompiles a frame case on purpose, and checks that the frame suite fails.

use joist::{Build, Loaded};
use joist_abi::code::{Continuation, LabelKind};
use joist_abi::offset;
use joist_ir::frame::{self, Operand, SymbolKind};
use joist_ir::ssa::{self, Operation, Representation};
use joist_ir::{Level, WordSize};

use crate::frames::{FOLDER, FrameCase};
use crate::machine::Machine;
use crate::{Check, Configuration, Context, Outcome, repository_path};

type Inject = fn(&mut Build, &mut Loaded);

/// Each fault, the case that it is injected into, and what the failure must say, with `|` between
/// alternatives.
const FAULTS: [(&str, Inject, &str, &str); 5] = [
    (
        "wrong_resume_index",
        |build, _| build.tamper = Some(use_wrong_resume_index),
        "return",
        "exit status|line 1|signal",
    ),
    ("dropped_root", |build, _| build.tamper = Some(drop_root), "return", "the log is not"),
    ("missed_handler", |build, _| build.tamper = Some(drop_handlers), "handlers", "status 127"),
    ("call_for_a_tail_call", call_and_return, "tail_calls", "the log is not"),
    ("native_call", |build, _| build.tamper = Some(call_natively), "roots", "native stack"),
];

pub(crate) fn checks(_: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for (name, inject, case, message) in FAULTS {
        // The optimizer would remove the very calls that the faults are injected into.
        for configuration in Configuration::NATIVE.into_iter().filter(|it| it.level == Level::O0) {
            let case = FrameCase::new(repository_path(FOLDER).join(format!("{case}.jir")));
            checks.push(Check::new("faults", name, Some(configuration), move || {
                let build =
                    |inject| case.build(Machine::Host, configuration, &["--trace-frames"], inject);
                case.check_trace(&build((|_, _| {}) as Inject)?, Level::O0)?;
                match case.check_trace(&build(inject)?, Level::O0) {
                    Ok(()) => Err("the fault was not caught".into()),
                    Err(failure) if message.split('|').any(|part| failure.0.contains(part)) => {
                        Ok(Outcome::Passed)
                    }
                    Err(failure) => Err(format!("caught for another reason: {}", failure.0).into()),
                }
            }));
        }
    }
    checks
}

/// Changes the bytes of each continuation record, and what follows it in its datum.
fn change_continuations(module: &mut frame::Module, change: impl Fn(&mut [u8], WordSize)) {
    let kind = offset!(module.word, Continuation, label.kind);
    for data in &mut module.data {
        for address in &data.addresses {
            let record = &mut data.bytes[address.offset as usize..];
            let is_label = module.symbols[address.symbol].kind == SymbolKind::Code;
            if is_label && record[kind] == LabelKind::Continuation as u8 {
                change(record, module.word);
            }
        }
    }
}

/// A body's first call returns to where its second should.
fn use_wrong_resume_index(module: &mut frame::Module) {
    change_continuations(module, |record, word| {
        let resume = &mut record[offset!(word, Continuation, label.resume)];
        *resume = 2.max(*resume);
    });
}

fn drop_root(module: &mut frame::Module) {
    change_continuations(module, |record, word| record[offset!(word, Continuation, live)] &= !1);
}

fn drop_handlers(module: &mut frame::Module) {
    change_continuations(module, |record, word| {
        record[offset!(word, Continuation, label.arity_or_handler)] = 0;
    });
}

/// Tail calls keep a frame on the Erlang stack.
fn call_and_return(_: &mut Build, loaded: &mut Loaded) {
    for function in &mut loaded.program.functions {
        for block in function.blocks.keys() {
            let terminator = function.blocks[block].terminator.clone();
            let ssa::Terminator::TailCall { callee, operands, site } = terminator else { continue };
            let result = function.add_variable(Representation::Term);
            let (block, operation) = (&mut function.blocks[block], Operation::Call(callee));
            block.instructions.push(ssa::Instruction {
                result,
                operation,
                operands,
                site: Some(site),
            });
            block.terminator = ssa::Terminator::Return(result);
        }
    }
}

/// A body that would transfer to itself calls itself on the native stack.
fn call_natively(module: &mut frame::Module) {
    use frame::Terminator::{Branch, Suspend, Transfer};
    for frame::Body { symbol, blocks, values } in &mut module.bodies {
        let process = Operand::Value(blocks[frame::Body::ENTRY].parameters[0]);
        for block in blocks.keys() {
            let Transfer(code) = blocks[block].terminator else { continue };
            let result = values.push(frame::Type::Word);
            let call =
                frame::Instruction::Call { result, function: *symbol, arguments: vec![process] };
            let mut add = |instructions, terminator| {
                blocks.push(frame::BlockData { instructions, terminator, ..Default::default() })
            };
            let if_equal = |left, right, then, otherwise| {
                let condition =
                    frame::Condition { comparison: frame::Comparison::Equal, left, right };
                Branch { condition, then, otherwise }
            };
            let (next, elsewhere) = (Operand::Value(result), add(Vec::new(), Transfer(code)));
            let calling = add(vec![call], Suspend);
            let (suspends, continues) = (add(Vec::new(), Suspend), add(Vec::new(), Transfer(next)));
            blocks[calling].terminator = if_equal(next, Operand::Word(0), suspends, continues);
            blocks[block].terminator =
                if_equal(code, Operand::Address(*symbol, 0), calling, elsewhere);
        }
    }
}
