//! Releases, and projects that name or make code as they run, against what they printed on OTP.
//!
//! A case is a folder of `conformance/projects` with `expected.out`. It is a project, or holds one
//! Elixir file of its own name. If it has a `run.sh`, that runs in the program's place, and gets
//! the program as `$1`. A case with a file `slow` is left out of the quick tier.

use std::fs;
use std::path::Path;

use joist_ir::OutputKind;
use object::{Object, ObjectSection, SectionKind};

use crate::projects::{Built, missing_tool};
use crate::{Check, Configuration, Context, Failure, Outcome, Run, Tier, case, repository_path};

/// The release that the Elixir of the tests is built with.
const ELIXIRS_OTP: u32 = 28;

/// What a module may take whose one function only calls a library.
const MAX_WRAPPER_BYTES: u64 = 2048;

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for folder in case::list(&repository_path("conformance/projects")) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let has = |name| folder.join(name).exists();
        let tool =
            if has("rebar.config") { Some("rebar3") } else { (!has("src")).then_some("mix") };
        let is_quick = !has("slow");
        for configuration in [Configuration::CRANELIFT, Configuration::LLVM] {
            let too_old = context.missing_otp(if tool == Some("mix") { ELIXIRS_OTP } else { 0 });
            let (folder, own_name) = (folder.clone(), name.clone());
            let check = Check::new("open-projects", &name, Some(configuration), move || {
                match too_old.or_else(|| missing_tool(tool?)) {
                    Some(reason) => Ok(Outcome::Skipped(reason)),
                    None => check(&folder, &own_name, configuration).map(|()| Outcome::Passed),
                }
            });
            let tier = Tier::of_configuration(is_quick && !configuration.needs_llvm());
            checks.push(check.in_tier(tier));
        }
    }
    checks
}

fn check(folder: &Path, name: &str, configuration: Configuration) -> Result<(), Failure> {
    let mut files = ["ex", "exs"].into_iter().map(|extension| format!("{name}.{extension}"));
    let input = files.find(|file| folder.join(file).exists()).unwrap_or_default();
    let built = Built::from_copy(folder, &input, configuration)?;
    let (mut run, script) = (Run::new(built.executable()), folder.join("run.sh"));
    if script.exists() {
        run = run.under_script(&script, &built.scratch.path().join(name))?;
    }
    run.finish()?.expect(0, &fs::read(folder.join("expected.out"))?)?;
    if name == "wrapper_size" { check_wrappers(&built) } else { Ok(()) }
}

fn check_wrappers(Built { build, loaded, .. }: &Built) -> Result<(), Failure> {
    let plan = build.plan(loaded)?;
    let wrappers = plan.units().iter().filter(|unit| {
        !unit.is_interpreted && unit.name.module.as_str().starts_with("Elixir.Rule.")
    });
    let mut sizes = Vec::new();
    for unit in wrappers {
        let bytes = build.compile(plan.lower_frames(&[unit])?, OutputKind::Object)?;
        let file = object::File::parse(&*bytes)?;
        let sections = file.sections().filter(|section| section.kind() != SectionKind::Metadata);
        sizes.push(sections.map(|section| section.size()).sum::<u64>());
    }
    match sizes.iter().max() {
        Some(..=MAX_WRAPPER_BYTES) => Ok(()),
        _ => Err(format!("the wrappers take {sizes:?} bytes").into()),
    }
}
