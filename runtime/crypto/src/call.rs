//! One call of a native: its arguments, and where it runs.
//!
//! A native starts on the scheduler. Before each stretch of work it says what that will cost, and
//! once the sum passes [`MAX_ON_SCHEDULER`] it gives up and runs again on another thread.

use std::borrow::Cow;
use std::cell::Cell;

use joist_bifs::iodata;
use joist_term::BinaryBuilder;
use joist_vm::scheduler;
use parking_lot::{Mutex, MutexGuard};

use crate::prelude::*;

pub type Outcome<'p> = Result<Term<'p>, Fault>;
type Body = for<'p> fn(&Call<'_, 'p>) -> Outcome<'p>;

/// Costs are rough nanoseconds.
const MAX_ON_SCHEDULER: usize = 1_000_000;
const COST_OF_REDUCTION: usize = 250;
const COST_OF_PIECE: usize = 10;

/// Declares natives as `form "module" "name" arity (arguments) => body;`. A `task` may leave the
/// scheduler. A `leaf` cannot, so its work must be bounded.
macro_rules! bodies {
    ($($form:ident $module:literal $name:literal $arity:tt $names:tt => $body:expr;)*) => {
        $(bodies!(@$form $module $name $arity $names $body);)*
    };
    (@leaf $module:literal $name:literal $arity:tt ($($argument:ident),*) $body:expr) => {
        natives! {
            leaf $module $name $arity =>
                |env, $($argument),*| $crate::call::leaf(env, $body, &[$($argument),*]);
        }
    };
    (@task $module:literal $name:literal $arity:tt ($($argument:ident),*) $body:expr) => {
        natives! {
            task $module $name $arity =>
                |env, $($argument),*| $crate::call::task(env, $body, [$($argument),*]);
        }
    };
}

pub fn leaf<'p>(env: Env<'p>, body: Body, arguments: &[Term<'p>]) -> NativeResult<'p> {
    Call::run(env.heap(), body, arguments, false).map_err(|fault| fault.into_failure(env.heap()))
}

pub async fn task<'p, const N: usize>(
    env: Env<'p>,
    body: Body,
    arguments: [Term<'p>; N],
) -> NativeResult<'p> {
    let outcome = match Call::run(env.heap(), body, &arguments, true) {
        Err(Fault::Long) => elsewhere(env, body, &arguments).await,
        outcome => outcome,
    };
    outcome.map_err(|fault| fault.into_failure(env.heap()))
}

/// The other thread gets copies, since the process may be killed meanwhile.
async fn elsewhere<'p>(env: Env<'p>, body: Body, arguments: &[Term<'p>]) -> Outcome<'p> {
    let copies: Vec<_> = arguments.iter().map(|&argument| OwnedTerm::new(argument)).collect();
    let job = move || {
        scratch_heap!(heap);
        let arguments: Vec<_> = copies.iter().map(|copy| copy.copy_to(heap)).collect();
        Call::run(heap, body, &arguments, false).map(OwnedTerm::new)
    };
    Ok(scheduler::run_computing(env, job).await?.copy_to(env.heap()))
}

pub struct Call<'a, 'p> {
    pub heap: Heap<'p>,
    pub arguments: &'a [Term<'p>],
    can_leave: bool,
    spent: Cell<usize>,
}

impl<'a, 'p> Call<'a, 'p> {
    fn run(heap: Heap<'p>, body: Body, arguments: &'a [Term<'p>], can_leave: bool) -> Outcome<'p> {
        let call = Self { heap, arguments, can_leave, spent: Cell::new(0) };
        let outcome = body(&call);
        heap.charge(call.spent.get().min(MAX_ON_SCHEDULER) / COST_OF_REDUCTION);
        outcome
    }

    /// Announces work. It must come before any side effect.
    pub fn spend(&self, cost: usize) -> Result<(), Fault> {
        self.spent.update(|spent| spent.saturating_add(cost));
        match self.can_leave && self.spent.get() > MAX_ON_SCHEDULER {
            true => Err(Fault::Long),
            false => Ok(()),
        }
    }

    /// A scheduler does not wait for a state that is in use: its holder may be at long work.
    pub fn lock<'m, T>(&self, state: &'m Mutex<T>) -> Result<MutexGuard<'m, T>, Fault> {
        match self.can_leave {
            true => state.try_lock().ok_or(Fault::Long),
            false => Ok(state.lock()),
        }
    }

