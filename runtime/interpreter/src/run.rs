//! The interpreter's loop, and what each instruction does.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::cell::Cell;
use std::mem::transmute;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_abi::bytecode::{Opcode, REGISTERS};
use joist_abi::context::SPILL_WORDS;
use joist_abi::service::TraceEvent;
use joist_abi::term::{Kind, TAG_CONS};
use joist_term::{Term, WORD_BYTES, number};

use crate::machine::{Flow, Label, Machine, Process};
use crate::operands::*;

unsafe extern "C" {
    fn joist_trace(process: Process, event: usize, label: usize) -> usize;
}

#[inline(always)]
pub fn code_pointer() -> usize {
    joist_interpret as *const () as usize
}

/// # Safety
/// It is a code pointer: the process is the running one, and is ready for its `resume_at`.
#[unsafe(no_mangle)]
unsafe extern "C" fn joist_interpret(process: Process) -> usize {
    // SAFETY: the caller's promise. `resume` then leads to linked code, which directs each step.
    unsafe {
        let context = &*process;
        let (stack, next) = (context.stack_top.get() as *mut usize, Cursor(std::ptr::null()));
        let machine = &mut Machine { context, registers: register_file(), stack, next };
        if let Break(code) = machine.resume() {
            return code;
        }
        loop {
            if let Break(code) = step(machine) {
                return code;
            }
        }
    }
}

/// This thread's registers. Every operand names one of them, and few are ever touched.
#[inline(always)]
fn register_file() -> *mut u64 {
    thread_local!(static FILE: Cell<*mut u64> = const { Cell::new(std::ptr::null_mut()) });

    struct Owner;

    impl Drop for Owner {
        fn drop(&mut self) {
            // SAFETY: the thread is ending, and `allocate` made the file with this layout.
            unsafe { System.dealloc(FILE.replace(std::ptr::null_mut()).cast(), LAYOUT) };
        }
    }

    /// It bypasses the program's allocator, which would count the untouched pages.
    #[cold]
    #[inline(never)]
    fn allocate() -> *mut u64 {
        thread_local!(static OWNER: Owner = const { Owner });
        // SAFETY: the layout has a size.
        FILE.set(unsafe { System.alloc(LAYOUT) }.cast());
        if FILE.get().is_null() {
            handle_alloc_error(LAYOUT);
        }
        _ = OWNER.try_with(|_| ());
        FILE.get()
    }

    const LAYOUT: Layout = Layout::new::<[u64; REGISTERS]>();
    if FILE.get().is_null() { allocate() } else { FILE.get() }
}

/// # Safety
/// The machine has just passed the opcode of this instruction.
#[inline(always)]
unsafe fn operands<Instruction: Operand>(machine: &mut Machine<'_>) -> Instruction {
    // SAFETY: the caller's promise.
    unsafe { Instruction::read(&mut machine.next) }
}

