//! The optimizer, the partition and `lower_frames`, from text to text. That the code which comes
//! out also runs right is for the conformance suites to show.

use joist_abi::symbol::NativeForm;
use joist_ir::pipeline::{Options, Plan};
use joist_ir::ssa::Program;
use joist_ir::text::{Source, parse_program};
use joist_ir::{Level, WordSize, verify};

/// The program is the module `demo`, which exports `main/1` alone, and maybe libraries.
fn program(functions: &str) -> Program {
    let text = format!("jir 1 module demo input exports [main/1] {functions}");
    let is_native = |name: &joist_ir::FunctionName, form| {
        name.module.as_str() == "erlang" && form == NativeForm::Leaf
    };
    parse_program(&[Source { name: "demo.jir", text: &text }], None, &is_native).unwrap()
}

fn options(level: Level, word: WordSize) -> Options {
    Options { word, level, debug_lines: false, trace: false }
}

/// Both forms of the input module, after checking every configuration with the verifiers.
fn compile(functions: &str) -> (String, String) {
    let program = program(functions);
    let mut texts = (String::new(), String::new());
    for word in [WordSize::Bits32, WordSize::Bits64] {
        for level in [Level::O0, Level::O2] {
            let plan = Plan::new(&program, options(level, word));
            let units: Vec<_> =
                plan.units().iter().filter(|unit| unit.name.module.as_str() == "demo").collect();
            let optimized: Vec<_> = units.iter().flat_map(|unit| plan.optimize(unit)).collect();
            optimized.iter().for_each(|function| verify::function(function).unwrap());
            let module = plan.lower_frames(&units).unwrap();
            verify::module(&module).unwrap();
            verify::module(&plan.tables()).unwrap();
            texts = (optimized.iter().map(ToString::to_string).collect(), module.to_string());
        }
    }
    texts
}

#[track_caller]
fn check(text: &str, counts: &[(&str, usize)]) {
    for &(fragment, count) in counts {
        assert_eq!(text.matches(fragment).count(), count, "`{fragment}` in:\n{text}");
    }
}

#[test]
fn an_inlined_function_keeps_its_frame_in_traces() {
    let (ssa, _) = compile(
        "function demo:main/1(X) { Y = call demo:next/1(X) at 3  Z = cons(Y, [])  return Z }
         function demo:next/1(X) { Y = native erlang:'+'/2(X, 1) at 7  return Y }",
    );
    check(&ssa, &[("call", 0), ("at 7 in demo:next/1 from 3", 1)]);
}

#[test]
fn an_inlined_tail_call_shows_no_caller() {
    let (ssa, _) = compile(
        "function demo:main/1(X) { tail_call demo:next/1(X) at 3 }
         function demo:next/1(X) { Y = native erlang:'+'/2(X, 1) at 7  return Y }",
    );
    check(&ssa, &[("at 7 in demo:next/1", 1), ("from", 0)]);
}

#[test]
fn a_loop_keeps_an_entry_to_yield_at() {
    let (ssa, frames) = compile(
        "function demo:main/1(X) { tail_call demo:ping/1(X) }
         function demo:ping/1(X) { tail_call demo:pong/1(X) }
         function demo:pong/1(X) { tail_call demo:ping/1(X) }",
    );
    check(&ssa, &[("function ", 2)]);
    // Each entry tests the budget, and they share the way out.
    check(&frames, &[("branch less_or_equal(0, ", 2), ("suspend", 1)]);
}

#[test]
fn a_returned_tuple_is_never_built() {
    let (ssa, _) = compile(
        "function demo:main/1(X) { Pair = call demo:order/1(X)  First = element 0(Pair)  return First }
         function demo:order/1(X) {
             branch is_atom(X) then left else right
         left: A = tuple(X, 1)  return A
         right: B = tuple(2, X)  return B
         }",
    );
    check(&ssa, &[("tuple(", 0), ("element", 0)]);
}

#[test]
fn a_returned_boolean_becomes_a_branch() {
    let (ssa, _) = compile(
        "function demo:main/1(X) {
             Small = call demo:small/1(X)
             switch Small { true => yes } else no
         yes: return 1
         no: return 2
         }
         function demo:small/1(X) { Small = native erlang:'<'/2(X, 10)  return Small }",
    );
    check(&ssa, &[("branch less(", 1), ("native", 0), ("true", 0)]);
}

