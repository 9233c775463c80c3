//! The names by which objects and the runtime library find each other.

/// The [`Program`](crate::program::Program) record. The number changes with any layout of this
/// crate, which makes a mismatch between compiler and runtime a link error.
pub const PROGRAM: &str = "joist_program_abi_3";

/// The runtime's C `main`.
pub const MAIN: &str = "joist_main";

/// It stands in for the functions of an unwinder.
pub const NEVER_UNWINDS: &str = "joist_never_unwinds";

/// Code pointers for entries that have no code. Each finds its entry in `resume_at`.
pub const UNDEFINED_FUNCTION: &str = "joist_undefined_function";
pub const PRUNED_FUNCTION: &str = "joist_pruned_function";
pub const UNSUPPORTED_NATIVE: &str = "joist_unsupported_native";

/// Where a lambda goes while it is not bound to code. It finds its closure in `resume_at`.
pub const UNBOUND_LAMBDA: &str = "joist_unbound_lambda";

/// The code pointer of an [`ExportCell`](crate::code::ExportCell).
pub const THROUGH_EXPORT: &str = "joist_through_export";

/// The code pointer of every label of [bytecode](crate::bytecode).
pub const INTERPRET: &str = "joist_interpret";

/// A C function with no operands, which lets the program load code. Only an open program refers
/// to it, so the linker leaves the loader out of the others.
pub const INSTALL_LOADER: &str = "joist_install_loader";

/// The same for writing a profile, which only an instrumented program does.
pub const INSTALL_PROFILER: &str = "joist_install_profiler";

/// How a native is called. Its symbol is the form's prefix followed by `module:name/arity`, so the
/// runtime library's symbol table is the list of natives, and the linker drops those not reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NativeForm {
    /// A C function from the process and the arguments to the result. It may allocate, and never
    /// collects, suspends or looks at the stack. To fail it records the failure, with the frame
    /// that it adds to the trace, and returns [`NONE`](crate::term::NONE).
    Leaf,
    /// A code pointer, called as an Erlang function is. It may do anything that one can.
    Suspending,
    /// The quick case of a native that also has the suspending form. It is called as a leaf is,
    /// but returns `NONE`, with nothing done or recorded, to leave the call to the other form.
    Attempt,
}

impl NativeForm {
    pub const ALL: [Self; 3] = [Self::Leaf, Self::Suspending, Self::Attempt];

    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Leaf => "joist.leaf.",
            Self::Suspending => "joist.suspending.",
            Self::Attempt => "joist.attempt.",
        }
    }
}

/// The module of the natives that only joist's own code calls.
pub const INTERNAL_MODULE: &str = "joist";

/// The suspending native `joist:wait/1`. It takes a receive's timeout and gives `true` once that
/// has passed, or `false` as soon as there is a message that the receive has not looked at. The
/// first wait of a receive starts its clock.
pub const WAIT: &str = "wait";
