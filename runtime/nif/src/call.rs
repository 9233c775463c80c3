//! Calls a NIF, and each one that it schedules.

use std::sync::Arc;

use joist_vm::exception::error_with_arguments;
use joist_vm::native::Resumption;
use joist_vm::prelude::*;
use smallvec::SmallVec;

use crate::library::Library;
use crate::prelude::*;
use crate::{deferred, dirty, halt, table};

/// A call of a NIF costs what this many calls of Erlang do.
const CALL_REDUCTIONS: usize = 1;

pub type Function = extern "C" fn(&Environment, c_int, *const Word) -> Word;

#[derive(Clone, Copy)]
pub struct Target {
    pub function: Function,
    pub flags: c_uint,
}

/// How one call of a C function ended, which says what its term is.
#[derive(Clone, Copy)]
pub enum Ending {
    Returned,
    Raised,
    /// The term is a tuple of the next one's arguments.
    Scheduled(Target),
}

natives! {
    leaf "joist" "has_nif" 3 => |env, module, version, index| {
        Ok(find(env, module, version, index).is_some().into())
    };
    suspending "joist" "call_nif" 4 => |env, module, version, index, arguments| {
        let (library, target) = find(env, module, version, index).or_badarg()?;
        Call { env, library, first_arguments: arguments }.run(target, arguments)
    };
}

#[inline]
fn find<'p>(
    env: Env<'p>,
    module: Term<'p>,
    version: Term<'p>,
    index: Term<'p>,
) -> Option<(&'p Library, Target)> {
    let library = table::of_caller(env.heap(), module.as_atom()?, version.as_usize()? as u32)?;
    Some((library, library.nifs.get(index.as_usize()?)?.as_ref()?.target))
}

impl Target {
    pub const CPU_BOUND: c_uint = 1;
    pub const IO_BOUND: c_uint = 2;

    pub fn has_valid_flags(self) -> bool {
        matches!(self.flags, 0 | Self::CPU_BOUND | Self::IO_BOUND)
    }

    #[inline]
    pub fn invoke(self, env: &Environment, arguments: Term<'_>) -> (Ending, Term<'static>) {
        // The caller may go on matching in a context that it has passed.
        let plain = |argument: &Term<'_>| match Word::from(*argument).term() {
            rest if rest.is_kind(Kind::MatchContext) => {
                env.heap().sub_bits(rest, 0, rest.as_bits().map_or(0, |bits| bits.length)).into()
            }
            other => Word::from(other),
        };
        let arguments = arguments.as_tuple().unwrap_or_default();
        let words: SmallVec<[Word; 8]> = arguments.iter().map(plain).collect();
        let _delay = env.library.and_then(halt::Delay::of);
        let result = (self.function)(env, words.len() as c_int, words.as_ptr());
        match (env.exception.get(), env.scheduled.get()) {
            (Some(reason), _) => (Ending::Raised, reason),
            _ if result != Word::NO_TERM => (Ending::Returned, result.term()),
            (None, Some((next, arguments))) => (Ending::Scheduled(next), arguments),
            (None, None) => (Ending::Raised, atom!("badarg")),
        }
    }
}

/// One call from Erlang, which may be several of C functions.
pub struct Call<'p> {
    pub env: Env<'p>,
    pub library: &'p Library,
    /// A stack trace shows these.
    pub first_arguments: Term<'p>,
}

/// It resumes with `{Scheduled, Arguments, FirstArguments}`.
static AFTER_YIELD: Resumption = Resumption(|env, state| {
    let [next, arguments, first_arguments] = state.as_array().or_badarg()?;
    let Scheduled(library, target) = next.as_resource().or_badarg()?;
    Call { env, library, first_arguments }.run(*target, arguments)
});

struct Scheduled(Arc<Library>, Target);

impl<'p> Call<'p> {
    #[inline]
    fn run(self, target: Target, arguments: Term<'p>) -> StepResult<'p> {
        deferred::run_pending();
        self.env.charge(CALL_REDUCTIONS);
        if target.flags != 0 {
            return Ok(dirty::start(self, target, arguments));
        }
        let environment = Environment::of_process(self.env, self.library);
        let (ending, term) = target.invoke(&environment, arguments);
        self.conclude(ending, term)
    }

    #[inline]
    pub fn conclude(self, ending: Ending, term: Term<'p>) -> StepResult<'p> {
        let Self { env, library, first_arguments } = self;
        match ending {
            Ending::Returned => Ok(term.into()),
            Ending::Raised => {
                let arguments = first_arguments.as_tuple().unwrap_or_default();
                Err(error_with_arguments(env, term, env.list_of_slice(arguments, Term::NIL), None))
            }
            Ending::Scheduled(next) => {
                let next = env.new_resource(Scheduled(library.share(), next), 0);
                Ok(AFTER_YIELD.after_yield(env, env.tuple(&[next, term, first_arguments])))
            }
        }
    }
}
