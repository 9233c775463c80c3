//! Where things lie in a release folder.

use std::path::{Path, PathBuf};

use super::Origin;
use crate::error::{Error, Result};
use crate::files;
use crate::report::Reporter;

/// The files that the tools put beside the boot file, and that joist reads or has no use for.
const USUAL_FILES: [&str; 9] = [
    "consolidated",
    "elixir",
    "env.sh",
    "iex",
    "relup",
    "remote.vm.args",
    "runtime.exs",
    "sys.config",
    "vm.args",
];
const USUAL_ENDINGS: [&str; 6] = ["bat", "boot", "cmd", "ps1", "rel", "script"];
const USUAL_SCRIPTS: [&str; 2] = ["install_upgrade.escript", "nodetool"];

/// A warning names no more files than this.
const MAX_NAMED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Mix,
    Relx,
}

pub(super) struct Layout {
    pub root: PathBuf,
    /// That of the version which the release would start.
    pub folder: PathBuf,
    pub resource_file: PathBuf,
    pub name: String,
    pub version: String,
    pub tool: Tool,
}

/// The `.rel` files of all versions.
fn resource_files(root: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| files::list(folder).unwrap_or_default();
    let all = list(&root.join("releases")).into_iter().flat_map(|folder| list(&folder));
    all.filter(|file| files::extension(file) == "rel").collect()
}

pub(in crate::input) fn is_release(folder: &Path) -> bool {
    folder.join("lib").is_dir() && !resource_files(folder).is_empty()
}

impl Layout {
    pub fn find(root: &Path, wanted: Option<&str>) -> Result<Self> {
        let version_of = |file: &Path| files::name(files::folder_of(file)).to_owned();
        let mut found = resource_files(root);
        if let Ok(data) = files::read(&root.join("releases/start_erl.data")) {
            let data = String::from_utf8_lossy(&data);
            let current = data.trim().split_once(' ').map(|(_, version)| version);
            found.retain(|file| current == Some(&version_of(file)));
        }
        found.retain(|file| wanted.is_none_or(|name| files::stem(file) == name));
        let [resource_file] = &found[..] else {
            let named = wanted.map(|name| format!(" named {name}")).unwrap_or_default();
            let problem = format!("has {} current releases{named}", found.len());
            return Err(Error::in_file(root, &problem, "name one that it has with --release"));
        };
        let folder = files::folder_of(resource_file).to_owned();
        let is_mixs = ["remote.vm.args", "env.sh"].iter().any(|name| folder.join(name).exists());
        Ok(Self {
            root: root.into(),
            name: files::stem(resource_file).into(),
            version: version_of(resource_file),
            resource_file: resource_file.clone(),
            tool: if is_mixs { Tool::Mix } else { Tool::Relx },
            folder,
        })
    }

    pub fn boot_file(&self) -> PathBuf {
        let named = self.resource_file.with_extension("boot");
        if named.exists() { named } else { self.folder.join("start.boot") }
    }

    /// `vm.args` or `sys.config`. relx writes it anew at each start, with the values of that start,
    /// from a template or from a copy of the original.
    pub fn settings_file(&self, name: &str) -> Option<PathBuf> {
        let is_relxs = self.tool == Tool::Relx;
        let in_root = is_relxs && self.root.join(name).is_file();
        let folder = if in_root { &self.root } else { &self.folder };
        let endings: &[_] = if is_relxs { &[".src", ".orig", ""] } else { &[""] };
        endings.iter().map(|it| folder.join(format!("{name}{it}"))).find(|file| file.is_file())
    }

    /// The files to carry besides applications and `sys.config`. It warns of those that are left.
    pub fn other_files(&self, origin: &Origin, reporter: Reporter) -> Result<Vec<PathBuf>> {
        let is_usual = |file: &PathBuf| {
            let name = files::name(file).trim_end_matches(".src").trim_end_matches(".orig");
            USUAL_FILES.contains(&name) || USUAL_ENDINGS.contains(&files::extension(file))
        };
        let is_part = |path: &PathBuf| {
            let name = files::name(path);
            matches!(name, "bin" | "lib" | "releases" | "sys.config" | "vm.args" | "tmp" | "log")
                || name.starts_with("erts-")
        };
        let mut beside = files::list(&self.folder)?;
        beside.retain(|file| !is_usual(file));
        let mut overlays = files::list(&self.root)?;
        overlays.retain(|path| !is_part(path));
        // A release that has run may have left data and secrets. Mix's writes none beside its boot.
        let mut left = Vec::new();
        if matches!(origin, Origin::Folder) {
            left.append(&mut overlays);
            if self.tool == Tool::Relx {
                left.append(&mut beside);
            }
        }
        self.warn(reporter, &left, "is not built in; ship it beside the executable");
        let scripts = self.other_scripts()?;
        self.warn(reporter, &scripts, "is not built in, and no script of a release is run");
        if self.tool == Tool::Relx {
            let text = "is under code:root_dir(), which is not the program's current folder";
            self.warn(reporter, &[&overlays[..], &beside].concat(), text);
        }

        let mut carried = Vec::new();
        let runtime = Some(self.folder.join("runtime.exs")).filter(|file| file.exists());
        for path in overlays.into_iter().chain(beside).chain(runtime) {
            if path.is_dir() { carried.extend(files::walk(&path)?) } else { carried.push(path) }
        }
        Ok(carried)
    }

    /// Hooks, extensions and whatever else the project has put in `bin`.
    fn other_scripts(&self) -> Result<Vec<PathBuf>> {
        let mut scripts = files::walk(&self.root.join("bin"))?;
        scripts.retain(|file| {
            let name = files::name(file);
            let ending = name.strip_prefix(&self.name);
            ending != Some("")
                && ending != Some(&format!("-{}", self.version))
                && !USUAL_SCRIPTS.contains(&name)
                && !USUAL_ENDINGS.contains(&files::extension(file))
        });
        Ok(scripts)
    }

    fn warn(&self, reporter: Reporter, paths: &[PathBuf], text: &str) {
        for path in paths.iter().take(MAX_NAMED) {
            let path = path.strip_prefix(&self.root).unwrap_or(path).display();
            reporter.warning(format!("the release's {path} {text}"));
        }
        if paths.len() > MAX_NAMED {
            reporter.warning(format!("the same holds for {} more", paths.len() - MAX_NAMED));
        }
    }
}
