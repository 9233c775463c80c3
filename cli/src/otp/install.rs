//! joist's own copy of Erlang/OTP, from conda-forge, for a machine that has none.
//!
//! A conda environment cannot be moved, so it is made in place under a lock, and counts as there
//! only once it is marked complete.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::Otp;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::report::Reporter;
use crate::{files, tool};

const VERSION: &str = "29.0.1";
const COMPLETE: &str = "joist-complete";

fn prefix(cache: &Cache) -> Option<PathBuf> {
    Some(cache.folder()?.join(format!("otp-{VERSION}")))
}

fn installer() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(tool::find)
}

pub(super) fn find(cache: &Cache) -> Option<Otp> {
    Otp::under(&prefix(cache).filter(|prefix| prefix.join(COMPLETE).exists())?)
}

pub(super) fn is_possible(cache: &Cache) -> bool {
    installer().is_some() && cache.is_writable()
}

pub(super) fn run(cache: &Cache, reporter: Reporter) -> Result<Otp> {
    let failed = || Error::fault("cannot install Erlang/OTP", advice());
    let (installer, prefix) = installer().zip(prefix(cache)).ok_or_else(failed)?;
    let _lock = cache.lock("otp")?;
    if let Some(installed_meanwhile) = find(cache) {
        return Ok(installed_meanwhile);
    }

    let (place, name) = (prefix.display(), files::name(&installer));
    reporter.status(
        "Installing",
        format!(
            "Erlang/OTP {VERSION} from conda-forge into {place} with {name}, as none was found"
        ),
    );
    if prefix.exists() {
        fs::remove_dir_all(&prefix).map_err(Error::io("remove the unfinished", &prefix))?;
    }
    let mut command = Command::new(&installer);
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
    command.arg("--prefix").arg(&prefix).arg(format!("erlang={VERSION}"));
    tool::run(&mut command, "the installer", "")
        .map_err(|error| Error::fault(error.to_string(), advice()))?;
    files::write(&prefix.join(COMPLETE), [])?;
    find(cache).ok_or_else(failed)
}

/// How to install OTP on this system.
pub(super) fn advice() -> String {
    let commands = [
        ("apt-get", "sudo apt-get install erlang-nox erlang-dev"),
        ("brew", "brew install erlang"),
        ("dnf", "sudo dnf install erlang"),
        ("pacman", "sudo pacman -S erlang"),
        ("zypper", "sudo zypper install erlang"),
        ("apk", "sudo apk add erlang"),
    ];
    let how = match commands.iter().find(|(manager, _)| tool::find(manager).is_some()) {
        Some((_, command)) => format!("with `{command}`"),
        None => "from https://www.erlang.org/downloads".into(),
    };
    format!("install it {how}, or name an installation with --otp or JOIST_OTP")
}
