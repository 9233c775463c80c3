//! `--emit lib`: a static library for a host program, and its C header.

use std::path::Path;
use std::process::Command;

use crate::build::Build;
use crate::codegen::Object;
use crate::error::{Error, Result};
use crate::load::Loaded;
use crate::{files, link, tool};

impl Build {
    /// The runtime library with the program's objects added.
    pub(crate) fn archive(&self, _loaded: &Loaded, objects: Vec<Object>) -> Result<Vec<u8>> {
        let scratch = files::scratch()?;
        let folder = scratch.path();
        let archive = folder.join("library.a");
        let runtime = self.runtime.file(folder)?;
        std::fs::copy(&runtime, &archive).map_err(Error::io("copy", &runtime))?;
        let mut command = Command::new(std::env::var_os("AR").unwrap_or("ar".into()));
        // Each of these leaves the times out, so that the same input gives the same bytes.
        command.env("ZERO_AR_DATE", "1").arg(if cfg!(target_os = "macos") { "qs" } else { "qsD" });
        command.current_dir(folder).arg(&archive).args(link::write_objects(&objects, folder)?);
        tool::run(&mut command, "the archiver", "install binutils, or name an archiver with AR")?;
        std::fs::read(&archive).map_err(Error::io("read", &archive))
    }

    pub(crate) fn write_header(&self, _loaded: &Loaded, library: &Path) -> Result<()> {
        let header = library.with_file_name("joist.h");
        files::replace(&header, &files::read(Path::new(env!("JOIST_HEADER")))?, false)
            .map_err(Error::io("write", &header))
    }
}
