//! The example projects, each built through its own tool. The expected output is what the project
//! prints on OTP.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist::{Build, Loaded};
use tempfile::TempDir;

use crate::stress::StressMarks;
use crate::{Check, Configuration, Context, Failure, Outcome, Run, repository_path};

struct Project {
    /// A folder of `examples/projects`, or a file in one.
    input: &'static str,
    tool: Option<&'static str>,
    oldest_otp: u32,
    arguments: &'static [&'static str],
    /// Set only when the program runs.
    variables: &'static [(&'static str, &'static str)],
    output: &'static str,
}

const PROJECTS: [Project; 5] = [
    Project {
        input: "escript/greet.escript",
        tool: None,
        oldest_otp: 25,
        arguments: &["Ada", "Joe"],
        variables: &[],
        output: "Hello, Ada!\nHello, Joe!\n",
    },
    Project {
        input: "folder",
        tool: None,
        oldest_otp: 25,
        arguments: &[],
        variables: &[],
        output: "2 x tea       7.00\n1 x scone     4.25\n",
    },
    Project {
        input: "rebar3",
        tool: Some("rebar3"),
        oldest_otp: 25,
        arguments: &["the cat and", "the dog and", "a cat"],
        variables: &[],
        output: "tally 1.2.0\n2 cat\n1 dog\n",
    },
    Project {
        input: "mix",
        tool: Some("mix"),
        oldest_otp: 28,
        arguments: &["tea=3", "scone=2", "oops"],
        variables: &[("STOCK_CURRENCY", "NOK")],
        output: "[warning] skipped \"oops\"\nScone: 2 NOK\nTea: 3 NOK\n\
                 %Stock.Item{name: \"Scone\", price: 2}\n",
    },
    Project {
        input: "gleam",
        tool: Some("gleam"),
        oldest_otp: 27,
        arguments: &["3"],
        variables: &[],
        output: "The total area is 29\n",
    },
];

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let check = |project: &'static Project, configuration| {
        let (skip_reason, examples) =
            (context.missing_otp(project.oldest_otp), repository_path("examples"));
        let name = project.input.split('/').next().unwrap_or_default();
        Check::new("projects", name, Some(configuration), move || {
            match skip_reason.or_else(|| missing_tool(project.tool?)) {
                Some(reason) => Ok(Outcome::Skipped(reason)),
                None => project
                    .check(&examples.join("projects"), configuration)
                    .map(|()| Outcome::Passed),
            }
        })
    };
    let all = PROJECTS.iter().map(|project| check(project, Configuration::CRANELIFT));
    all.chain([check(&PROJECTS[0], Configuration::MIXED)]).collect()
}

impl Project {
    fn check(&self, projects: &Path, configuration: Configuration) -> Result<(), Failure> {
        let built = Built::from_copy(projects, self.input, configuration)?;
        StressMarks::default().in_every_mode(|stress| {
            let mut run = Run::new(built.executable());
            run.command.args(self.arguments).envs(self.variables.iter().copied());
            run.command.env("JOIST_STRESS", stress);
            run.finish()?.expect(0, self.output.as_bytes())
        })
    }
}

/// Why a check that needs this tool cannot run.
pub(crate) fn missing_tool(tool: &str) -> Option<String> {
    Command::new(tool).arg("--version").output().is_err().then(|| format!("needs {tool}"))
}

pub(crate) struct Built {
    pub build: Build,
    pub loaded: Loaded,
    pub scratch: TempDir,
}

impl Built {
    /// The tools write into a project, and the executable must not need it afterwards. So `input`
    /// is built in a copy of its folder, which is then removed.
    pub fn from_copy(
        folder: &Path,
        input: &str,
        configuration: Configuration,
    ) -> Result<Self, Failure> {
        let scratch = tempfile::tempdir()?;
        let (copy, mut duplicate) = (scratch.path().join("source"), Run::new("cp"));
        duplicate.command.arg("-R").arg(folder).arg(&copy);
        duplicate.finish()?.expect(0, b"")?;
        let build = configuration.build([copy.join(input)])?;
        let built = Self { loaded: build.load(true)?, build, scratch };
        built.build.write_executable(&built.loaded, &built.executable())?;
        std::fs::remove_dir_all(copy)?;
        Ok(built)
    }

    pub fn executable(&self) -> PathBuf {
        self.scratch.path().join("program")
    }
}
