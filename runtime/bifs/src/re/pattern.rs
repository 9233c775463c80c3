//! Compiled patterns as terms, and the natives that make and inspect them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use joist_regex::{Program, Settings, SyntaxError, compile};

use super::options::{BAD_OPTION, Request};
use crate::prelude::*;
use crate::support::iodata;
use crate::unicode;

/// The release of PCRE2 whose behaviour is followed.
const VERSION: &[u8] = b"10.47 2025-10-21";

/// An exported pattern's header is this, a checksum of its code and two flags.
const EXPORT_MAGIC: &[u8] = b"re-PCRE2";
const EXPORT_HEADER_BYTES: usize = EXPORT_MAGIC.len() + 6;
/// Stands where OTP puts compiled code. OTP cannot decode it, so its import compiles the source.
const EXPORT_CODE: &[u8] = b"joist\0\0\0";

const CACHED_PATTERNS: usize = 32;
const MAX_CACHED_INSTRUCTIONS: usize = 2048;

natives! {
    leaf "re" "version" 0 => |env| Ok(env.binary(VERSION));
    leaf "re" "compile" 1 => |env, source| compile_native(env, source, Term::NIL);
    leaf "re" "compile" 2 => compile_native;
    leaf "re" "import" 1 => |env, exported| import(env.heap(), exported).or_badarg();
    leaf "re" "inspect" 2 => inspect;
}

pub struct Pattern {
    pub program: Arc<Program>,
    /// Whether subjects are character data, not iodata. `(*UTF)` does not make them so.
    pub unicode: bool,
}

/// A pattern's text and settings, and what they compile to.
type CacheEntry = (Vec<u8>, Settings, Arc<Program>);

/// The bytes of a pattern or a subject.
pub fn flatten(data: Term<'_>, unicode: bool) -> Option<Cow<'_, [u8]>> {
    if unicode && data.is_list() {
        return Some(unicode::to_string(data)?.into_bytes().into());
    }
    iodata::to_bytes(data)
}

impl Pattern {
    /// Programs mostly pass the same few patterns as text, so each thread caches the latest.
    pub fn compile(heap: Heap<'_>, source: &[u8], settings: Settings) -> Result<Self, SyntaxError> {
        thread_local! {
            static CACHE: RefCell<Vec<CacheEntry>> = RefCell::default();
        }
        let program = CACHE.with_borrow_mut(|cache| {
            if let Some(entry) = cache.iter().rfind(|old| old.0 == source && old.1 == settings) {
                return Ok(entry.2.clone());
            }
            let program = Arc::new(compile(source, settings)?);
            heap.charge(program.instruction_count());
            if program.instruction_count() <= MAX_CACHED_INSTRUCTIONS {
                cache.drain(..cache.len().saturating_sub(CACHED_PATTERNS - 1));
                cache.push((source.to_vec(), settings, program.clone()));
            }
            Ok(program)
        })?;
        Ok(Self { program, unicode: settings.utf8 })
    }

    pub fn from_term(term: Term<'_>) -> Option<Self> {
        let [atom!("re_pattern"), _, unicode, _, resource] = term.as_array()? else { return None };
        Some(Self { program: resource.share_resource()?, unicode: unicode == Term::count(1) })
    }

    fn into_term(self, heap: Heap<'_>) -> Term<'_> {
        let groups = heap.integer(self.program.group_count());
        let unicode = Term::count(self.unicode.into());
        let crlf = Term::count(self.program.settings().newline.includes_crlf().into());
        let bytes = self.program.memory_size();
        let resource = heap.resource(heap.new_id(), self.program, bytes);
        heap.tuple(&[atom!("re_pattern"), groups, unicode, crlf, resource])
    }
}

/// `{Message, Offset}`.
pub fn error_to_term(heap: Heap<'_>, error: SyntaxError) -> Term<'_> {
    heap.tuple(&[heap.string(error.message), Term::count(error.offset)])
}

fn compile_native<'p>(env: Env<'p>, source: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let request =
        Request::new(options).filter(|request| !request.has_run_options).ok_or(BAD_OPTION)?;
    let source = flatten(source, request.settings.utf8).or_badarg()?;
    let compiled = match Pattern::compile(env.heap(), &source, request.settings) {
        Err(error) => return Ok(env.tuple(&[atom!("error"), error_to_term(env.heap(), error)])),
        Ok(pattern) if request.export => {
            let checksum = crc32fast::hash(EXPORT_CODE).to_be_bytes();
            let header = [EXPORT_MAGIC, &checksum, &[1, pattern.unicode.into()]].concat();
            let [header, source, code] =
                [&header, &*source, EXPORT_CODE].map(|part| env.binary(part));
            env.tuple(&[atom!("re_exported_pattern"), header, source, options, code])
        }
        Ok(pattern) => pattern.into_term(env.heap()),
    };
    Ok(env.tuple(&[atom!("ok"), compiled]))
}

fn import<'p>(heap: Heap<'p>, exported: Term<'p>) -> Option<Term<'p>> {
    let [atom!("re_exported_pattern"), header, source, options, code] = exported.as_array()? else {
        return None;
    };
    let (header, code) = (header.as_binary()?, code.as_binary()?);
    if header.len() != EXPORT_HEADER_BYTES || !header.starts_with(EXPORT_MAGIC) || code.is_empty() {
        return None;
    }
    let pattern = Pattern::compile(heap, &source.as_binary()?, Request::new(options)?.settings);
    Some(pattern.ok()?.into_term(heap))
}

fn inspect<'p>(env: Env<'p>, pattern: Term<'p>, item: Term<'p>) -> NativeResult<'p> {
    let pattern = Pattern::from_term(pattern).filter(|_| item == atom!("namelist")).or_badarg()?;
    let names = pattern.program.names().map(|name| env.binary(name));
    Ok(env.tuple(&[item, env.list(names)]))
}
