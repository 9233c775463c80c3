//! Makes a Mix project of a benchmark in Elixir, so that its protocols are consolidated on both
//! sides, as those of a real program are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::program::Program;
use crate::shell::{self, Result};

pub struct Elixir {
    /// The search path, with `ELIXIR_BIN` first.
    pub path: OsString,
}

impl Elixir {
    pub fn find() -> Result<Self> {
        let own = env::var_os("ELIXIR_BIN").filter(|it| !it.is_empty()).map(std::path::absolute);
        let rest = env::var_os("PATH").unwrap_or_default();
        let folders = own.transpose()?.into_iter().chain(env::split_paths(&rest));
        Ok(Self { path: env::join_paths(folders)? })
    }

    pub fn is_installed(&self) -> bool {
        self.tool("mix").is_ok()
    }

    fn tool(&self, name: &str) -> Result<PathBuf> {
        let mut files = env::split_paths(&self.path).map(|folder| folder.join(name));
        Ok(files.find(|file| file.is_file()).ok_or(format!("`{name}` is not on the path"))?)
    }

    /// Builds an escript, and gives the command that runs it on the OTP that Elixir uses.
    pub fn escript(&self, program: &Program, scratch: &Path) -> Result<Vec<PathBuf>> {
        let folder = project(program, scratch)?;
        let mut mix = Command::new(self.tool("mix")?);
        mix.arg("escript.build").current_dir(&folder);
        shell::output(mix.env("MIX_ENV", "prod").env("PATH", &self.path))?;
        Ok(vec![self.tool("escript")?, folder.join(&program.name)])
    }
}

/// The project's folder, written at the first call. `some_name.ex` starts at `SomeName.main/1`.
pub fn project(program: &Program, scratch: &Path) -> Result<PathBuf> {
    let name = &program.name;
    let folder = scratch.join(format!("{name}-project"));
    if !folder.is_dir() {
        fs::create_dir_all(folder.join("lib"))?;
        fs::copy(&program.source, folder.join("lib").join(shell::name(&program.source)))?;
        let text = format!(
            r#"defmodule Benchmark.MixProject do
  use Mix.Project

  def project do
    main = Module.concat([Macro.camelize("{name}")])
    [app: :{name}, version: "1.0.0", escript: [main_module: main]]
  end
end
"#
        );
        fs::write(folder.join("mix.exs"), text)?;
    }
    Ok(folder)
}
