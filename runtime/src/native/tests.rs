//! Runs natives of each form as generated code would.

use joist_abi::code::{Label, LabelKind};

use crate::prelude::*;
use crate::process::Stop;
use crate::program::Entry;

natives! {
    leaf "test" "first" 1 => |_, list| Ok(list.as_cons().or_badarg()?.0);
    attempt "test" "sum" 1 => |_, list| list.is_nil().then_some(Term::small(0));
    task "test" "sum" 1 => sum;
    suspending "test" "wrap" 2 => |process, tag, value| {
        process.push_frame(&WRAP, [tag]);
        Ok(Step::Pause(Stop::Suspended, value))
    };
}

frame!(static WRAP: 1 => |process, value, [tag]| Ok(process.tuple(&[tag, value]).into()));

services! {
    variadic "test_last"(process, first, rest) => rest.last().copied().unwrap_or(first);
}

async fn sum<'p>(process: &'p Process, list: Term<'p>) -> NativeResult<'p> {
    let mut total = 0;
    for element in list.iter() {
        total += element.as_small().or_badarg()?;
        process.work(1).await;
    }
    Ok(process.integer(total))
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
    Box::leak(Box::new(Entry { label, module: atom!("test").word(), name: atom!("test").word() }))
}

#[test]
fn a_task_keeps_its_place_across_slices() {
    let mut process = Process::new(Default::default());
    process.begin(|process| {
        Ok(process.call(entry(sum_code, 1), &[process.list((1..=1000).map(Term::small))]))
    });
    let slices = (1..).find(|_| process.run(100) == Stop::Returned);
    assert_eq!((slices, process.result()), (Some(11), Term::small(500_500)));
}

#[test]
fn a_failure_names_the_native_and_its_arguments() {
    let mut process = Process::new(Default::default());
    process.begin(|process| Ok(process.call(entry(sum_code, 1), &[process.list([atom!("a")])])));
    assert_eq!(process.run(100), Stop::Raised);
    assert_eq!(format!("{:?}", process.exception()), "(Error, badarg, [{test,sum,[[a]],[]}])");
}

#[test]
fn a_frame_keeps_terms_while_the_process_waits() {
    let mut process = Process::new(Default::default());
    process.begin(|process| {
        Ok(process.call(entry(wrap_code, 2), &[process.string("tag"), process.float(0.5)]))
    });
    assert_eq!(process.run(100), Stop::Suspended);
    assert_eq!(process.run(100), Stop::Returned);
    assert_eq!(process.result().to_string(), "{\"tag\",5.000000e-01}");
}

#[test]
fn registers_in_the_spill_area_survive_a_suspension() {
    let mut process = Process::new(Default::default());
    process.begin(|process| {
        process.apply(atom!("test"), atom!("absent"), process.list((1..=10).map(Term::small)))
    });
    Process::new(Default::default()).begin(|process| {
        process.apply(atom!("test"), atom!("absent"), process.list([Term::NIL; 10]))
    });
    assert_eq!(process.run(100), Stop::Raised);
    let expected = "(Error, undef, [{test,absent,[1,2,3,4,5,6,7,8,9,10],[]}])";
    assert_eq!(format!("{:?}", process.exception()), expected);
}