const FOLD: &str = "
    module lists library exports [fold/3]
    function lists:fold/3(F, Sum, List) {
        branch is_cons(List) then more else done
    more:
        Head = head(List)  Next = call_fun(Head, Sum, F)  Tail = tail(List)
        tail_call lists:fold/3(F, Next, Tail)
    done: return Sum
    }";

#[test]
fn a_library_loop_is_specialized_for_each_fun() {
    let (ssa, _) = compile(&format!(
        "{FOLD}
         function demo:main/1(List) {{
             Add = make_fun demo:add/2()  Sum = call lists:fold/3(Add, 0, List)
             Scale = make_fun demo:scale/3(Sum)  tail_call lists:fold/3(Scale, 1, List)
         }}
         function demo:add/2(X, Y) captures 0 {{ Z = native erlang:'+'/2(X, Y)  return Z }}
         function demo:scale/3(X, _, By) captures 1 {{ Z = native erlang:'*'/2(X, By)  return Z }}"
    ));
    check(&ssa, &[("call_fun", 0), ("function lists:", 2), ("captured 0", 1)]);
}

#[test]
fn a_library_unit_does_not_depend_on_the_program() {
    let fingerprint = |main: &str| {
        let program = program(&format!("{FOLD} function demo:main/1(X) {{ {main} }}"));
        let plan = Plan::new(&program, options(Level::O2, WordSize::Bits64));
        let unit = plan.units().iter().find(|unit| unit.name.module.as_str() == "lists").unwrap();
        let mut hasher = std::hash::DefaultHasher::new();
        plan.fingerprint(unit, &mut hasher);
        std::hash::Hasher::finish(&hasher)
    };
    assert_eq!(fingerprint("tail_call lists:fold/3(X, 0, [])"), fingerprint("return other"));
}

#[test]
fn a_float_stays_unboxed_through_a_loop() {
    let (ssa, _) = compile(
        "function demo:main/1(X) { Start = to_float(X)  Boxed = box_float(Start)  tail_call demo:halve/1(Boxed) }
         function demo:halve/1(X) {
             branch less(X, 1) then done else again
         again: Half = native erlang:'*'/2(X, 0.5)  tail_call demo:halve/1(Half)
         done: return done
         }",
    );
    // The one box is on the way to the native that reports an overflow.
    check(&ssa, &[(": float)", 1), ("float_multiply", 1), ("float_less", 1), ("box_float", 1)]);
}

#[test]
fn a_known_range_needs_no_check() {
    let (_, frames) = compile(
        "function demo:main/1(X) {
             Byte = native erlang:band/2(X, 255)
             Scaled = native erlang:'*'/2(Byte, 1000)
             Digit = native erlang:rem/2(Scaled, 7)
             return Digit
         }",
    );
    check(&frames, &[("checked_", 0), ("remainder", 0), ("call @\"joist.leaf.", 1)]);
}

#[test]
fn an_unused_result_that_can_fail_is_still_computed() {
    let (ssa, _) = compile(
        "function demo:main/1(X) {
             native erlang:'+'/2(X, 1)  native erlang:is_atom/1(X)  tuple(X, X)  return ok
         }",
    );
    check(&ssa, &[("'+'", 1), ("is_atom", 0), ("tuple", 0)]);
}

#[test]
fn a_run_of_allocations_has_one_check() {
    let (_, frames) = compile(
        "function demo:main/1(X) { A = tuple(X, X)  B = cons(A, X)  C = tuple(B)  return C }",
    );
    check(&frames, &[("call @\"joist_grow_heap\"", 1), ("call @\"joist_grow_stack\"", 0)]);
}

#[test]
fn a_value_is_stored_once_for_all_the_calls_that_it_outlives() {
    let (_, frames) =
        compile("function demo:main/1(F) { call_fun(F)  call_fun(F)  call_fun(F)  return F }");
    // Three headers and one slot.
    check(&frames, &[("store word stack", 4), ("call @\"joist_grow_stack\"", 1)]);
}

#[test]
fn a_tuple_of_one_arity_is_tested_for_once() {
    let (ssa, _) = compile(
        "function demo:main/1(X) {
             branch is_tuple(X) then tuple else other
         tuple: branch is_tuple_of 2(X) then pair else other
         pair: return pair
         other: return other
         }",
    );
    check(&ssa, &[("is_tuple(", 0), ("is_tuple_of 2", 1)]);
}
