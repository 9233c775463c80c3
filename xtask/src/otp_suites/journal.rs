//! What happened to a suite's cases on one VM. `otp_suites.erl` writes it and gives its format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::shell::Result;

pub const WHOLE_SUITE: &str = "/";

/// Of several for one case, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Skipped,
    Failed,
    /// It has passed the time limit, in a VM that still answered.
    Overdue,
    Hung,
    Crashed,
}

impl Verdict {
    const EVENTS: [(&str, Self); 6] = [
        ("ended", Self::Passed),
        ("skipped", Self::Skipped),
        ("failed", Self::Failed),
        ("overdue", Self::Overdue),
        ("hung", Self::Hung),
        ("crashed", Self::Crashed),
    ];

    pub fn event(self) -> &'static str {
        Self::EVENTS[self as usize].0
    }
}

#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    pub detail: String,
}

pub struct Journal {
    file: PathBuf,
    /// Those of cases, and of groups that could not be set up.
    outcomes: BTreeMap<String, Outcome>,
    under_way: BTreeSet<String>,
    finished: BTreeSet<String>,
}

impl Journal {
    pub fn read(file: &Path) -> Self {
        let mut journal = Self {
            file: file.into(),
            outcomes: BTreeMap::new(),
            under_way: BTreeSet::new(),
            finished: BTreeSet::new(),
        };
        for line in read_text(file).lines() {
            if let [event, path, detail] = line.splitn(3, '\t').collect::<Vec<_>>()[..] {
                journal.note(event, path, detail);
            }
        }
        journal
    }

    fn note(&mut self, event: &str, path: &str, detail: &str) {
        match event {
            "started" => _ = self.under_way.insert(path.into()),
            _ => _ = self.under_way.remove(path),
        }
        if event == "finished" {
            self.finished.insert(path.into());
        }
        if let Some(&(_, verdict)) = Verdict::EVENTS.iter().find(|it| it.0 == event)
            && self.outcomes.get(path).is_none_or(|known| known.verdict < verdict)
        {
            self.outcomes.insert(path.into(), Outcome { verdict, detail: detail.into() });
        }
    }

    pub fn append(&mut self, event: &str, path: &str, detail: &str) -> Result<()> {
        self.note(event, path, detail);
        let mut file = OpenOptions::new().create(true).append(true).open(&self.file)?;
        Ok(writeln!(file, "{event}\t{path}\t{detail}")?)
    }

    /// Blames the end of the VM on whatever it was running, and tells whether there was anything.
    pub fn blame(&mut self, verdict: Verdict, detail: &str) -> Result<bool> {
        let suspects = std::mem::take(&mut self.under_way);
        for path in &suspects {
            self.append(verdict.event(), path, detail)?;
        }
        Ok(!suspects.is_empty())
    }

    pub fn release(&mut self) -> Result<()> {
        std::mem::take(&mut self.under_way).iter().try_for_each(|it| self.append("ready", it, ""))
    }

    pub fn is_finished(&self) -> bool {
        self.finished.contains(WHOLE_SUITE) || self.outcomes.contains_key(WHOLE_SUITE)
    }

    pub fn has_passed(&self, case: &str) -> bool {
        self.outcomes.get(case).is_some_and(|it| it.verdict == Verdict::Passed)
    }

    pub fn passed(&self) -> impl Iterator<Item = &String> {
        self.outcomes.keys().filter(|case| self.has_passed(case))
    }

    /// The cases that have not passed, and the groups that could not be set up.
    pub fn failures(&self) -> impl Iterator<Item = &String> {
        self.outcomes.keys().filter(|path| !self.has_passed(path))
    }

    pub fn has_run(&self, path: &str) -> bool {
        let has_begun = || self.outcomes.keys().any(|case| case.starts_with(path));
        self.outcome(path).is_some() || path.ends_with('/') && has_begun()
    }

    /// A case that never ran has the outcome of the group that kept it from running.
    pub fn outcome(&self, case: &str) -> Option<&Outcome> {
        let groups = case.match_indices('/').map(|(end, _)| &case[..=end]);
        let of_groups = groups.filter_map(|group| self.outcomes.get(group));
        self.outcomes.get(case).into_iter().chain(of_groups).next()
    }

    /// The cases whose outcome is `wanted`, and the groups that hold no others.
    pub fn settled(&self, wanted: impl Fn(Verdict) -> bool) -> BTreeSet<String> {
        let is_settled = |group: &&String| {
            let mut inside = self.outcomes.iter().filter(|it| it.0.starts_with(group.as_str()));
            *group != WHOLE_SUITE && inside.all(|it| wanted(it.1.verdict))
        };
        let cases = self.outcomes.iter().filter(|it| wanted(it.1.verdict)).map(|it| it.0);
        cases.chain(self.finished.iter().filter(is_settled)).cloned().collect()
    }

    /// Keeps only the cases that have passed or that `keep` names, so that the others run again.
    pub fn forget_failures(&self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let is_kept = |path: &str| self.has_passed(path) || keep(path);
        let is_whole = |group: &str| {
            self.outcomes.keys().all(|path| !path.starts_with(group) || is_kept(path))
        };
        self.retain(|_, path| if path.ends_with('/') { is_whole(path) } else { is_kept(path) })
    }

    pub fn forget_all(&self) -> Result<()> {
        self.retain(|_, _| false)
    }

    /// After a run of only some cases, so that a later one takes the others up.
    pub fn reopen(&self) -> Result<()> {
        self.retain(|event, _| !matches!(event, "finished" | "started"))
    }

    fn retain(&self, keep: impl Fn(&str, &str) -> bool) -> Result<()> {
        let text = read_text(&self.file);
        let kept = text.split_inclusive('\n').filter(|line| {
            let mut fields = line.split('\t');
            fields.next().zip(fields.next()).is_some_and(|(event, path)| keep(event, path))
        });
        if text.is_empty() { Ok(()) } else { Ok(fs::write(&self.file, kept.collect::<String>())?) }
    }
}

fn read_text(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}
