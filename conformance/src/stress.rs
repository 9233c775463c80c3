//! The runtime's hostile modes, and the marks that excuse a case from some of them.

use crate::Failure;

/// One hostile run of a case.
#[derive(Clone, Copy)]
pub(crate) struct HostileRun {
    /// Its row in the table.
    pub name: &'static str,
    /// As `JOIST_STRESS` spells them.
    modes: &'static [&'static str],
}

pub(crate) const HOSTILE_RUNS: [HostileRun; 3] = [
    HostileRun { name: "hostile-collect", modes: &["collect"] },
    HostileRun { name: "hostile-migrate", modes: &["yield", "migrate"] },
    HostileRun { name: "hostile-stack", modes: &["stack"] },
];

/// What the marks `gentle`, `slow` and `unchecked` say about a case.
#[derive(Clone, Default)]
pub(crate) struct StressMarks {
    /// The modes that it cannot run in.
    gentle: Vec<String>,
    /// The modes that it takes too long in for the quick tier.
    slow: Vec<String>,
    /// The modes that it takes too long in with the heap verifier.
    unchecked: Vec<String>,
}

impl StressMarks {
    pub fn gentle(modes: &[&str]) -> Self {
        Self { gentle: modes.iter().map(|&mode| mode.into()).collect(), ..Self::default() }
    }

    /// Adds the line if it is one of these marks, and says whether it was.
    pub fn parse_line(&mut self, line: &str) -> Result<bool, Failure> {
        let (head, reason) = line.split_once(": ").unwrap_or((line, ""));
        let mut words = head.split_whitespace();
        let list = match words.next() {
            Some("gentle") if reason.trim().is_empty() => {
                return Err(format!("`{line}` gives no reason: write `gentle MODE: REASON`").into());
            }
            Some("gentle") => &mut self.gentle,
            Some("slow") => &mut self.slow,
            Some("unchecked") => &mut self.unchecked,
            _ => return Ok(false),
        };
        let modes: Vec<_> = words.collect();
        let known: Vec<_> = HOSTILE_RUNS.iter().flat_map(|run| run.modes).copied().collect();
        if modes.is_empty() || !modes.iter().all(|mode| known.contains(mode)) {
            return Err(format!("`{line}` must name modes from {}", known.join(", ")).into());
        }
        list.extend(modes.into_iter().map(str::to_owned));
        Ok(true)
    }

    /// The value of `JOIST_STRESS` for the run, or none if the case can bear none of its modes.
    pub fn stress(&self, run: HostileRun) -> Option<String> {
        let is_bearable = |mode: &&str| !self.gentle.iter().any(|gentle| gentle == mode);
        let modes: Vec<_> = run.modes.iter().copied().filter(is_bearable).collect();
        (!modes.is_empty()).then(|| modes.join(","))
    }

    pub fn is_slow(&self, run: HostileRun) -> bool {
        self.slow.iter().any(|mode| run.modes.contains(&mode.as_str()))
    }

    pub fn is_unchecked(&self, run: HostileRun) -> bool {
        self.unchecked.iter().any(|mode| run.modes.contains(&mode.as_str()))
    }

    /// Calls `run` with each value of `JOIST_STRESS`: the empty one, then the hostile ones.
    pub fn in_every_mode(&self, run: impl Fn(&str) -> Result<(), Failure>) -> Result<(), Failure> {
        run("")?;
        HOSTILE_RUNS.into_iter().filter_map(|it| self.stress(it)).try_for_each(|stress| {
            run(&stress)
                .map_err(|Failure(reason)| format!("JOIST_STRESS={stress}: {reason}").into())
        })
    }
}
