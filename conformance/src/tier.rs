//! Which checks are quick enough for every change, and which are left to `--full`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Quick,
    /// The other configurations and the other runtime library.
    Configurations,
    /// The hostile runs that are marked `slow`.
    Slow,
    /// Code for other machines, run under `qemu-user`.
    Emulated,
    /// The Erlang cases, built as users build them for other machines.
    Targets,
}

impl Tier {
    pub const ALL: [Self; 5] =
        [Self::Quick, Self::Configurations, Self::Slow, Self::Emulated, Self::Targets];

    /// The tier of a check, given whether the quick one covers its configuration.
    pub fn of_configuration(is_quick: bool) -> Self {
        if is_quick { Self::Quick } else { Self::Configurations }
    }
}

/// As `--tier` and the parts of `cargo xtask test --full` spell it.
impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Quick => "quick",
            Self::Configurations => "configurations",
            Self::Slow => "slow",
            Self::Emulated => "emulated",
            Self::Targets => "targets",
        })
    }
}