/// Runs one instruction.
///
/// # Safety
/// The machine is at an instruction, with all that the code before it has left for it.
#[inline(always)]
#[expect(unsafe_op_in_unsafe_fn, reason = "each arm does as the linked instruction directs")]
unsafe fn step(machine: &mut Machine<'_>) -> Flow {
    macro_rules! test {
        ($name:ident { $value:ident $(, $operand:ident)* } => $holds:expr) => {{
            let $name { $value, $($operand,)* fail } = operands(machine);
            let $value = machine.term($value);
            machine.require($holds, fail);
        }};
    }
    macro_rules! compare {
        ($name:ident { $left:ident, $right:ident } => $holds:expr) => {{
            let $name { $left, $right, fail } = operands(machine);
            let ($left, $right) = (machine.read::<Term>($left), machine.read::<Term>($right));
            machine.require($holds, fail);
        }};
    }
    macro_rules! float {
        ($name:ident, $operator:tt) => {{
            let $name { to, left, right, fail } = operands(machine);
            machine.set_finite(to, machine.float(left) $operator machine.float(right), fail);
        }};
    }
    // Small integers have the tag 0, so their words can be added as they are.
    macro_rules! arithmetic {
        ($name:ident, $checked:ident) => {{
            let $name { to, function, first, second, fail } = operands(machine);
            let (first, second) = (machine.read::<Term>(first), machine.read::<Term>(second));
            match (first.word() as isize).$checked(second.word() as isize) {
                Some(result) if first.is_small() && second.is_small() => machine.set(to, result),
                _ => {
                    let result = call2(function, machine.context, first.word(), second.word());
                    machine.set_or_fail(to, result, fail);
                }
            }
        }};
    }
    macro_rules! checked {
        ($part:expr) => {
            match $part {
                Some(part) => part,
                None => return machine.damaged(),
            }
        };
    }

    match machine.next.take::<Opcode>() {
        Opcode::Move => {
            let Move { to, from } = operands(machine);
            machine.set(to, machine.read::<u64>(from));
        }
        Opcode::Moves => {
            let Moves { moves } = operands(machine);
            machine.make_moves(moves);
        }
        Opcode::Load => {
            let Load { to, from } = operands(machine);
            machine.set(to, machine.slot::<usize>(from).read());
        }
        Opcode::Loads => {
            let Loads { loads } = operands(machine);
            loads.for_each(|(to, from)| machine.set(to, machine.slot::<usize>(from).read()));
        }
        Opcode::LoadFloat => {
            let LoadFloat { to, from } = operands(machine);
            machine.set(to, machine.slot::<f64>(from).read_unaligned());
        }
        Opcode::Save => {
            let Save { words, saves } = operands(machine);
            machine.reserve(words.0 as usize);
            saves.for_each(|(to, from)| machine.slot::<usize>(to).write(machine.word(from)));
        }
        Opcode::SaveFloat => {
            let SaveFloat { to, from } = operands(machine);
            machine.slot::<f64>(to).write_unaligned(machine.float(from));
        }

        Opcode::Jump => {
            let Jump { to } = operands(machine);
            machine.jump(to);
        }
        Opcode::Switch => {
            let Switch { value, fail, cases } = operands(machine);
            machine.jump(cases.find(machine.word(value)).unwrap_or(fail));
        }
        Opcode::IsAtom => test!(IsAtom { value } => value.is_atom()),
        Opcode::IsBoolean => test!(IsBoolean { value } => value.as_boolean().is_some()),
        Opcode::IsInteger => test!(IsInteger { value } => value.is_integer()),
        Opcode::IsFloat => test!(IsFloat { value } => value.is_float()),
        Opcode::IsNumber => test!(IsNumber { value } => value.is_number()),
        Opcode::IsNil => test!(IsNil { value } => value.is_nil()),
        Opcode::IsCons => test!(IsCons { value } => value.is_cons()),
        Opcode::IsList => test!(IsList { value } => value.is_list()),
        Opcode::IsTuple => test!(IsTuple { value } => value.is_tuple()),
        Opcode::IsMap => test!(IsMap { value } => value.is_map()),
        Opcode::IsBinary => test!(IsBinary { value } => value.is_binary()),
        Opcode::IsBitString => test!(IsBitString { value } => value.is_bits()),
        Opcode::IsFun => test!(IsFun { value } => value.is_fun()),
        Opcode::IsPid => test!(IsPid { value } => value.is_pid()),
        Opcode::IsPort => test!(IsPort { value } => value.is_port()),
        Opcode::IsReference => test!(IsReference { value } => value.is_reference()),
        Opcode::IsNativeRecord => {
            test!(IsNativeRecord { value } => value.is_kind(Kind::NativeRecord));
        }
        Opcode::IsTupleOf => test!(IsTupleOf { value, arity } => tuple_of(value, arity).is_some()),
        Opcode::IsNotTupleOf => {
            test!(IsNotTupleOf { value, arity } => tuple_of(value, arity).is_none());
        }
        Opcode::IsFunOf => test!(IsFunOf { value, arity } => {
            value.as_fun().is_some_and(|fun| fun.arity() == arity.0 as usize)
        }),
        Opcode::IsImmediate => test!(IsImmediate { value, wanted } => value.word() == wanted.0),
        Opcode::IsNotImmediate => {
            test!(IsNotImmediate { value, unwanted } => value.word() != unwanted.0);
        }
        Opcode::IsIdentical => compare!(IsIdentical { left, right } => left.identical(right)),
        Opcode::IsNotIdentical => {
            compare!(IsNotIdentical { left, right } => !left.identical(right));
        }
        Opcode::IsEqual => compare!(IsEqual { left, right } => left.equals(right)),
        Opcode::IsNotEqual => compare!(IsNotEqual { left, right } => !left.equals(right)),
        Opcode::IsLess => compare!(IsLess { left, right } => left.compare(right).is_lt()),
        Opcode::IsNotLess => compare!(IsNotLess { left, right } => left.compare(right).is_ge()),
        Opcode::IsFloatLess => {
            let IsFloatLess { left, right, fail } = operands(machine);
            machine.require(machine.float(left) < machine.float(right), fail);
        }
        Opcode::IsTagged => {
            let IsTagged { value, arity, fail, to, wanted, other_tag } = operands(machine);
            match tuple_of(machine.term(value), arity) {
                Some(&[tag, ..]) => {
                    machine.set(to, tag);
                    machine.require(tag.word() == wanted.0, other_tag);
                }
                _ => machine.jump(fail),
            }
        }
        Opcode::Uncons => {
            let Uncons { value, head, tail, fail } = operands(machine);
            match machine.term(value).as_cons() {
                Some(parts) => {
                    machine.set(head, parts.0);
                    machine.set(tail, parts.1);
                }
                None => machine.jump(fail),
            }
        }

        Opcode::Head => {
            let Head { to, cell } = operands(machine);
            machine.set(to, checked!(machine.term(cell).as_cons()).0);
        }
        Opcode::Tail => {
            let Tail { to, cell } = operands(machine);
            machine.set(to, checked!(machine.term(cell).as_cons()).1);
        }
        Opcode::Element => {
            let Element { to, tuple, index } = operands(machine);
            let tuple = checked!(machine.term(tuple).as_tuple());
            machine.set(to, *checked!(tuple.get(index.0 as usize)));
        }
        Opcode::Elements => {
            let Elements { tuple, arity, elements } = operands(machine);
            let tuple = checked!(machine.term(tuple).as_tuple());
            let tuple = checked!(tuple.get(..arity.0 as usize));
            elements
                .for_each(|(to, index)| machine.set(to, *tuple.get_unchecked(index.0 as usize)));
        }
        Opcode::Captured => {
            let Captured { to, fun, index } = operands(machine);
            let fun = checked!(machine.term(fun).as_fun());
            machine.set(to, *checked!(fun.captured.get(index.0 as usize)));
        }
        Opcode::MakeCons => {
            let MakeCons { to, head, tail } = operands(machine);
            let cell = machine.allocate(2);
            cell.write(machine.read(head));
            cell.add(1).write(machine.read(tail));
            machine.set(to, cell as usize + TAG_CONS as usize);
        }
        Opcode::MakeTuple => {
            let MakeTuple { to, elements } = operands(machine);
            let (tuple, words) = machine.boxed(Kind::Tuple, elements.length);
            machine.fill(words, elements);
            machine.set(to, tuple);
        }
        Opcode::MakeFun => {
            let MakeFun { to, closure, captured } = operands(machine);
            let (fun, words) = machine.boxed(Kind::Fun, 1 + captured.length);
            words.write(closure.0);
            machine.fill(words.add(1), captured);
            machine.set(to, fun);
        }
        Opcode::UpdateTuple => {
            let UpdateTuple { to, tuple, arity, changes } = operands(machine);
            let old = checked!(tuple_of(machine.term(tuple), arity));
            let (tuple, words) = machine.boxed(Kind::Tuple, old.len());
            words.copy_from_nonoverlapping(old.as_ptr().cast(), old.len());
            changes.for_each(|(index, new)| words.add(index.0 as usize).write(machine.read(new)));
            machine.set(to, tuple);
        }

        Opcode::ToFloat => {
            let ToFloat { to, number, fail } = operands(machine);
            let float = number::to_float(machine.read(number));
            machine.set_finite(to, float.unwrap_or(f64::NAN), fail);
        }
        Opcode::BoxFloat => {
            let BoxFloat { to, float } = operands(machine);
            let (term, words) = machine.boxed(Kind::Float, size_of::<f64>() / WORD_BYTES);
            words.cast::<f64>().write_unaligned(machine.float(float));
            machine.set(to, term);
        }
        Opcode::FloatAdd => float!(FloatAdd, +),
        Opcode::FloatSubtract => float!(FloatSubtract, -),
        Opcode::FloatMultiply => float!(FloatMultiply, *),
        Opcode::FloatDivide => float!(FloatDivide, /),
        Opcode::FloatNegate => {
            let FloatNegate { to, float } = operands(machine);
            machine.set(to, -machine.float(float));
        }
        Opcode::FloatAbsolute => {
            let FloatAbsolute { to, float } = operands(machine);
            machine.set(to, machine.float(float).abs());
        }
        Opcode::FloatSquareRoot => {
            let FloatSquareRoot { to, float, fail } = operands(machine);
            machine.set_finite(to, machine.float(float).sqrt(), fail);
        }

        Opcode::Runtime1 => {
            let Runtime1 { to, function, first, fail } = operands(machine);
            let result = call(function, machine.context, &machine.read(first), 1);
            machine.set_or_fail(to, result, fail);
        }
        Opcode::Runtime2 => {
            let Runtime2 { to, function, first, second, fail } = operands(machine);
            let result =
                call2(function, machine.context, machine.read(first), machine.read(second));
            machine.set_or_fail(to, result, fail);
        }
        Opcode::Runtime => {
            let Runtime { to, function, fail, operands } = operands(machine);
            let (words, count) = (machine.context.spill.get() as *mut usize, operands.length);
            machine.fill(words, operands);
            machine.set_or_fail(to, call(function, machine.context, words, count), fail);
        }
        Opcode::Variadic => {
            let Variadic { to, function, first, fail, rest } = operands(machine);
            let count = rest.length;
            let words = match count <= SPILL_WORDS {
                true => machine.context.spill.get() as *mut usize,
                false => machine.boxed(Kind::Tuple, count).1,
            };
            machine.fill(words, rest);
            let operands = [machine.read(first), words as usize, count];
            machine.set_or_fail(to, call(function, machine.context, operands.as_ptr(), 3), fail);
        }
        Opcode::Add => arithmetic!(Add, checked_add),
        Opcode::Subtract => arithmetic!(Subtract, checked_sub),

        Opcode::Call => {
            let Call { entry, moves, frame } = operands(machine);
            machine.make_moves(moves);
            machine.push(frame);
            return machine.enter(entry.0 as *const Label);
        }
        Opcode::CallFun => {
            let CallFun { arity, moves, frame } = operands(machine);
            machine.make_moves(moves);
            let Some(label) = machine.fun_label(arity.0 as usize) else {
                return machine.fail_call(frame);
            };
            machine.push(frame);
            return machine.enter_closure(label);
        }
        Opcode::CallDynamic => {
            let CallDynamic { arity, moves, frame } = operands(machine);
            machine.make_moves(moves);
            let Some(entry) = machine.named_entry(arity.0 as usize) else {
                return machine.fail_call(frame);
            };
            machine.push(frame);
            return machine.enter(entry);
        }
        Opcode::TailCall => {
            let TailCall { entry, moves } = operands(machine);
            machine.make_moves(moves);
            return machine.enter(entry.0 as *const Label);
        }
        Opcode::TailCallFun => {
            let TailCallFun { arity, site, moves } = operands(machine);
            machine.make_moves(moves);
            return match machine.fun_label(arity.0 as usize) {
                Some(label) => machine.enter_closure(label),
                None => machine.raise(site.0),
            };
        }
        Opcode::TailCallDynamic => {
            let TailCallDynamic { arity, site, moves } = operands(machine);
            machine.make_moves(moves);
            return match machine.named_entry(arity.0 as usize) {
                Some(entry) => machine.enter(entry),
                None => machine.raise(site.0),
            };
        }
        Opcode::Return => {
            let Return { result } = operands(machine);
            machine.set(Register(0), machine.read::<usize>(result));
            return machine.return_result();
        }

        Opcode::Raise => {
            let Raise { site, operands } = operands(machine);
            machine.publish_operands(operands);
            return machine.raise(site.0);
        }
        Opcode::Capture => {
            let Capture { site, operands } = operands(machine);
            machine.publish_operands(operands);
            machine.capture(site.0);
        }
        Opcode::Unreachable => {
            let Unreachable {} = operands(machine);
            return machine.damaged();
        }

        Opcode::TraceEnter => {
            let TraceEnter { entry } = operands(machine);
            machine.publish_registers((*(entry.0 as *const Label)).arity_or_handler.into());
            machine.publish_stack();
            joist_trace(machine.context, TraceEvent::Enter as usize, entry.0);
        }
        Opcode::TraceTailCall => {
            let TraceTailCall { entry } = operands(machine);
            machine.publish_stack();
            joist_trace(machine.context, TraceEvent::TailCall as usize, entry.0);
        }
        Opcode::TraceReturn => {
            let TraceReturn { result } = operands(machine);
            // The runtime itself logs a return that is a safe point.
            if machine.context.budget.get() as isize >= 0 {
                machine.context.x[0].set(machine.read(result));
                machine.publish_stack();
                joist_trace(machine.context, TraceEvent::Return as usize, machine.stack.read());
            }
        }
        Opcode::Count => {
            let Count { counter } = operands(machine);
            (*(counter.0 as *const AtomicUsize)).fetch_add(1, Relaxed);
        }
    }
    Continue(())
}

#[inline(always)]
fn tuple_of(term: Term<'_>, arity: Number) -> Option<&[Term<'_>]> {
    term.as_tuple().filter(|elements| elements.len() == arity.0 as usize)
}

/// # Safety
/// The function is a native or a service that takes these operands.
#[inline(always)]
unsafe fn call2(function: Import, process: Process, first: usize, second: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { call(function, process, [first, second].as_ptr(), 2) }
}

/// # Safety
/// The function is a native or a service that takes the `count` words at `operands`.
#[inline(always)]
unsafe fn call(function: Import, process: Process, operands: *const usize, count: usize) -> usize {
    macro_rules! with {
        ($($index:literal)*) => {{
            type Function = unsafe extern "C" fn(Process, $(with!(@word $index)),*) -> usize;
            // SAFETY: the caller's promise.
            unsafe { transmute::<usize, Function>(function.0)(process, $(*operands.add($index)),*) }
        }};
        (@word $index:literal) => { usize };
    }
    match count {
        0 => with!(),
        1 => with!(0),
        2 => with!(0 1),
        3 => with!(0 1 2),
        4 => with!(0 1 2 3),
        5 => with!(0 1 2 3 4),
        _ => with!(0 1 2 3 4 5),
    }
}