    /// The text of an atom, or nothing.
    pub fn name(&self, index: usize) -> &'static str {
        name(self.arguments[index])
    }

    #[track_caller]
    pub fn binary(&self, index: usize, message: &'static str) -> Result<Cow<'p, [u8]>, Fault> {
        self.arguments[index].as_binary().ok_or(Fault::bad(index, message))
    }

    #[track_caller]
    pub fn text(&self, index: usize, message: &'static str) -> Result<Text<'p>, Fault> {
        self.text_of(self.arguments[index])?.ok_or(Fault::bad(index, message))
    }

    /// `None` if the term is not iodata.
    pub fn text_of(&self, term: Term<'p>) -> Result<Option<Text<'p>>, Fault> {
        let (mut size, mut spent) = (0usize, Ok(()));
        let walked = iodata::for_each_piece(term, |piece| {
            size = size.checked_add(piece.size()?)?;
            spent = self.spend(COST_OF_PIECE);
            spent.as_ref().ok().copied()
        });
        spent.map(|()| walked.map(|()| Text { term, size }))
    }

    /// Iodata in one piece, which is wiped when dropped.
    #[track_caller]
    pub fn secret(&self, index: usize, message: &'static str) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let text = self.text(index, message)?;
        self.spend(text.size)?;
        let mut bytes = Zeroizing::new(vec![0; text.size]);
        text.copy_to(&mut bytes);
        Ok(bytes)
    }

    /// A new binary, and what `fill` made of its zeroed bytes.
    pub fn filled<T>(&self, size: usize, fill: impl FnOnce(&mut [u8]) -> T) -> (Term<'p>, T) {
        let mut result = None;
        let binary = self.heap.bits_with(8 * size, |bytes| result = Some(fill(bytes)));
        (binary, result.expect("a binary is always filled"))
    }

    /// A copy of the text followed by `after`, and what `edit` made of it.
    pub fn edited<T>(
        &self,
        text: Text,
        after: &[u8],
        edit: impl FnOnce(&mut [u8]) -> T,
    ) -> (Term<'p>, T) {
        let mut builder = BinaryBuilder::new(self.heap, text.size + after.len());
        text.for_each(|piece| builder.push(piece));
        builder.push(after);
        builder.finish_edited(edit)
    }

    pub fn pair(&self, first: &[u8], second: &[u8]) -> Term<'p> {
        self.heap.tuple(&[self.heap.binary(first), self.heap.binary(second)])
    }

    pub fn map(&self, pairs: &[(&str, Term<'p>)]) -> Outcome<'p> {
        let pairs = pairs.iter().map(|&(key, value)| Ok((named(key)?, value)));
        Ok(self.heap.map_of(&pairs.collect::<Result<Vec<_>, Fault>>()?))
    }

    pub fn names<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Outcome<'p> {
        Ok(self.heap.list(names.into_iter().map(named).collect::<Result<Vec<_>, _>>()?))
    }
}

/// Iodata that is known to be well formed.
#[derive(Clone, Copy)]
pub struct Text<'p> {
    term: Term<'p>,
    pub size: usize,
}

impl<'p> Text<'p> {
    pub fn for_each(self, consume: impl FnMut(&[u8])) {
        iodata::for_each(self.term, consume);
    }

    /// Fills the start of `target`.
    pub fn copy_to(self, target: &mut [u8]) {
        let mut end = 0;
        self.for_each(|piece| {
            target[end..][..piece.len()].copy_from_slice(piece);
            end += piece.len();
        });
    }

    pub fn bytes(self) -> Cow<'p, [u8]> {
        iodata::to_bytes(self.term).unwrap_or_default()
    }
}

/// The text of an atom, or nothing.
pub fn name(term: Term<'_>) -> &'static str {
    term.atom_text().unwrap_or_default()
}

/// These atoms are made on demand, so that other programs do not carry them.
pub fn named(text: &str) -> Result<Atom, Fault> {
    Term::intern(text).map_err(|_| Fault::Badarg)
}
