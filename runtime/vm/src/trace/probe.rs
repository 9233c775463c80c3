//! Probes: entries that show a call to the tracer, and then go on to the function.

use joist_abi::code::{self, Label, LabelKind};
use joist_term::code::Entry;
use smallvec::SmallVec;

use crate::prelude::*;
use crate::process::label::Code;

/// Takes the arguments, and gives the entry to go on to.
pub type ProbeAction = Box<dyn for<'p> Fn(Env<'p>, &[Term<'p>]) -> &'static Entry + Send + Sync>;

#[repr(C)]
pub struct Probe {
    entry: code::Entry<usize>,
    action: ProbeAction,
}

impl Probe {
    pub fn new(module: Atom, name: Atom, arity: u8, action: ProbeAction) -> Box<Self> {
        let (code, kind) = (enter as *const () as usize, LabelKind::Function as u16);
        let label = Label { code, resume: 0, kind, arity_or_handler: arity.into(), words: 0 };
        let entry = code::Entry { label, module: module.word(), name: name.word() };
        Box::new(Self { entry, action })
    }

    /// # Safety
    /// The probe is not dropped while anything may go to the entry.
    pub unsafe fn entry(&self) -> &'static Entry {
        // SAFETY: a probe begins with an entry; the caller's promise.
        unsafe { Entry::at(std::ptr::from_ref(self) as usize) }
    }

    pub(super) fn is_at(entry: &Entry) -> bool {
        entry.label().code == enter as *const () as usize
    }
}

unsafe extern "C" fn enter(env: Env<'_>) -> Code {
    // SAFETY: this is the code of probes alone.
    let probe = unsafe { &*(env.process().context().resume_at.get() as *const Probe) };
    let arity = probe.entry.label.arity_or_handler.into();
    // SAFETY: at an entry the arguments are live.
    let arguments: SmallVec<[_; 8]> = (0..arity).map(|it| unsafe { env.register(it) }).collect();
    let target = (probe.action)(env, &arguments);
    assert!(target.as_closure().is_none() && target.arity() == arity);
    env.actor().trace.get().inspect(|traced| traced.passed.set(target.address()));
    env.process().go_to(target.label())
}
