//! The words that stand for each choice in the text. The printers and the parsers share them.

use joist_abi::service::Service;

use crate::frame::{
    BinaryOperator, CheckedOperator, Comparison, Linkage, Region, UnaryOperator, Width,
};
use crate::ssa::{ExternalKind, FailureMode, FloatOperator, Origin, Raise, TypeTest};

pub(crate) trait Keyword: Copy + 'static {
    /// What an error calls a word of this kind.
    const DESCRIPTION: &'static str;
    const CHOICES: &'static [Self];

    fn keyword(self) -> &'static str;

    fn from_keyword(word: &str) -> Option<Self> {
        Self::CHOICES.iter().copied().find(|choice| choice.keyword() == word)
    }
}

macro_rules! keywords {
    ($($kind:ident $description:literal { $($variant:ident $word:literal,)* })*) => {$(
        impl Keyword for $kind {
            const DESCRIPTION: &'static str = $description;
            const CHOICES: &'static [Self] = &[$(Self::$variant,)*];

            fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }
    )*};
}

keywords! {
    Origin "`input` or `library`" { Input "input", Library "library", }
    ExternalKind "`suspending`, `undefined`, `pruned` or `unsupported`" {
        Suspending "suspending", Undefined "undefined", Pruned "pruned", Unsupported "unsupported",
    }
    FailureMode "`else` or `catch`" { Guard "else", Catch "catch", }
    FloatOperator "a float operator" {
        Add "float_add", Subtract "float_subtract", Multiply "float_multiply",
        Divide "float_divide", Negate "float_negate", Absolute "float_absolute",
        SquareRoot "float_square_root",
    }
    TypeTest "a type test" {
        Atom "is_atom", Boolean "is_boolean", Integer "is_integer", Float "is_float",
        Number "is_number", Nil "is_nil", Cons "is_cons", List "is_list", Tuple "is_tuple",
        Map "is_map", Binary "is_binary", BitString "is_bitstring", Fun "is_function",
        Pid "is_pid", Port "is_port", Reference "is_reference", NativeRecord "is_native_record",
    }
    Linkage "`import`, `local` or `export`" { Import "import", Local "local", Export "export", }
    UnaryOperator "an operator" {
        ByteSwap "byte_swap", WordToFloat "word_to_float", FloatNegate "float_negate",
        FloatAbsolute "float_absolute", FloatSquareRoot "float_square_root",
    }
    BinaryOperator "an instruction" {
        Add "add", Subtract "subtract", Multiply "multiply", MultiplyHigh "multiply_high",
        Divide "divide", Remainder "remainder", And "and", Or "or", Xor "xor",
        ShiftLeft "shift_left", ShiftRightUnsigned "shift_right_unsigned",
        ShiftRightSigned "shift_right_signed", FloatAdd "float_add",
        FloatSubtract "float_subtract", FloatMultiply "float_multiply", FloatDivide "float_divide",
    }
    CheckedOperator "a checked operator" {
        Add "checked_add", Subtract "checked_subtract", Multiply "checked_multiply",
    }
    Comparison "a comparison" {
        Equal "equal", NotEqual "not_equal", Less "less", LessOrEqual "less_or_equal",
        Below "below", BelowOrEqual "below_or_equal", FloatEqual "float_equal",
        FloatLess "float_less",
    }
    Width "a width" {
        Bits8 "bits8", Bits16 "bits16", Bits32 "bits32", Word "word", Float "float",
    }
    Region "a region" {
        Process "process", Stack "stack", Heap "heap", Bytes "bytes", Static "static",
        Shared "shared",
    }
}

impl Keyword for Service {
    const DESCRIPTION: &'static str = "the name of a service";
    const CHOICES: &'static [Self] = Self::ALL;

    fn keyword(self) -> &'static str {
        self.name()
    }
}

impl Keyword for Raise {
    const DESCRIPTION: &'static str = "a kind of exception, such as `error` or `badmatch`";
    const CHOICES: &'static [Self] = Self::ALL;

    fn keyword(self) -> &'static str {
        self.name()
    }
}

/// The number in a name such as `v12`, which is a value and never an atom.
pub(crate) fn value_number(word: &str) -> Option<&str> {
    let digits = word.strip_prefix('v')?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}
