//! Calls whose target is known only at run time.

mod funs;
mod lookup;
mod modules;

pub use self::lookup::find_entry;
pub use self::modules::PRELOADED;
use crate::prelude::*;
use crate::program::Entry;

pub const MAX_ARITY: usize = 255;

impl Process {
    /// A tail call, for a suspending native to give as its step.
    #[inline]
    pub fn call<'p>(&'p self, entry: &'static Entry, arguments: &[Term<'p>]) -> Step<'p> {
        assert_eq!(crate::process::label::live_registers(&entry.label), arguments.len());
        arguments.iter().enumerate().for_each(|(index, value)| self.set_register(index, *value));
        // SAFETY: the arguments are in place.
        unsafe { Step::call(&entry.label) }
    }

    /// A tail call of a fun.
    #[inline]
    pub fn call_fun<'p>(&'p self, fun: Term<'p>, arguments: &[Term<'p>]) -> StepResult<'p> {
        let Some(callee) = fun.as_fun().filter(|callee| callee.arity() == arguments.len()) else {
            return Err(self.bad_fun_call(fun, self.list(arguments.iter().copied())));
        };
        arguments.iter().enumerate().for_each(|(index, value)| self.set_register(index, *value));
        self.set_register(arguments.len(), fun);
        // SAFETY: the arguments and the fun are in place.
        Ok(unsafe { Step::call(&callee.entry.label) })
    }

    /// A tail call as by `apply/3`.
    pub fn apply<'p>(&'p self, module: Term<'p>, name: Term<'p>, list: Term<'p>) -> StepResult<'p> {
        let (module, name) = module.as_atom().zip(name.as_atom()).or_badarg()?;
        let arguments = argument_list(list)?;
        if arguments.len() > MAX_ARITY {
            return Err(self.fail_in(atom!("undef"), [module, name, list]));
        }
        Ok(self.call(find_entry(module, name, arguments.len()), &arguments))
    }

    #[cold]
    fn bad_fun_call<'p>(&'p self, fun: Term<'p>, arguments: Term<'p>) -> Failure<'p> {
        self.fail_in_caller(self.tuple(&if fun.is_fun() {
            [atom!("badarity"), self.tuple(&[fun, arguments])]
        } else {
            [atom!("badfun"), fun]
        }))
    }

    /// # Safety
    /// That many registers are live.
    unsafe fn register_list(&self, count: usize) -> Term<'_> {
        // SAFETY: the caller's promise.
        self.list((0..count).map(|index| unsafe { self.register(index) }))
    }
}

#[inline]
fn argument_list(list: Term<'_>) -> Result<smallvec::SmallVec<[Term<'_>; 8]>, Failure<'_>> {
    let mut elements = list.iter();
    let arguments = elements.by_ref().collect();
    elements.rest().is_nil().then_some(arguments).or_badarg()
}

fn bad_fun_call(process: &Process, fun: usize, arity: usize) -> NativeResult<'_> {
    // SAFETY: generated code passes a term, and has the arguments in the registers.
    Err(unsafe { process.bad_fun_call(Term::from_word(fun), process.register_list(arity)) })
}

#[inline]
fn find_function(process: &Process, module: usize, name: usize, arity: usize) -> usize {
    // SAFETY: generated code passes terms.
    let [module, name] = [module, name].map(|word| unsafe { Term::from_word(word) });
    if let Some((module, name)) = module.as_atom().zip(name.as_atom()) {
        return std::ptr::from_ref(find_entry(module, name, arity)) as usize;
    }
    // SAFETY: generated code has the arguments in the registers.
    let arguments = unsafe { process.register_list(arity) };
    let apply = &crate::native::NativeName { module: "erlang", function: "apply" };
    process.record(Failure::Badarg, Some(apply), &[module, name, arguments])
}

services! {
    words "bad_fun_call"(process, fun, arity) => bad_fun_call(process, fun, arity);
    words "find_function"(process, module, name, arity) =>
        find_function(process, module, name, arity);
}

/// Whether a call of the function, with this list if it is `apply/3`, does nothing but raise.
fn only_raises<'p>(mut call: [Term<'p>; 3]) -> bool {
    loop {
        let [atom!("erlang"), name, arguments] = call else { return false };
        let mut elements = arguments.iter();
        match (name, [(); 3].map(|()| elements.next())) {
            (atom!("apply"), [Some(module), Some(name), Some(list)]) => call = [module, name, list],
            _ => return matches!(name, atom!("error") | atom!("exit") | atom!("throw")),
        }
    }
}

natives! {
    // The front end asks before a dynamic tail call, since a trace must then show the caller.
    leaf "joist" "only_raises" 3 => |_, module, name, list| {
        Ok(only_raises([module, name, list]).into())
    };
    suspending "erlang" "apply" 2 => |process, fun, list| {
        process.call_fun(fun, &argument_list(list)?)
    };
    suspending "erlang" "apply" 3 => |process, module, name, list| {
        process.apply(module, name, list)
    };
}
