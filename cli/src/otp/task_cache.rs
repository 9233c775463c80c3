//! When the outcome of a task may be used again.
//!
//! The key covers what is known beforehand: OTP, the options and the source. Which headers a
//! source includes is known only afterwards, so the entry lists them with their hashes. It also
//! lists each place where a new file would be found ahead of one of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use super::tasks::{Outcome, SCRIPT, Task, Vm};
use crate::cache::{Key, KeyBuilder};
use crate::error::Result;
use crate::files;

const ABSENT: &str = "absent";

impl Vm<'_> {
    pub(super) fn key(&self, task: &Task) -> Result<Key> {
        let key = KeyBuilder::default()
            .with((SCRIPT, self.otp, env::var_os("ERL_COMPILER_OPTIONS")))
            .with((std::mem::discriminant(task), task.input()?));
        let key = match task {
            Task::Compile(_) | Task::Script { .. } => key
                .with((task.file(), &self.includes, self.defines, &self.libraries))
                .with((env::var_os("ERL_LIBS"), files::absolute(task.file())?)),
            Task::Runtime { all, .. } => {
                all.iter().filter(|file| file.name.ends_with(".hrl")).fold(key, KeyBuilder::with)
            }
            Task::IgnoredFlags { module, is_closed, .. } => key.with((module, is_closed)),
            Task::Consult(_) | Task::Builtins => key,
        };
        Ok(key.key())
    }

    /// An entry is its files and their states, its warnings and its bytes, parted by zero bytes.
    pub(super) fn recall(&self, key: Key) -> Option<Outcome> {
        let entry = self.cache.get(key)?;
        let mut parts = entry.splitn(3, |&byte| byte == 0);
        let mut text = || str::from_utf8(parts.next()?).ok();
        let (files, warnings) = (text()?, text()?.to_owned());
        let unchanged = |line: &str| {
            line.split_once(' ').is_some_and(|(then, file)| state(Path::new(file)) == then)
        };
        let bytes = parts.next()?.to_vec();
        files.lines().all(unchanged).then_some(Outcome { bytes, warnings })
    }

    pub(super) fn remember(
        &self,
        key: Key,
        task: &Task,
        outcome: &Outcome,
        reads: &[u8],
        started: SystemTime,
    ) {
        let reads = String::from_utf8_lossy(reads);
        let reads: Vec<_> = reads.split_terminator('\0').map(Path::new).collect();
        if reads.iter().any(|file| includes_by_variable(file)) {
            return;
        }
        let mut lines = String::new();
        for file in self.with_shadows(task.file(), &reads) {
            lines += &format!("{} {}\n", state(&file), file.display());
            // The VM may have seen it as it was before.
            if file.metadata().and_then(|file| file.modified()).is_ok_and(|time| time >= started) {
                return;
            }
        }
        let warnings = outcome.warnings.replace('\0', "");
        self.cache.put(key, &[lines.as_bytes(), warnings.as_bytes(), &outcome.bytes].join(&0));
    }

    /// The files that were read, and each ending of a header's path in each folder searched.
    fn with_shadows(&self, source: &Path, reads: &[&Path]) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::from([Path::new(".")]);
        folders.extend(reads.iter().map(|file| files::folder_of(file)));
        folders.extend(self.includes.iter().map(PathBuf::as_path));
        let mut places: BTreeSet<_> = reads.iter().map(PathBuf::from).collect();
        for header in reads.iter().filter(|&&file| file != source) {
            let parts: Vec<_> = header.iter().collect();
            for start in 0..parts.len() {
                let mut ending: PathBuf = parts[start..].iter().collect();
                places.extend(folders.iter().map(|folder| folder.join(&ending)));
                // `include_lib` names an application's folder without its version.
                if let Some((name, _)) = parts[start].to_str().and_then(|it| it.split_once('-')) {
                    ending = Path::new(name).join(parts[start + 1..].iter().collect::<PathBuf>());
                    places.extend(folders.iter().map(|folder| folder.join(&ending)));
                }
            }
        }
        places
    }
}

fn state(file: &Path) -> String {
    let bytes = files::read_at_most(file, files::MAX_INPUT_BYTES);
    bytes.map_or(ABSENT.into(), |bytes| blake3::hash(&bytes).to_string())
}

/// Whether the file may have `-include("$VARIABLE/...")`, which the environment decides.
fn includes_by_variable(file: &Path) -> bool {
    let text = fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    text.split("include").skip(1).any(|rest| {
        rest.trim_start_matches("_lib").trim_start_matches(['(', ' ', '\n']).starts_with("\"$")
    })
}
