//! Collections of a whole process: its frames, their barriers, and its limit.

use joist_term::heap::Collection;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::label::{Code, RuntimeLabel};
use super::{Pinned, Stop, pop_frame, push_frame, result};
use crate::native::step;
use crate::prelude::*;

static KEEP: RuntimeLabel = RuntimeLabel::continuation(prepend, 1);

unsafe extern "C" fn prepend(env: Env<'_>) -> Code {
    // SAFETY: this code is reached only by a return to its own frame.
    unsafe {
        let (rest, [term]) = (env.register(0), pop_frame(env));
        step::finish(env, Ok(env.cons(term, rest).into()), None, &[])
    }
}

/// Pushes a frame. The process returns the list of the terms in its frames, oldest first.
fn keep(process: &mut Pinned, make: impl for<'p> FnOnce(Env<'p>) -> Term<'p>) {
    process.begin(|env| {
        push_frame(env, &KEEP, &[make(env)]);
        Ok(Term::NIL.into())
    });
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn collections_keep_what_frames_hold(
        steps in proptest::collection::vec((0..12u8, 1..150usize), 1..16),
    ) {
        let (mut process, mut count) = (Pinned::new(Default::default()), 0);
        for (action, frames) in steps {
            for number in count..count + frames {
                keep(&mut process, |env| {
                    env.binary(&[0; 70]);
                    env.float(number as f64)
                });
            }
            count += frames;
            match action {
                0 => process.collect(Collection::Compact),
                1 => process.collect(Collection::Major),
                2..9 => process.collect(Collection::Minor),
                _ => {}
            }
        }
        while process.run(1000) != Stop::Returned {}
        let kept: Vec<_> = process.enter(|env| result(env).iter().map(Term::as_float).collect());
        prop_assert!(kept.into_iter().eq((0..count).map(|number| Some(number as f64))));
    }
}

#[test]
fn a_heap_limit_counts_what_lives_and_any_one_term_that_is_over_it() {
    let stop_after = |sizes: &'static [usize], is_kept: bool| {
        let mut process = Pinned::new(Default::default());
        process.max_heap_words.set(10_000);
        keep(&mut process, |env| {
            let lists = sizes.iter().map(|&size| env.byte_list(&vec![1; size], Term::NIL));
            let all = env.tuple(&lists.collect::<Vec<_>>());
            if is_kept { all } else { Term::NIL }
        });
        process.run(1000)
    };
    assert_eq!(stop_after(&[3000; 3], false), Stop::Returned);
    assert_eq!(stop_after(&[3000; 3], true), Stop::HeapLimit);
    assert_eq!(stop_after(&[1, 9000], false), Stop::HeapLimit);
}
