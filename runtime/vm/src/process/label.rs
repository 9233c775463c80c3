//! Code pointers, and the labels that lead from generated code into the runtime.

use joist_abi::code::{self, LabelKind, RESHAPED, RESTORABLE};
use joist_term::code::Entry;

use super::Process;
use crate::Env;

/// Call it only with the running process, whose registers and stack are as the code's label
/// expects.
pub type CodeFunction = for<'p> unsafe extern "C" fn(Env<'p>) -> Code;

/// The code that a process runs next, or `None` to return to the scheduler.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Code(pub(crate) Option<CodeFunction>);

pub type Label = code::Label<usize>;

/// A word of a static record. It is a union since a `const fn` cannot cast a function to `usize`.
#[repr(C)]
pub union StaticWord {
    code: CodeFunction,
    number: usize,
}

/// A label for code in the runtime. It has the layout of a continuation, whatever its kind.
#[repr(transparent)]
pub struct RuntimeLabel(code::Continuation<StaticWord>);

impl RuntimeLabel {
    const fn new(code: CodeFunction, kind: LabelKind, resume: u16, slots: usize) -> Self {
        assert!(slots < usize::BITS as usize);
        Self(code::Continuation {
            label: code::Label {
                code: StaticWord { code },
                resume,
                kind: kind as u16,
                arity_or_handler: 0,
                words: slots as u16 + 1,
            },
            site: StaticWord { number: 0 },
            live: StaticWord { number: (1 << slots) - 1 },
        })
    }

    /// The header of a frame whose slots all hold terms.
    pub const fn continuation(code: CodeFunction, slots: usize) -> Self {
        Self::new(code, LabelKind::Continuation, 1, slots)
    }

    /// A point to resume at, with no live register.
    pub const fn resumption(code: CodeFunction) -> Self {
        Self::new(code, LabelKind::Function, 0, 0)
    }

    /// The header of such a frame, and its handler.
    pub const fn with_handler(
        code: CodeFunction,
        handler: CodeFunction,
        slots: usize,
    ) -> [Self; 2] {
        let mut continuation = Self::continuation(code, slots);
        continuation.0.label.arity_or_handler = 2;
        [continuation, Self::new(handler, LabelKind::Handler, 2, slots)]
    }

    #[inline(always)]
    pub fn label(&'static self) -> &'static Label {
        // SAFETY: both records have the same layout, and a function's address is a valid word.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    pub fn address(&'static self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}

/// How many registers hold terms on arrival at a label.
#[inline]
pub fn live_registers(label: &Label) -> usize {
    const FUNCTION: u16 = LabelKind::Function as u16;
    const CLOSURE: u16 = LabelKind::Closure as u16;
    const CONTINUATION: u16 = LabelKind::Continuation as u16;
    match label.kind {
        FUNCTION => label.arity_or_handler.into(),
        CLOSURE => usize::from(label.arity_or_handler) + 1,
        CONTINUATION => 1,
        _ => 0,
    }
}

/// The entry that a label begins, if it is a function's or a closure's.
pub fn entry_of(label: &'static Label) -> Option<&'static Entry> {
    let is_entry = [LabelKind::Function as u16, LabelKind::Closure as u16].contains(&label.kind);
    // A label of the runtime's has the size of a frame, which that of a function never has.
    let is_runtime_label = label.kind == LabelKind::Function as u16
        && !matches!(label.words, 0 | RESHAPED | RESTORABLE);
    // SAFETY: any other such label begins an entry.
    (is_entry && !is_runtime_label)
        .then(|| unsafe { Entry::at(std::ptr::from_ref(label) as usize) })
}

impl Process {
    /// The label that the process goes to next.
    #[inline(always)]
    pub fn resume_at(&self) -> &'static Label {
        // SAFETY: a process is made with a label here, and only labels are stored.
        unsafe { &*(self.context().resume_at.get() as *const Label) }
    }

    /// The function that the process is about to enter, if it goes on at an entry.
    pub fn next_entry(&self) -> Option<&'static Entry> {
        entry_of(self.resume_at())
    }

    #[inline(always)]
    pub fn go_to(&self, label: &'static Label) -> Code {
        self.context().resume_at.set(std::ptr::from_ref(label) as usize);
        // SAFETY: a label starts with a code pointer.
        Code(Some(unsafe { std::mem::transmute::<usize, CodeFunction>(label.code) }))
    }
}
