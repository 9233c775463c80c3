//! The runtime as the compiler holds it: a static library, and Erlang sources.

mod cargo;
pub(crate) mod cross;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use joist_frontend::Natives;
use object::read::archive::ArchiveFile;

use crate::build::Build;
use crate::error::{Error, Result};
use crate::files;
use crate::target::{self, HOST};

static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.a"));

/// Where the library is, if joist was built not to carry it.
const INSTALLED: Option<&str> = option_env!("JOIST_RUNTIME_ARCHIVE");

const REMEDY: &str = "give --runtime a static library of joist-runtime, of this version of joist";

#[derive(Clone)]
pub(crate) enum Library {
    Carried,
    File(PathBuf),
}

impl Library {
    pub fn new(given: Option<&Path>) -> Self {
        let installed = INSTALLED.filter(|path| !path.is_empty()).map(Path::new);
        given.or(installed).map_or(Self::Carried, |path| Self::File(path.into()))
    }

    /// The library as a file that a linker can read, which may be made in `scratch`.
    pub fn file(&self, scratch: &Path) -> Result<PathBuf> {
        match self {
            Self::File(path) => files::absolute(path),
            Self::Carried => {
                let path = scratch.join(cargo::ARCHIVE);
                files::write(&path, CARRIED).map(|()| path)
            }
        }
    }

    /// Each native is a symbol, so the archive's index is the list of them.
    pub fn natives(&self) -> Result<Natives> {
        Ok(Natives::from_symbols(self.symbols()?.iter().map(String::as_str)))
    }

    /// The functions that libraries of NIFs call.
    pub fn nif_interface(&self) -> Result<Vec<String>> {
        let mut names = self.symbols()?;
        names.retain(|name| name.starts_with("enif_") || name == "erl_errno_id");
        names.sort_unstable();
        Ok(names)
    }

    fn symbols(&self) -> Result<Vec<String>> {
        let Self::File(path) = self else {
            return symbols_in(CARRIED).ok_or(Error::fault("this joist has no runtime", REMEDY));
        };
        let file = fs::File::open(path).map_err(Error::io("read", path))?;
        symbols_in(&object::ReadCache::new(file))
            .ok_or_else(|| Error::in_file(path, "is not joist's runtime library", REMEDY))
    }
}

impl Build {
    fn has_runtime_at_hand(&self) -> bool {
        self.codegen.target == *HOST || self.options.runtime.is_some()
    }

    /// Finds out before the long work that there can be no runtime for the target.
    pub(crate) fn check_runtime(&self) -> Result<()> {
        let target = &self.codegen.target;
        if self.has_runtime_at_hand() || cross::find(target, &self.cache).is_some() {
            return Ok(());
        }
        target::check_supported(target)?;
        cross::check_tools(target, &self.cache)
    }

    /// The target's library, which may have to be built.
    pub(crate) fn runtime_to_link(&self) -> Result<Library> {
        if self.has_runtime_at_hand() {
            return Ok(self.runtime.clone());
        }
        let Self { codegen, cache, reporter, options, .. } = self;
        target::check_supported(&codegen.target)?;
        let folder = cross::find_or_build(&codegen.target, cache, *reporter, options.offline)?;
        Ok(Library::File(folder.join(cargo::ARCHIVE)))
    }
}

fn symbols_in<'a>(archive: impl object::ReadRef<'a>) -> Option<Vec<String>> {
    let index = ArchiveFile::parse(archive).ok()?.symbols().ok()??;
    let names = index.map_while(Result::ok).filter_map(|symbol| str::from_utf8(symbol.name()).ok());
    // Some object formats put an underscore before each name.
    let names: Vec<_> = names.map(|name| name.strip_prefix('_').unwrap_or(name)).collect();
    names.contains(&joist_abi::symbol::MAIN).then(|| names.into_iter().map(str::to_owned).collect())
}

/// A file of `runtime/erlang`.
#[derive(Hash)]
pub(crate) struct Source {
    pub name: String,
    pub text: Cow<'static, [u8]>,
}

/// The modules and headers that joist carries, or those of a folder that stands in for them.
pub(crate) fn sources(instead: Option<&Path>) -> Result<Vec<Source>> {
    let Some(folder) = instead else {
        let carried = |&(name, text): &(&str, &'static str)| Source {
            name: name.into(),
            text: text.as_bytes().into(),
        };
        return Ok(joist_erlang::SOURCES.iter().map(carried).collect());
    };
    (files::walk(folder)?.iter())
        .filter(|path| matches!(files::extension(path), "erl" | "hrl"))
        .map(|path| Ok(Source { name: files::name(path).into(), text: files::read(path)?.into() }))
        .collect()
}
