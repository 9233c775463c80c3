//! Why a native gives no result.

use std::borrow::Cow;
use std::panic::Location;

use crate::call::named;
use crate::prelude::*;

pub enum Fault {
    /// The work is too long for a scheduler. Nothing has changed yet.
    Long,
    /// Plain `badarg`.
    Badarg,
    Report(Report),
}

/// What `crypto` turns into `{Kind, {File, Line}, Message}`.
pub struct Report {
    kind: &'static str,
    argument: Option<usize>,
    message: Cow<'static, str>,
    place: &'static Location<'static>,
}

impl Fault {
    /// Arguments count from zero.
    #[track_caller]
    pub fn bad(argument: usize, message: impl Into<Cow<'static, str>>) -> Self {
        Self::report("badarg", Some(argument), message.into())
    }

    #[track_caller]
    pub fn error(message: &'static str) -> Self {
        Self::report("error", None, message.into())
    }

    #[track_caller]
    pub fn error_in(argument: usize, message: &'static str) -> Self {
        Self::report("error", Some(argument), message.into())
    }

    /// Something that OpenSSL has and joist lacks.
    #[track_caller]
    pub fn unsupported(argument: usize, what: &str) -> Self {
        Self::report("notsup", Some(argument), format!("joist does not support {what}").into())
    }

    #[track_caller]
    fn report(kind: &'static str, argument: Option<usize>, message: Cow<'static, str>) -> Self {
        Self::Report(Report { kind, argument, message, place: Location::caller() })
    }

    #[cold]
    pub fn into_failure(self, heap: Heap<'_>) -> Failure<'_> {
        match self {
            Self::Report(report) => report.into_term(heap).map_or(Failure::Badarg, Failure::Error),
            Self::Badarg => Failure::Badarg,
            Self::Long => Failure::SystemLimit,
        }
    }
}

impl Report {
    /// Programs match on the file's name, so it is that of OTP's own source for the same job. The
    /// line is one of this crate.
    fn file(&self) -> &'static str {
        let mut path = self.place.file().rsplit(['/', '\\']);
        match (path.next().unwrap_or_default(), path.next().unwrap_or_default()) {
            ("hash.rs", _) => "hash.c",
            ("mac.rs", _) => "mac.c",
            ("pbkdf2.rs", _) => "pbkdf2_hmac.c",
            ("aead.rs", _) => "aead.c",
            (_, "cipher") => "api_ng.c",
            ("dh.rs", _) => "dh.c",
            ("montgomery.rs" | "ml_kem.rs", _) => "evp.c",
            _ => "pkey.c",
        }
    }

    fn into_term(self, heap: Heap<'_>) -> Outcome<'_> {
        let place = heap.map_of(&[
            (named("c_file_name")?, heap.string(self.file())),
            (named("c_file_line_num")?, Term::count(self.place.line() as usize)),
            (named("c_function_arg_num")?, self.argument.map_or(Term::small(-1), Term::count)),
        ]);
        Ok(heap.tuple(&[named(self.kind)?, place, heap.string(&self.message)]))
    }
}
