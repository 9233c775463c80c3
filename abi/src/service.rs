//! The runtime functions that generated code calls, other than natives.
//!
//! Each is a C function that takes the process and then words, and returns a word. Its symbol is
//! `joist_` and its name. None collects, suspends or re-enters generated code.

/// What a service takes after the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    /// This many terms, for a term (any term, if no result is described). The SSA form may use it.
    Terms(usize),
    /// One term, then the address and number of further terms. The SSA form may use it.
    Variadic,
    /// This many words. Only the frame form uses it.
    Words(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, and can be dropped if it cannot fail and its result is not used.
    Pure,
    /// As `Pure`, but allocates.
    Allocating,
    /// Changes the process or a match context, and may allocate.
    Mutating,
    /// Needs `stack_top` written back, and may change it.
    Stack,
}

/// How a service fails. Where it can, it then returns [`NONE`](crate::term::NONE).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Never,
    /// Nothing is recorded or changed: the failure is a branch.
    Silent,
    /// The failure channel holds an exception, which the caller raises or ignores.
    Recorded,
}

macro_rules! services {
    ($($(#[$doc:meta])* $variant:ident $name:literal $operands:expr, $effect:ident, $failure:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Service { $($(#[$doc])* $variant,)* }

        impl Service {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub const fn symbol(self) -> &'static str {
                match self { $(Self::$variant => concat!("joist_", $name),)* }
            }

            pub const fn operands(self) -> Operands {
                use Operands::*;
                match self { $(Self::$variant => $operands,)* }
            }

            pub const fn effect(self) -> Effect {
                match self { $(Self::$variant => Effect::$effect,)* }
            }

            pub const fn failure(self) -> Failure {
                match self { $(Self::$variant => Failure::$failure,)* }
            }
        }
    };
}

services! {
    /// `(words)`: allocates what did not fit below `heap_limit`, and gives its address.
    GrowHeap "grow_heap" Words(1), Allocating, Never;
    /// `(frame, words)`: makes room for a frame that would lie below `stack_limit`, and gives its new
    /// address. It sets `stack_top` itself. Past the greatest size of a stack it still does, but makes
    /// the budget negative so that the process ends at the next entry.
    GrowStack "grow_stack" Words(2), Stack, Never;
    /// `()`: a return, of `x[0]`, that is a safe point. Sets `resume_at` and gives a code pointer.
    PollReturn "poll_return" Words(0), Stack, Never;
    /// `(site)`: fills the failure channel, with the site as the trace's innermost frame.
    Capture "capture" Words(1), Stack, Never;
    /// `(site)`: captures and unwinds. Sets `resume_at` and gives a code pointer.
    Raise "raise" Words(1), Stack, Never;
    /// `(fun, arity)`: records `badfun` or `badarity`. The registers hold the arguments.
    BadFunCall "bad_fun_call" Words(2), Mutating, Recorded;
    /// `(module, name, arity)`: an entry, which raises `undef` if there is no such function. It
    /// fails if either name is not an atom. The registers hold the arguments.
    FindFunction "find_function" Words(3), Mutating, Recorded;
    /// `(cell, template)`: builds a literal that only the runtime can lay out, stores it in the
    /// zeroed cell for all threads and gives it. A template is a literal in which maps of any
    /// size have the layout of small maps.
    BuildLiteral "build_literal" Words(2), Mutating, Never;
    /// `(left, right)`: negative, zero or positive, in the order of `<` and `==`.
    Compare "compare" Words(2), Pure, Never;
    /// `(left, right)`: 1 if `=:=` holds, otherwise 0.
    Identical "identical" Words(2), Pure, Never;
    /// `(number, address)`: stores the number there as eight bytes of float.
    ToFloat "to_float" Words(2), Pure, Silent;
    /// `(count)`: a binary of that many bytes, which the caller then writes. Their address is left
    /// in `x[0]`. The word after them may be overwritten too.
    NewBytes "new_bytes" Words(1), Allocating, Never;
    /// `(base, count, private)`: as `NewBytes`, after the bytes of `base`, if that is a binary.
    AppendBytes "append_bytes" Words(3), Mutating, Silent;
    /// `(target, source, count)`.
    CopyBytes "copy_bytes" Words(3), Mutating, Never;
    /// `(character)`: the bytes of a character beyond ASCII, in a word's low end, first byte lowest.
    EncodeUtf8 "encode_utf8" Words(1), Pure, Silent;
    /// `(event, label)`: logs a [`TraceEvent`]. Only instrumented code calls it.
    Trace "trace" Words(2), Stack, Never;

    /// `()`: the class of the exception that a handler has just been entered with.
    CaughtClass "caught_class" Terms(0), Pure, Never;
    /// `()`: its reason.
    CaughtReason "caught_reason" Terms(0), Pure, Never;
    /// `()`: its raw trace, which knows the class too.
    CaughtTrace "caught_trace" Terms(0), Allocating, Never;
    /// `()`: what `catch` evaluates to for it.
    CaughtValue "caught_value" Terms(0), Allocating, Never;
    /// `(raw_trace)`: the trace as a list.
    BuildTrace "build_trace" Terms(1), Allocating, Never;
    /// `(raw_trace, reason)`: fails, with that trace and its class.
    Rethrow "rethrow" Terms(2), Mutating, Recorded;
    /// `(class, reason, raw_trace)`: fails with these, or gives `badarg` if the class is none.
    RaiseRaw "raise_raw" Terms(3), Mutating, Recorded;

    /// `()`: the message that the receive has come to, on the heap; fails if there is none.
    ReceivePeek "receive_peek" Terms(0), Mutating, Silent;
    /// `()`: leaves that message in the mailbox and goes to the next.
    ReceiveSkip "receive_skip" Terms(0), Mutating, Never;
    /// `()`: removes that message and ends the receive.
    ReceiveAccept "receive_accept" Terms(0), Mutating, Never;
    /// `()`: ends the receive with no message.
    ReceiveTimeout "receive_timeout" Terms(0), Mutating, Never;
    /// `()`: a marker for the present end of the mailbox.
    MarkerReserve "marker_reserve" Terms(0), Mutating, Never;
    /// `(marker, reference)`: no message before the marker can contain the reference.
    MarkerBind "marker_bind" Terms(2), Mutating, Never;
    /// `(reference)`: starts the next receive at the reference's marker, if it has one.
    MarkerUse "marker_use" Terms(1), Mutating, Never;
    /// `(reference)`: forgets its marker.
    MarkerClear "marker_clear" Terms(1), Mutating, Never;

    /// `(map, key)`: the value. The first operand of a map service is known to be a map.
    MapGet "map_get" Terms(2), Pure, Silent;
    /// `(map, key, value, ...)`: as `=>`.
    MapPut "map_put" Variadic, Allocating, Never;
    /// `(map, key, value, ...)`: as `:=`.
    MapUpdate "map_update" Variadic, Allocating, Recorded;

    /// `(term)`: the term if it is a match context, or a new one if it is another bit string.
    MatchStart "match_start" Terms(1), Allocating, Silent;
    /// `(context)`: its `start`, as a small integer.
    MatchPosition "match_position" Terms(1), Pure, Never;
    /// `(context, position)`.
    MatchSetPosition "match_set_position" Terms(2), Mutating, Never;
    /// `(context, bits, unit)`: that many bits are left, and a multiple of the unit after them.
    MatchAtLeast "match_at_least" Terms(3), Pure, Silent;
    /// `(context, bits)`: exactly that many bits are left.
    MatchExactly "match_exactly" Terms(2), Pure, Silent;
    /// `(context, size, unit, flags)`: takes an integer. Here and below the size may be any term,
    /// and the flags are those of [`bits`](crate::bits).
    MatchInteger "match_integer" Terms(4), Mutating, Silent;
    /// `(context, size, unit, flags)`: takes a float.
    MatchFloat "match_float" Terms(4), Mutating, Silent;
    /// `(context, size, unit, flags)`: takes a bit string.
    MatchBits "match_bits" Terms(4), Mutating, Silent;
    /// `(context, size, unit, flags)`: passes over a field.
    MatchSkip "match_skip" Terms(4), Mutating, Silent;
    /// `(context, bits)`: passes over the given bit string, if that is what comes next.
    MatchLiteral "match_literal" Terms(2), Mutating, Silent;
    /// `(context)`: takes a character.
    MatchUtf8 "match_utf8" Terms(1), Mutating, Silent;
    /// `(context, flags)`: takes a character.
    MatchUtf16 "match_utf16" Terms(2), Mutating, Silent;
    /// `(context, flags)`: takes a character.
    MatchUtf32 "match_utf32" Terms(2), Mutating, Silent;
    /// `(context)`: what is left, as a bit string. The position stays.
    MatchTail "match_tail" Terms(1), Allocating, Never;
    /// `(context)`: passes over all that is left.
    MatchSkipTail "match_skip_tail" Terms(1), Mutating, Never;
    /// `(segments, value, size, ...)`: a bit string. `segments` is a tuple of encoded
    /// [`Segment`](crate::bits::Segment)s, each with two operands; a size that its kind does not
    /// use is 0.
    BuildBits "build_bits" Variadic, Mutating, Recorded;
    /// `(bytes)`: an empty bit string with room to append about that much.
    WritableBits "writable_bits" Terms(1), Mutating, Never;
}

/// What instrumented code reports. The runtime sees yields, waits, unwinding and exits itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    /// With the function's entry, after the reduction is spent. The registers hold the arguments.
    Enter,
    /// With the label returned to. `x[0]` holds the result.
    Return,
    /// With the entry of the function that leaves.
    TailCall,
}
