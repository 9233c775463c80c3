//! Writes the profile of a program that was built with `--instrument`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use joist_abi::profile::{BadLine, Counts, Name, Profile};

use super::{profile, program};
use crate::flags;

const DEFAULT_FILE: &str = "joist.pgo";

type AddTo = fn(&Path) -> io::Result<()>;

/// The folder that the program started in, and [`add_to`]. Only an instrumented program names that
/// function, so the linker leaves it out of the others.
static WRITER: OnceLock<(PathBuf, AddTo)> = OnceLock::new();

#[allow(unsafe_code)]
#[unsafe(export_name = "joist_install_profiler")]
extern "C" fn install() {
    WRITER.get_or_init(|| (std::env::current_dir().unwrap_or_default(), add_to));
}

pub fn is_instrumented() -> bool {
    WRITER.get().is_some()
}

/// Adds this run's counts to the profile, if the program is instrumented. The error is a message
/// for the user.
pub fn save() -> Result<(), String> {
    let Some((folder, add_to)) = WRITER.get() else { return Ok(()) };
    let given = flags::get().given.iter().rfind(|(name, _)| name == "--profile");
    let path = folder.join(given.map_or(DEFAULT_FILE, |(_, file)| file));
    add_to(&path).map_err(|error| format!("cannot add to the profile {}: {error}", path.display()))
}

fn add_to(path: &Path) -> io::Result<()> {
    // The new file takes the old one's place, which must not happen to a link or a device.
    let path = fs::canonicalize(path).unwrap_or(path.into());
    let mut sum = Profile::default();
    if path.is_file() {
        sum.read(&fs::read_to_string(&path)?).map_err(|BadLine(number)| {
            io::Error::other(format!("line {number} is not a profile's"))
        })?;
    }
    for (key, calls) in profile::calls() {
        sum.add(Name(key.0, key.1, key.2 as u8), Counts { calls, ..Counts::default() });
    }
    for (name, shape, blocks) in program::counters() {
        let load = |count: &AtomicUsize| count.load(Relaxed) as u64;
        let blocks: Vec<u64> = blocks.iter().map(load).collect();
        sum.add(name, Counts { calls: blocks[0], shape, blocks });
    }
    if path.exists() && !path.is_file() {
        return fs::write(path, sum.to_string());
    }
    let partial = path.with_added_extension(std::process::id().to_string());
    fs::write(&partial, sum.to_string())
        .and_then(|()| fs::rename(&partial, &path))
        .inspect_err(|_| _ = fs::remove_file(&partial))
}
