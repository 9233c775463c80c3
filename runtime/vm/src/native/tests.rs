//! Runs natives of each form as generated code would.

use joist_abi::code::{self, Label, LabelKind};
use joist_term::code::Entry;
use joist_term::heap::Collection;

use crate::code::call::call;
use crate::exception;
use crate::prelude::*;
use crate::process::{Pinned, Stop, result};

natives! {
    leaf "test" "first" 1 => |_, list| Ok(list.as_cons().or_badarg()?.0);
    attempt "test" "sum" 1 => |_, list| list.is_nil().then_some(Term::small(0));
    task "test" "sum" 1 => sum;
    suspending "test" "wrap" 2 => |env, tag, value| Ok(Step::yield_with(env.tuple(&[tag, value])));
}

async fn sum<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
    let mut total = 0;
    for element in list.iter() {
        total += element.as_small().or_badarg()?;
        env.work(1).await;
    }
    Ok(env.integer(total))
}

unsafe extern "C" {
    #[link_name = "joist.suspending.test:sum/1"]
    fn sum_code();
    #[link_name = "joist.suspending.test:wrap/2"]
    fn wrap_code();
}

fn entry(code: unsafe extern "C" fn(), arity: u16) -> &'static Entry {
    let kind = LabelKind::Function as u16;
    let label = Label { code: code as usize, resume: 0, kind, arity_or_handler: arity, words: 0 };
    let name = Term::intern("test").unwrap().word();
    let entry = Box::leak(Box::new(code::Entry { label, module: name, name }));
    // SAFETY: the entry is leaked, and its code is a native of that arity.
    unsafe { Entry::at(std::ptr::from_ref(entry) as usize) }
}

fn started(first: impl for<'p> FnOnce(Env<'p>) -> Step<'p>) -> Pinned {
    let mut process = Pinned::new(Default::default());
    process.begin(|env| Ok(first(env)));
    process
}

fn printed_result(process: &Pinned) -> String {
    process.enter(|env| result(env).to_string())
}

fn printed_exception(process: &Pinned) -> String {
    process.enter(|env| format!("{:?}", exception::last(env)))
}

#[test]
fn a_task_keeps_its_place_across_slices_and_puts_off_collections() {
    let mut process =
        started(|env| call(env, entry(sum_code, 1), &[env.list((1..=1000).map(Term::small))]));
    let slices = (1..).find(|_| {
        process.collect(Collection::Major);
        process.run(100) == Stop::Returned
    });
    assert_eq!((slices, printed_result(&process).as_str()), (Some(11), "500500"));
}

#[test]
fn a_failure_names_the_native_and_its_arguments() {
    let mut process = started(|env| call(env, entry(sum_code, 1), &[env.list([atom!("ok")])]));
    assert_eq!(process.run(100), Stop::Raised);
    assert_eq!(printed_exception(&process), "(Error, badarg, [{test,sum,[[ok]],[]}])");
}

#[test]
fn a_result_survives_a_collection_while_the_process_yields() {
    let mut process =
        started(|env| call(env, entry(wrap_code, 2), &[env.string("tag"), env.float(0.5)]));
    assert_eq!(process.run(100), Stop::Preempted);
    process.collect(Collection::Major);
    assert_eq!(process.run(100), Stop::Returned);
    assert_eq!(printed_result(&process), "{\"tag\",5.000000e-01}");
}

#[test]
fn registers_in_the_spill_area_survive_a_suspension() {
    let (module, name) = (atom!("ok"), atom!("undefined"));
    let mut process = started(|env| Step::apply(module, name, env.list((1..=10).map(Term::small))));
    started(|env| Step::apply(module, name, env.list([Term::NIL; 10])));
    process.collect(Collection::Major);
    assert_eq!(process.run(100), Stop::Raised);
    let expected = "(Error, undef, [{ok,undefined,[1,2,3,4,5,6,7,8,9,10],[]}])";
    assert_eq!(printed_exception(&process), expected);
}
