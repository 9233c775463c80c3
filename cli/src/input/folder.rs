//! Folders as inputs: a project of some build tool, an application's layout, or loose files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{
    Inputs, SOURCE_EXTENSIONS, Surroundings, has_input_name, is_application, is_source, release,
};
use crate::error::{Error, Result};
use crate::{files, saving};

impl Inputs {
    pub(super) fn add_folder(&mut self, folder: &Path, surroundings: &Surroundings) -> Result<()> {
        let has = |name| folder.join(name).exists();
        if has("gleam.toml") {
            return self.add_gleam_project(folder, surroundings);
        } else if has("mix.exs") {
            return self.add_mix_project(folder, surroundings);
        } else if ["rebar.config", "rebar.config.script", "rebar.lock", "relx.config"]
            .into_iter()
            .any(has)
        {
            return self.add_rebar_project(folder, surroundings);
        } else if release::is_release(folder) {
            return self.add_release(folder, &release::Origin::Folder, surroundings);
        }

        let mut found = files::walk(&folder.join("src"))?;
        if found.iter().any(|file| is_source(file)) {
            self.includes.extend(["include", "src"].map(|name| folder.join(name)));
            let headers = found.iter().filter(|file| files::extension(file) == "hrl");
            let with_headers: BTreeSet<_> = headers.map(|file| files::folder_of(file)).collect();
            self.includes.extend(with_headers.into_iter().map(PathBuf::from));
            // From there, `-include_lib("NAME/include/...")` finds the application's own headers.
            self.includes.push(folder.join(".."));
            let built = files::walk(&folder.join("ebin"))?;
            found.extend(built.into_iter().filter(|file| is_application(file)));
            let config = folder.join("config/sys.config");
            self.conventions.config_file = config.exists().then_some(config);
            let unread = ["sys.config.src", "vm.args", "vm.args.src"];
            let unread = unread.into_iter().map(|name| folder.join("config").join(name));
            surroundings.warn_of_unread(unread.filter(|file| file.exists()));
        } else {
            found = files::list(&if has("ebin") { folder.join("ebin") } else { folder.into() })?;
            self.includes.extend(has("include").then(|| folder.join("include")));
        }
        let found = without_derived(found);
        if found.is_empty() {
            let problem = format!("there is no project and no module in {}", folder.display());
            let mut others =
                files::list(folder)?.into_iter().chain(files::walk(&folder.join("src"))?);
            let advice = others.find_map(|file| saving::advice_on_name(&file, has_input_name));
            let usual = "name the inputs, as in `joist build tool.erl`";
            return Err(Error::fault(problem, advice.unwrap_or(usual.into())));
        }
        self.note_priv(folder, &found);
        found.iter().try_for_each(|file| self.add_file(file, surroundings))
    }
}

/// The modules and applications among the files. Of a source and what was made from it, which may
/// be stale, only the source is taken.
pub(crate) fn without_derived(mut found: Vec<PathBuf>) -> Vec<PathBuf> {
    // Editors and archivers leave hidden files with the same extensions.
    found.retain(|file| !files::name(file).starts_with('.'));
    let names: HashSet<_> = found.iter().map(|file| files::name(file).to_owned()).collect();
    found.retain(|file| {
        let has = |extension: &str| names.contains(&format!("{}.{extension}", files::stem(file)));
        match files::extension(file) {
            "beam" => !SOURCE_EXTENSIONS.into_iter().any(has),
            "erl" => !has("yrl") && !has("xrl"),
            "app" => !has("app.src"),
            _ => is_source(file) || is_application(file),
        }
    });
    found.retain(|file| file.is_file());
    found
}
