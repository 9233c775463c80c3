//! The operator `--`, in time that is linear in both lists.

use std::hash::{Hash, Hasher};

use joist_term::pace::Pace;
use joist_vm::paced_natives;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::prelude::*;

/// Up to this many elements to remove are searched one by one.
const FEW: usize = 16;
const LOOKUP_WORK: usize = 16;

paced_natives! {
    pure "erlang" "--" 2 (list, unwanted) => subtract;
    pure "erlang" "subtract" 2 (list, unwanted) => subtract;
}

/// A term as the key of a hash table, compared by `=:=`. The hash is the secret one, because the
/// lists may be untrusted input.
struct Exact<'p>(Term<'p>);

impl PartialEq for Exact<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.identical(other.0)
    }
}

impl Eq for Exact<'_> {}

impl Hash for Exact<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash_secret(0));
    }
}

async fn subtract<'p>(
    env: Env<'p>,
    pace: &Pace,
    list: Term<'p>,
    unwanted: Term<'p>,
) -> NativeResult<'p> {
    let mut count = 0;
    pace.for_each(unwanted, |_| count += 1).await?;
    pace.for_each(list, drop).await?;
    let mut few = SmallVec::<[Term<'p>; FEW]>::new();
    let mut many = FxHashMap::<Exact<'p>, usize>::default();
    if count <= FEW {
        few.extend(unwanted.iter());
    } else {
        many.reserve(count);
        for element in unwanted.iter() {
            *many.entry(Exact(element)).or_default() += 1;
            pace.spend(LOOKUP_WORK).await;
        }
    }
    let (mut kept, mut rest) = (ListBuilder::new(env.heap()), list.iter());
    while count > 0
        && let Some(element) = rest.next()
    {
        if let Some(index) = few.iter().position(|other| other.identical(element)) {
            few.swap_remove(index);
            count -= 1;
        } else if let Some(copies @ 1..) = many.get_mut(&Exact(element)) {
            *copies -= 1;
            count -= 1;
        } else {
            kept.push(element);
        }
        pace.spend(count.min(LOOKUP_WORK)).await;
    }
    Ok(kept.finish_with(rest.rest()))
}
