//! Export cells, through which a remote call finds the newest code of a module.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use joist_abi::code::{self, Label, LabelKind};
use joist_term::code::Entry;

use super::{registry, stubs};
use crate::prelude::*;
use crate::process::label::Code;

/// It is never freed. An unbound one leads to itself, and is looked up at its next call.
#[repr(transparent)]
pub struct ExportCell(code::ExportCell<AtomicUsize>);

impl ExportCell {
    /// A new cell, which is unbound.
    pub fn leak(module: Atom, name: Atom, arity: u8) -> &'static Self {
        let (code, kind) = ((through_export as *const () as usize).into(), LabelKind::Function);
        let label =
            Label { code, resume: 0, kind: kind as u16, arity_or_handler: arity.into(), words: 0 };
        let entry = code::Entry { label, module: module.word().into(), name: name.word().into() };
        let cell: &Self = Box::leak(Box::new(Self(code::ExportCell { entry, target: 0.into() })));
        cell.unbind();
        cell
    }

    #[inline]
    pub(crate) fn of(entry: &'static Entry) -> Option<&'static Self> {
        let is_cell = entry.label().code == through_export as *const () as usize;
        // SAFETY: only a cell has this code.
        is_cell.then(|| unsafe { &*(entry.address() as *const Self) })
    }

    /// The cell as the entry of the function's external funs.
    pub fn entry(&'static self) -> &'static Entry {
        // SAFETY: a cell begins with an entry, whose code reads only the arguments.
        unsafe { Entry::at(std::ptr::from_ref(self) as usize) }
    }

    #[inline]
    pub(super) fn target(&'static self) -> &'static Entry {
        // SAFETY: only entries are stored here, and a cell is unbound before its target is freed.
        unsafe { Entry::at(self.0.target.load(Acquire)) }
    }

    pub fn bind(&'static self, target: &'static Entry) {
        assert!(target.as_closure().is_none() && target.arity() == self.entry().arity());
        self.0.target.store(target.address(), Release);
    }

    pub fn unbind(&'static self) {
        self.bind(self.entry());
    }
}

#[unsafe(export_name = "joist_through_export")]
unsafe extern "C" fn through_export(env: Env<'_>) -> Code {
    // SAFETY: this is the code of cells alone.
    let cell = unsafe { &*(env.process().context().resume_at.get() as *const ExportCell) };
    if std::ptr::eq(cell.target(), cell.entry()) && !registry().bind(cell) {
        // SAFETY: the process is at an entry.
        return unsafe { stubs::undefined_function(env) };
    }
    env.process().go_to(cell.target().label())
}
