//! Runs one suite on one VM, again and again until each case has an outcome.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use super::application::Application;
use super::journal::{Journal, Verdict, WHOLE_SUITE};
use super::sandbox::Sandbox;
use super::{OTP, Session};
use crate::shell::{self, Result};

/// The status with which `otp_suites.erl` ends a case that takes too long, and the time that it has
/// for that.
const OVERDUE: i32 = 124;
const GRACE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(100);

pub struct Suite<'a> {
    pub session: &'a Session,
    pub application: &'a Application,
    pub module: String,
    /// `application/module`.
    pub name: String,
    /// Its name in the lists, where a variant has its original's.
    pub listed_as: String,
}

impl Suite<'_> {
    fn journal_file(&self, vm: &str) -> PathBuf {
        self.session.work.join("journals").join(vm).join(&self.name)
    }

    pub fn journal(&self, vm: &str) -> Journal {
        Journal::read(&self.journal_file(vm))
    }

    /// The kind of reason that the list gives for a failure. None excuses a crash or a hang.
    pub fn excuse(&self, joist: &Journal, case: &str) -> Option<&str> {
        let is_orderly = joist.outcome(case).is_none_or(|it| it.verdict < Verdict::Hung);
        Some(&self.session.expected.find(&self.listed_as, case).filter(|_| is_orderly)?.kind)
    }

    /// Runs the cases that have no outcome yet and are not `omitted`. Each may take `limit`.
    pub fn run(&self, vm: &str, omitted: &BTreeSet<String>, limit: Duration) -> Result<()> {
        if self.journal(vm).is_finished() {
            return Ok(());
        }
        let scratch = self.session.work.join("logs").join(vm).join(&self.name);
        remove(&scratch);
        fs::create_dir_all(scratch.join("bin"))?;
        fs::create_dir_all(self.journal_file(vm).with_file_name(""))?;
        let erl = scratch.join("bin/erl");
        if vm != OTP && !self.build(vm, &erl)? {
            return self.journal(vm).append("crashed", WHOLE_SUITE, "joist cannot build it");
        }
        // Each attempt settles at least what ended it.
        while !self.journal(vm).is_finished() {
            self.attempt(vm, &scratch, omitted, limit)?;
        }
        let _ = fs::remove_file(erl);
        if self.journal(vm).failures().next().is_none() {
            remove(&scratch);
        }
        Ok(())
    }

    /// Under the name `erl`, the executable is also each peer that the suite starts.
    fn build(&self, backend: &str, erl: &Path) -> Result<bool> {
        let beam = self.application.folder.join(&self.module).with_extension("beam");
        let mut joist = Command::new(&self.session.joist);
        joist.args(["build", "--quiet", "--main", "otp_suites", "--backend", backend]);
        // Peers boot with it, which the build cannot see.
        joist.args(["--keep", "sasl"]);
        joist.arg(self.session.work.join("driver")).args(beam.exists().then_some(beam));
        joist.arg("--pa").arg(self.application.helpers()).arg("-o").arg(erl);
        Ok(joist.status()?.success())
    }

    fn attempt(
        &self,
        vm: &str,
        scratch: &Path,
        omitted: &BTreeSet<String>,
        limit: Duration,
    ) -> Result<()> {
        let file = self.journal_file(vm);
        let output = File::options().create(true).append(true).open(scratch.join("output"))?;
        File::options().create(true).append(true).open(&file)?.set_modified(SystemTime::now())?;
        // A run that was interrupted has left these, and nothing has gone wrong in them.
        self.journal(vm).release()?;
        let settled = self.journal(vm).settled(|_| true);
        let plan: String = settled.union(omitted).map(|path| format!("{path}\n")).collect();
        fs::write(scratch.join("plan"), plan)?;

        let mut erl = self.command(scratch, &file)?;
        erl.arg(limit.as_secs().to_string());
        let mut child =
            erl.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
        let (mut size, mut last_event) = (0, Instant::now());
        let (verdict, detail) = loop {
            if let Some(status) = child.try_wait()? {
                break match status.code() {
                    Some(OVERDUE) => (Verdict::Overdue, format!("over {} s", limit.as_secs())),
                    _ => (Verdict::Crashed, status.to_string()),
                };
            }
            let now = fs::metadata(&file)?.len();
            if std::mem::replace(&mut size, now) != now {
                last_event = Instant::now();
            } else if last_event.elapsed() > limit + GRACE {
                // The whole process namespace ends with it.
                child.kill()?;
                child.wait()?;
                break (Verdict::Hung, format!("no end after {} s", limit.as_secs()));
            }
            std::thread::sleep(POLL);
        };
        let mut journal = self.journal(vm);
        let is_stuck = !journal.blame(verdict, &detail)? && journal.settled(|_| true) == settled;
        if is_stuck && !journal.is_finished() {
            journal.append(verdict.event(), WHOLE_SUITE, &detail)?;
        }
        Ok(())
    }

    fn command(&self, scratch: &Path, journal: &Path) -> Result<Command> {
        let Session { otp, work, .. } = self.session;
        let (folder, driver) = (&self.application.folder, work.join("driver"));
        let sandbox = Sandbox::new(scratch, &[Path::new("/tmp/bin"), &otp.join("bin")])?
            .env("ESCRIPT_EMULATOR", "erl")
            .read_only(super::prefix_of(otp))
            .read_only(&driver)
            .disposable(folder)
            .writable(journal);
        let mut erl = sandbox.command(Path::new("/tmp"), "erl");
        // Schedulers that spin would take the processor from the suites beside them.
        erl.args(["-sname", "test_server", "-noinput", "+sbwt", "none"]);
        erl.arg("-pa").arg(&driver).arg(folder).args(["-run", "otp_suites", "main"]);
        erl.arg(folder).args([&self.module, "/tmp"]).arg(journal).arg("/tmp/plan");
        Ok(erl)
    }
}

/// Suites leave folders that their owner may not write to.
fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() && folder.exists() {
        let _ = shell::run(Command::new("chmod").args(["-R", "u+rwx"]).arg(folder));
        let _ = fs::remove_dir_all(folder);
    }
}
