//! Folders as inputs: a project of some build tool, an application's layout, or loose files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Inputs, Surroundings, is_application};
use crate::error::{Error, Result};
use crate::files;

impl Inputs {
    pub(super) fn add_folder(&mut self, folder: &Path, surroundings: &Surroundings) -> Result<()> {
        let has = |name| folder.join(name).exists();
        if has("gleam.toml") {
            return self.add_gleam_project(folder, surroundings);
        } else if has("mix.exs") {
            return self.add_mix_project(folder, surroundings);
        } else if has("rebar.config") || has("rebar.config.script") {
            return self.add_rebar_project(folder, surroundings);
        }

        let mut found = files::walk(&folder.join("src"))?;
        if found.iter().any(|file| files::extension(file) == "erl") {
            self.includes.extend(["include", "src"].map(|name| folder.join(name)));
            let built = files::walk(&folder.join("ebin"))?;
            found.extend(built.into_iter().filter(|file| is_application(file)));
            let config = folder.join("config/sys.config");
            self.conventions.config_file = config.exists().then_some(config);
        } else {
            found = files::list(&if has("ebin") { folder.join("ebin") } else { folder.into() })?;
            self.includes.extend(has("include").then(|| folder.join("include")));
        }
        let found = without_derived(found);
        if found.is_empty() {
            let problem = format!("there is no project and no module in {}", folder.display());
            return Err(Error::fault(problem, "name the inputs, as in `joist build tool.erl`"));
        }
        found.iter().try_for_each(|file| self.add_file(file, surroundings))
    }
}

/// The modules and applications among the files. Of a source and what was made from it, which may
/// be stale, only the source is taken.
pub(crate) fn without_derived(mut found: Vec<PathBuf>) -> Vec<PathBuf> {
    // Editors and archivers leave hidden files with the same extensions.
    found.retain(|file| !files::name(file).starts_with('.'));
    let names: HashSet<_> = found.iter().map(|file| files::name(file).to_owned()).collect();
    found.retain(|file| match files::extension(file) {
        "erl" => true,
        "beam" => !names.contains(&format!("{}.erl", files::stem(file))),
        _ => is_application(file) && !names.contains(&format!("{}.src", files::name(file))),
    });
    found.retain(|file| file.is_file());
    found
}
