//! joist's bytecode: a register code that runs on the same frames as generated code.
//!
//! A function is *stored* as a string of unsigned LEB128 numbers, which holds no address and no
//! atom's word. It names those by their index in a table of *imports*. In order, it has:
//!
//! 1. the words of its frame, with the header;
//! 2. its constants, as the [`Build`] steps that leave them on a stack;
//! 3. the number of its sites, and each as 1 and a scope, or 0 for the last one's scope; then its
//!    line and its [`Raise`](crate::code::Raise). A scope is the imports of its module, name and
//!    file, its arity, and 0 or one more than the index of its caller's site;
//! 4. the number of its instructions, and each as its [`Opcode`] and its operands.
//!
//! The interpreter *links* a function at its first call, into a form that is quick to run.
//!
//! The registers belong to the thread and hold nothing across a call. A function finds its
//! arguments in the first ones, and the result of a call in register 0.

use crate::code::{Closure, Entry};

/// The entry of an interpreted function. Its code is [`INTERPRET`](crate::symbol::INTERPRET).
#[repr(C)]
pub struct InterpretedEntry<Word> {
    pub entry: Entry<Word>,
    /// The address of the first linked instruction, or 0 before the first call.
    pub linked: Word,
    /// The address of the stored function, or 0 if the runtime made this record.
    pub stored: Word,
    /// The address of its imports.
    pub imports: Word,
}

/// The descriptor of a lambda's funs, if it is interpreted or its module can be replaced.
#[repr(C)]
pub struct InterpretedClosure<Word> {
    pub closure: Closure<Word>,
    /// The [`Entry`] that takes the arguments and the captured terms, or 0 while the lambda is
    /// not bound to code. Native code only compares it with 0.
    pub function: Word,
}

