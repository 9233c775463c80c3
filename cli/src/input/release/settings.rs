//! A release's `sys.config`, `vm.args`, `env.sh` and cookie, as the program gets them.

use std::path::PathBuf;

use joist_ir::Constant;

use super::Origin;
use super::layout::{Layout, Tool};
use crate::error::{Error, Result};
use crate::input::{Surroundings, elixir};
use crate::otp::Task;
use crate::{files, runtime, saving, terms};

#[derive(Default)]
pub(super) struct Settings {
    /// Keys of a `joist_release:release()`.
    pub data: Vec<(&'static str, Constant)>,
    /// The `sys.config` that the program may read as it starts.
    pub config_file: Option<PathBuf>,
    /// What the build can read of it.
    pub built_in: Option<(PathBuf, Vec<Constant>)>,
}

pub(super) fn read(
    layout: &Layout,
    origin: &Origin,
    surroundings: &Surroundings,
) -> Result<Settings> {
    let mut settings = Settings::default();
    settings.add_config(layout, surroundings)?;
    settings.add_vm_args(layout, origin, surroundings)?;
    settings.add_env_script(layout, surroundings)?;
    let cookie = match origin {
        Origin::Project { cookie, .. } => cookie.as_deref(),
        Origin::Folder => None,
    };
    settings.data.push(("cookie", Constant::string(cookie.unwrap_or_default())));
    if layout.folder.join("runtime.exs").exists() {
        elixir::check_evaluator(surroundings)?;
    }
    Ok(settings)
}

/// A file that may be absent, as text without a byte-order mark.
fn text_of(file: Option<&PathBuf>) -> Result<Vec<u8>> {
    let Some(file) = file.filter(|file| file.exists()) else { return Ok(Vec::new()) };
    let bytes = files::read(file)?;
    if bytes.contains(&0) {
        let advice = saving::advice(&bytes).map_or("is not text".into(), |it| it.to_string());
        return Err(Error::in_file(file, &advice, "save it as UTF-8"));
    }
    Ok(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).into())
}

fn is_template(file: Option<&PathBuf>) -> bool {
    file.is_some_and(|file| files::extension(file) == "src")
}

/// The lines that are neither blank nor comments of a shell or of `vm.args`.
fn statements(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty() && !line.starts_with(b"#"))
}

fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

impl Settings {
    fn add_config(&mut self, layout: &Layout, surroundings: &Surroundings) -> Result<()> {
        let is_replaced = layout.tool == Tool::Relx && surroundings.options.config.is_some();
        let Some(file) = layout.settings_file("sys.config").filter(|_| !is_replaced) else {
            self.data.push(("config_file", Constant::atom("none")));
            return Ok(());
        };
        let text = text_of(Some(&file))?;
        if layout.tool == Tool::Mix && contains(&text, "%% RUNTIME_CONFIG=true") {
            let problem = "restarts its system after the providers have run, which joist cannot";
            let remedy = "give joist the project, or set reboot_system_after_config to false";
            return Err(Error::in_file(&layout.root, problem, remedy));
        }
        let mut kind = if is_template(Some(&file)) { "template" } else { "plain" };
        if layout.tool == Tool::Mix || !contains(&text, "${") {
            let contents = surroundings.vm.run_one(Task::Consult(file.clone()))?.terms(&file)?;
            let mut items = terms::config_items(&file, &contents)?.to_vec();
            let all = items.len();
            // The others name files, which are those of the machine that it runs on.
            items.retain(|item| terms::elements(item).is_none());
            if items.len() == all {
                kind = "built_in";
            }
            self.built_in = Some((file.clone(), items));
        }
        let path = file.strip_prefix(&layout.root).unwrap_or(&file).as_os_str().as_encoded_bytes();
        let described = Constant::tuple([Constant::binary(path), Constant::atom(kind)]);
        self.data.push(("config_file", described));
        self.config_file = Some(file);
        Ok(())
    }

    fn add_vm_args(
        &mut self,
        layout: &Layout,
        origin: &Origin,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let mut has_default_name = layout.tool == Tool::Mix;
        for (key, name) in [("vm_args", "vm.args"), ("remote_vm_args", "remote.vm.args")] {
            let file = layout.settings_file(name);
            let mut text = text_of(file.as_ref())?;
            let may_be_made_up = layout.tool == Tool::Relx
                && !is_template(file.as_ref())
                && !matches!(origin, Origin::Project { has_vm_args: true, .. });
            if let Some(rest) = without_relxs_node(&text, &layout.name).filter(|_| may_be_made_up) {
                (text, has_default_name) = (rest, true);
            }
            warn_of_flags(name, &text, surroundings)?;
            self.data.push((key, Constant::binary(&text)));
        }
        if has_default_name && matches!(origin, Origin::Folder) {
            surroundings.reporter.warning(
                "the cookie that the release's tool made up is not built in; \
                 to make the program a node, set RELEASE_COOKIE as it starts",
            );
        }
        self.data.push(("has_default_name", Constant::boolean(has_default_name)));
        Ok(())
    }

    fn add_env_script(&mut self, layout: &Layout, surroundings: &Surroundings) -> Result<()> {
        let mut text = text_of(Some(&layout.folder.join("env.sh")))?;
        if statements(&text).next().is_none() {
            text.clear();
        }
        for command in ["cd", "ulimit", "umask"] {
            let is_run =
                |line: &[u8]| line.split(|&byte| byte == b' ').any(|it| it == command.as_bytes());
            if statements(&text).any(is_run) {
                let warning = format!("`{command}` in env.sh has no effect: only variables do");
                surroundings.reporter.warning(warning);
            }
        }
        self.data.push(("env_script", Constant::binary(&text)));
        Ok(())
    }
}

/// For a project without a `vm.args`, relx writes one in which the release's name is both the
/// node's name and its cookie.
fn without_relxs_node(text: &[u8], release: &str) -> Option<Vec<u8>> {
    let made_up = ["-sname", "-setcookie"].map(|flag| format!("{flag} {release}").into_bytes());
    let (found, others): (Vec<_>, Vec<_>) =
        statements(text).partition(|line| made_up.iter().any(|it| it == line));
    (found.len() == made_up.len()).then(|| others.join(&b'\n'))
}

fn warn_of_flags(name: &str, text: &[u8], surroundings: &Surroundings) -> Result<()> {
    if statements(text).next().is_none() {
        return Ok(());
    }
    let sources = runtime::sources(surroundings.options.runtime_sources.as_deref())?;
    let module = sources.iter().find(|source| source.name == "joist_vm_args.erl");
    let module = module.ok_or_else(|| Error::Bug("the runtime has no joist_vm_args".into()))?;
    let task = Task::IgnoredFlags { module, text, is_closed: surroundings.options.closed };
    let flags = surroundings.vm.run_one(task)?.terms(name.as_ref())?;
    let flags: Vec<_> = flags.iter().filter_map(terms::text).collect();
    if !flags.is_empty() {
        let warning = format!("these flags in {name} have no effect: {}", flags.join(" "));
        surroundings.reporter.warning(warning);
    }
    Ok(())
}
