//! The static records that describe code: where to go, what a frame holds, where it came from.
//!
//! A code pointer is a C function from the process to the next code pointer, or to null when the
//! process suspends. To go to a label is to store its address in `resume_at` and go on with its
//! code. On x86-64 outside Windows it may change every machine register but the stack pointer, so
//! only the runtime's loop may call one.
//!
//! A frame is one header word, the address of a [`Continuation`], with its slots above it. A
//! running function has no frame on the stack: it pushes one around each call. So to return is to
//! put the result in `x[0]` and go to the label that `stack_top` points to, whose code pops.

/// A place that code can be transferred to: a body, and a case of the switch that it starts with.
#[repr(C)]
pub struct Label<Word> {
    pub code: Word,
    pub resume: u16,
    /// A [`LabelKind`], which says what record this label begins.
    pub kind: u16,
    /// For an entry, the number of arguments. For a continuation, the resume index of the
    /// handler, or 0 for none.
    pub arity_or_handler: u16,
    /// For a continuation, the size of the frame with its header. For a closure, the number of
    /// captured terms. For a function, 0, [`RESHAPED`] or [`RESTORABLE`].
    pub words: u16,
}

/// Marks the entry of a private copy whose parameters the optimizer has changed, so that no other
/// code of that function can take its place.
pub const RESHAPED: u16 = u16::MAX;

/// As [`RESHAPED`], but a word follows the entry: the literal *recipe* for the tuple of the
/// function's own arguments. A recipe is the number of a register, a tuple of recipes, or a list
/// of one constant.
pub const RESTORABLE: u16 = u16::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum LabelKind {
    /// An [`Entry`]. The registers hold its arguments.
    Function,
    /// A [`Closure`]. The registers hold its arguments and then the fun itself.
    Closure,
    /// A [`Continuation`]. `x[0]` holds the result of the call.
    Continuation,
    /// A bare [`Label`]: the handler of a continuation. No register is live.
    Handler,
}

/// A function's descriptor. An external fun points to the entry of its function.
#[repr(C)]
pub struct Entry<Word> {
    pub label: Label<Word>,
    pub module: Word,
    pub name: Word,
}

/// What calls from other modules go through, if the running program can load the callee's module.
/// It is itself the entry that the function's external funs point to, with the code
/// [`THROUGH_EXPORT`](crate::symbol::THROUGH_EXPORT).
#[repr(C)]
pub struct ExportCell<Word> {
    pub entry: Entry<Word>,
    /// The entry of the module's current code, or this record's address until it is looked up.
    pub target: Word,
}

/// The descriptor that a local fun points to. There is one for each lambda in a program.
#[repr(C)]
pub struct Closure<Word> {
    pub entry: Entry<Word>,
    /// The fun's number within its module, and the checksum that OTP prints after it.
    pub index: u32,
    pub checksum: u32,
    pub module_md5: [u8; 16],
}

/// What a frame's header points to.
///
/// A body's continuations lie in an array in the order of their resume indices, and a handler has
/// a place in it too: it is `handler - resume` records away from a continuation that names it. To
/// unwind to a handler is to leave that continuation's frame on top and go to the handler's label.
#[repr(C)]
pub struct Continuation<Word> {
    pub label: Label<Word>,
    /// The [`Site`] of the call, or 0 in a frame of the runtime's that traces leave out.
    pub site: Word,
    /// Bit `n` is set when the word `n + 1` above the header holds a live term. If the frame has
    /// more slots than a word has bits, this is the address of such words instead.
    pub live: Word,
}

/// A place in the source that calls or can raise.
#[repr(C)]
pub struct Site<Word> {
    /// The address of a [`Scope`].
    pub scope: Word,
    /// 0 when the code has no line information.
    pub line: u32,
    /// A [`Raise`]. It has a meaning only for the services that raise.
    pub raise: u32,
}

/// A function as a stack trace shows it.
#[repr(C)]
pub struct Scope<Word> {
    pub module: Word,
    pub name: Word,
    pub arity: Word,
    /// The address of the source file's name, in UTF-8 and ended by a zero byte.
    pub file: Word,
    /// If the function was inlined, the [`Site`] of the call, which is the trace's next frame.
    pub caller: Word,
}

macro_rules! raises {
    ($($(#[$doc:meta])* $variant:ident $name:literal $operands:expr;)*) => {
        /// What a site raises. Its operands are in the registers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        pub enum Raise { $($(#[$doc])* $variant,)* }

        impl Raise {
            /// In the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How many operands it takes; `None` stands for the arity of the site's function.
            pub const fn operands(self) -> Option<usize> {
                match self { $(Self::$variant => $operands,)* }
            }
        }
    };
}

raises! {
    /// Whatever a native or a service has just recorded in the failure channel.
    Recorded "recorded" Some(0);
    Error "error" Some(1);
    Exit "exit" Some(1);
    Throw "throw" Some(1);
    /// This and the following are errors whose reason is their name, paired with the operand.
    BadMatch "badmatch" Some(1);
    CaseClause "case_clause" Some(1);
    TryClause "try_clause" Some(1);
    BadRecord "badrecord" Some(1);
    IfClause "if_clause" Some(0);
    /// A float operation that failed; the trace has no frame for the operator.
    BadArith "badarith" Some(0);
    /// The trace shows the operands in place of the function's arity.
    FunctionClause "function_clause" None;
}