/// How many registers an operand can name.
pub const REGISTERS: usize = 1 << 16;

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name { $($(#[$each])* $variant,)* }

        impl $name {
            /// In the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }
    };
}

numbered! {
    /// A step that pushes a constant, and may first pop its parts.
    Build {
        End,
        Nil,
        /// An import.
        Atom,
        /// The import of an entry.
        ExternalFun,
        /// Its value.
        Natural,
        /// 1 if it is negative, a length, and that many bytes of magnitude, the lowest first.
        Integer,
        /// Its bits.
        Float,
        /// A number of bits, and their bytes.
        Bits,
        /// A length, and that many characters.
        String,
        /// How many elements to pop.
        Tuple,
        /// How many elements to pop from beneath the tail.
        List,
        /// How many pairs of key and value to pop.
        Map,
    }
}

/// Calls a macro with every instruction. The emitter, the linker and the interpreter each define
/// the operands' types, and generate their side of the format from this one list.
///
/// | Operand | Stored as |
/// |---|---|
/// | `Register`, `Number` | Itself |
/// | `Source` | Twice a register, or one more than twice the index of a constant |
/// | `Immediate` | The index of a constant that needs no memory |
/// | `Slot` | How many words it lies below the top of the stack, while the frame is not pushed |
/// | `Target` | The index of an instruction |
/// | `Import`, `Site` | Its index |
/// | `List<Item>` | A count and the items |
/// | `Cases` | As a list of `Immediate` and `Target` |
/// | `Frame` | Resume index, site, list of live slots, and 0 or one more than the handler |
///
/// A test goes on if it holds, and otherwise to `fail`. An instruction that takes a term apart
/// checks it, so damaged code raises an error where generated code would trust the compiler.
#[macro_export]
macro_rules! for_each_instruction {
    ($each:ident) => {
        $each! {
            Move { to: Register, from: Source }
            /// In order.
            Moves { moves: List<(Register, Source)> }
            Load { to: Register, from: Slot }
            Loads { loads: List<(Register, Slot)> }
            LoadFloat { to: Register, from: Slot }
            /// Makes room for a frame of this many words, and fills slots.
            Save { words: Number, saves: List<(Slot, Register)> }
            /// It follows a `Save`.
            SaveFloat { to: Slot, from: Register }

            Jump { to: Target }
            Switch { value: Register, fail: Target, cases: Cases }
            IsAtom { value: Register, fail: Target }
            IsBoolean { value: Register, fail: Target }
            IsInteger { value: Register, fail: Target }
            IsFloat { value: Register, fail: Target }
            IsNumber { value: Register, fail: Target }
            IsNil { value: Register, fail: Target }
            IsCons { value: Register, fail: Target }
            IsList { value: Register, fail: Target }
            IsTuple { value: Register, fail: Target }
            IsMap { value: Register, fail: Target }
            IsBinary { value: Register, fail: Target }
            IsBitString { value: Register, fail: Target }
            IsFun { value: Register, fail: Target }
            IsPid { value: Register, fail: Target }
            IsPort { value: Register, fail: Target }
            IsReference { value: Register, fail: Target }
            IsNativeRecord { value: Register, fail: Target }
            IsTupleOf { value: Register, arity: Number, fail: Target }
            IsNotTupleOf { value: Register, arity: Number, fail: Target }
            IsFunOf { value: Register, arity: Number, fail: Target }
            IsImmediate { value: Register, wanted: Immediate, fail: Target }
            IsNotImmediate { value: Register, unwanted: Immediate, fail: Target }
            IsIdentical { left: Source, right: Source, fail: Target }
            IsNotIdentical { left: Source, right: Source, fail: Target }
            IsEqual { left: Source, right: Source, fail: Target }
            IsNotEqual { left: Source, right: Source, fail: Target }
            IsLess { left: Source, right: Source, fail: Target }
            IsNotLess { left: Source, right: Source, fail: Target }
            IsFloatLess { left: Register, right: Register, fail: Target }
            /// `IsTupleOf`, an `Element` of the first, and `IsImmediate` on that.
            IsTagged {
                value: Register, arity: Number, fail: Target,
                to: Register, wanted: Immediate, other_tag: Target
            }
            /// `IsCons`, `Head` and `Tail`.
            Uncons { value: Register, head: Register, tail: Register, fail: Target }

            Head { to: Register, cell: Register }
            Tail { to: Register, cell: Register }
            Element { to: Register, tuple: Register, index: Number }
            /// The tuple has at least `arity` elements.
            Elements { tuple: Register, arity: Number, elements: List<(Register, Number)> }
            Captured { to: Register, fun: Register, index: Number }
            MakeCons { to: Register, head: Source, tail: Source }
            MakeTuple { to: Register, elements: List<Source> }
            MakeFun { to: Register, closure: Import, captured: List<Source> }
            UpdateTuple {
                to: Register, tuple: Register, arity: Number, changes: List<(Number, Source)>
            }

            ToFloat { to: Register, number: Source, fail: Target }
            BoxFloat { to: Register, float: Register }
            FloatAdd { to: Register, left: Register, right: Register, fail: Target }
            FloatSubtract { to: Register, left: Register, right: Register, fail: Target }
            FloatMultiply { to: Register, left: Register, right: Register, fail: Target }
            FloatDivide { to: Register, left: Register, right: Register, fail: Target }
            FloatNegate { to: Register, float: Register }
            FloatAbsolute { to: Register, float: Register }
            FloatSquareRoot { to: Register, float: Register, fail: Target }

            /// These call a C function of the runtime's, a native or a service, and go to `fail`
            /// if it returns `NONE`.
            Runtime1 { to: Register, function: Import, first: Source, fail: Target }
            Runtime2 { to: Register, function: Import, first: Source, second: Source, fail: Target }
            Runtime { to: Register, function: Import, fail: Target, operands: List<Source> }
            Variadic {
                to: Register, function: Import, first: Source, fail: Target, rest: List<Source>
            }
            /// As `Runtime2`, but these need no call for small integers.
            Add { to: Register, function: Import, first: Source, second: Source, fail: Target }
            Subtract { to: Register, function: Import, first: Source, second: Source, fail: Target }

            /// Each call first makes the moves, which leave its operands in the first registers.
            Call { entry: Import, moves: List<(Register, Source)>, frame: Frame }
            CallFun { arity: Number, moves: List<(Register, Source)>, frame: Frame }
            CallDynamic { arity: Number, moves: List<(Register, Source)>, frame: Frame }
            TailCall { entry: Import, moves: List<(Register, Source)> }
            TailCallFun { arity: Number, site: Site, moves: List<(Register, Source)> }
            TailCallDynamic { arity: Number, site: Site, moves: List<(Register, Source)> }
            Return { result: Source }

            /// Raises out of the function.
            Raise { site: Site, operands: List<Source> }
            /// Records an exception for a handler of this function.
            Capture { site: Site, operands: List<Source> }
            /// Only damaged code comes here.
            Unreachable {}

            /// These report to the frame log.
            TraceEnter { entry: Import }
            TraceTailCall { entry: Import }
            TraceReturn { result: Source }
            /// Counts a call for `--stats`. Only the linker writes it.
            Count { counter: Import }
        }
    };
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        numbered! {
            /// An instruction of [`for_each_instruction!`].
            Opcode { $($(#[$doc])* $name,)* }
        }
    };
}

for_each_instruction!(opcodes);
