//! The libraries of NIFs that a suite's cases load: one for each `.c` file in its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use joist::Otp;
use tempfile::TempDir;

use crate::{Failure, Run, case};

pub(crate) struct Libraries {
    sources: Vec<PathBuf>,
    headers: PathBuf,
    /// By C compiler.
    built: Mutex<BTreeMap<&'static str, Result<TempDir, Failure>>>,
}

impl Libraries {
    /// `None` if the suite has none.
    pub fn of_suite(folder: &Path, otp: &Otp) -> Option<Self> {
        let mut sources = case::list(folder);
        sources.retain(|path| case::has_extension(path, "c"));
        let (headers, built) = (otp.headers(), Mutex::default());
        (!sources.is_empty()).then_some(Self { sources, headers, built })
    }

    /// The folder that has `NAME.so` for each `NAME.c`. The first call compiles them.
    pub fn folder(&self, compiler: &'static str) -> Result<PathBuf, Failure> {
        let mut built = self.built.lock()?;
        let folder = built.entry(compiler).or_insert_with(|| self.build(compiler));
        folder.as_ref().map(|folder| folder.path().into()).map_err(Clone::clone)
    }

    fn build(&self, compiler: &str) -> Result<TempDir, Failure> {
        let folder = tempfile::tempdir()?;
        for source in &self.sources {
            let library = folder.path().join(source.file_name().unwrap_or_default());
            let mut cc = Run::new(compiler);
            cc.command.args(["-shared", "-fPIC", "-I"]).arg(&self.headers).arg(source);
            cc.command.arg("-o").arg(library.with_extension("so"));
            cc.finish()?.expect(0, b"")?;
        }
        Ok(folder)
    }
}
