//! Release folders of Mix and relx, whether the user gives one or a project's tool has just
//! assembled it.

mod boot;
mod layout;
mod settings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use boot::Boot;
use joist_ir::{Atom, Constant};
pub(super) use layout::is_release;
use layout::{Layout, Tool};

use super::{Inputs, Surroundings, elixir};
use crate::error::{Error, Result};
use crate::otp::{Otp, Task};
use crate::{files, terms};

/// What a program keeps of its release, besides the applications' own files.
pub(crate) struct Release {
    /// The keys of a `joist_release:release()`.
    pub data: Vec<(&'static str, Constant)>,
    /// All of its applications, started or not.
    pub applications: Vec<Atom>,
    /// Each loaded application with those that it includes, which a release may change.
    pub included: Vec<(Atom, Constant)>,
    /// Other files to carry, each with its path in the release.
    pub files: Vec<(PathBuf, PathBuf)>,
}

pub(super) enum Origin {
    /// Anything may have been written to it since it was assembled.
    Folder,
    Project {
        /// The project's own applications.
        own: Vec<String>,
        /// Whether the `vm.args` is the project's, and not one that the tool makes up.
        has_vm_args: bool,
        cookie: Option<String>,
    },
}

impl Inputs {
    pub(super) fn add_release(
        &mut self,
        root: &Path,
        origin: &Origin,
        surroundings: &Surroundings,
    ) -> Result<()> {
        if self.conventions.release.is_some() {
            return Err(Error::in_file(root, "is not the only release", "build one at a time"));
        }
        let layout = Layout::find(root, surroundings.options.release.as_deref())?;
        let boot = Boot::read(&layout.boot_file())?;
        let clean_boot = layout.folder.join("start_clean.boot");
        let clean = if clean_boot.exists() { Boot::read(&clean_boot)?.steps } else { Vec::new() };
        let listed = listed_applications(&layout.resource_file, surroundings)?;
        self.add_applications(&layout, &listed, &boot, origin, surroundings.vm.otp)?;

        let settings = settings::read(&layout, origin, surroundings)?;
        let mut data = settings.data;
        data.extend([
            ("tool", Constant::atom(if layout.tool == Tool::Mix { "mix" } else { "relx" })),
            ("name", Constant::string(&layout.name)),
            ("version", Constant::string(&layout.version)),
            ("steps", Constant::proper_list(boot.steps)),
            ("clean_steps", Constant::proper_list(clean)),
        ]);
        let mut carried = layout.other_files(origin, surroundings.reporter)?;
        carried.extend(settings.config_file);
        let in_release = |file: PathBuf| (file.strip_prefix(root).unwrap_or(&file).into(), file);

        let conventions = &mut self.conventions;
        conventions.release = Some(Release {
            data,
            applications: listed.into_iter().map(|(name, _)| name).collect(),
            included: boot.included,
            files: carried.into_iter().map(in_release).collect(),
        });
        conventions.name = Some(layout.name);
        conventions.start = boot.started;
        conventions.settings = settings.built_in;
        conventions.arguments_are_binaries = layout.tool == Tool::Mix;
        Ok(())
    }

    /// OTP's own come from the OTP of the build.
    fn add_applications(
        &mut self,
        layout: &Layout,
        listed: &[(Atom, String)],
        boot: &Boot,
        origin: &Origin,
        otp: &Otp,
    ) -> Result<()> {
        let mut libraries = Vec::new();
        for (name, version) in listed {
            let ebin = layout.root.join(format!("lib/{}-{version}/ebin", name.as_str()));
            let installed = otp.applications().find(|(other, _)| *other == name.as_str());
            if installed.is_some_and(|(_, installed)| is_same_application(&ebin, &installed)) {
                continue;
            }
            if !ebin.is_dir() {
                let problem = format!("lists the application {name}, which is not in the release");
                let remedy = "name an OTP that has it with --otp, or assemble the release again";
                return Err(Error::in_file(&layout.resource_file, &problem, remedy));
            }
            let is_own = match origin {
                Origin::Project { own, .. } => own.iter().any(|own| own == name.as_str()),
                Origin::Folder => {
                    boot.is_outermost(name) && !elixir::APPLICATIONS.contains(&name.as_str())
                }
            };
            if is_own { self.add_ebin(&ebin)? } else { libraries.push(ebin) }
        }
        let consolidated = layout.folder.join("consolidated");
        if consolidated.is_dir() {
            self.add_consolidated(consolidated)?;
        }
        self.libraries.extend(libraries);
        Ok(())
    }
}

/// Whether the release has OTP's application, or none, and not one of its own with that name.
fn is_same_application(ebin: &Path, installed: &Path) -> bool {
    let modules = |folder| {
        let beams = files::list(folder).unwrap_or_default().into_iter();
        let beams = beams.filter(|file| files::extension(file) == "beam");
        beams.map(|file| files::stem(&file).to_owned()).collect::<BTreeSet<_>>()
    };
    let own = modules(ebin);
    2 * own.intersection(&modules(installed)).count() >= own.len()
}

/// The names and versions in `{release, Name, Erts, [{Application, Version, ...}]}`.
fn listed_applications(file: &Path, surroundings: &Surroundings) -> Result<Vec<(Atom, String)>> {
    let contents = surroundings.vm.run_one(Task::Consult(file.into()))?.terms(file)?;
    let entry = |entry: &Constant| match terms::parts(entry)? {
        [Constant::Atom(name), version, ..] => Some((name.clone(), terms::text(version)?)),
        _ => None,
    };
    let listed = match contents.first().and_then(terms::parts) {
        Some([_, _, _, listed]) => terms::elements(listed),
        _ => None,
    };
    listed.and_then(|listed| listed.iter().map(entry).collect()).ok_or_else(|| {
        Error::in_file(file, "does not describe a release", "assemble the release again")
    })
}
