//! The store of compiled objects and `.beam` files that builds share.
//!
//! An entry is found by a hash of all that it depends on, and starts with a checksum of its key and
//! its contents. It appears by a rename. So the cache can make a build faster but never different:
//! an entry that is damaged is a miss, and one that cannot be written is left out.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use crate::error::{Error, Result};
use crate::files;
use crate::runtime::cross;

const ENTRIES: &str = "entries";

/// Beyond this, the entries that were used longest ago are removed.
const MAX_BYTES: u64 = 1 << 30;
/// A file that is as old as the last trimming, which looks at every entry and so is done seldom.
const TRIMMED: &str = "trimmed";
const TRIM_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// All that an entry depends on.
#[derive(Clone, Default)]
pub(crate) struct KeyBuilder(Vec<u8>);

#[derive(Clone, Copy)]
pub(crate) struct Key(blake3::Hash);

impl KeyBuilder {
    pub fn with(mut self, part: impl Hash) -> Self {
        part.hash(&mut self);
        self
    }

    pub fn key(&self) -> Key {
        Key(blake3::hash(&self.0))
    }
}

impl Hasher for KeyBuilder {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        let first_bytes = self.key().0.as_bytes().first_chunk().copied();
        u64::from_le_bytes(first_bytes.expect("a hash has 32 bytes"))
    }
}

impl Key {
    fn checksum(self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), contents)
    }
}

pub(crate) struct Cache {
    /// None for a user without a home.
    folder: Option<PathBuf>,
    first_addition: Once,
}

struct Entry {
    file: PathBuf,
    bytes: u64,
    last_use: Option<SystemTime>,
}

impl Cache {
    pub fn open() -> Self {
        let variable = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(in_home)));
        let folder = variable("JOIST_CACHE").or_else(|| Some(caches?.join("joist")));
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        Self { folder, first_addition: Once::new() }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    fn entries(&self) -> Option<PathBuf> {
        Some(self.folder()?.join(ENTRIES))
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        let name = key.0.to_hex();
        Some(self.entries()?.join(&name[..2]).join(&name[2..]))
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let entry = files::read_at_most(&self.path(key)?, u32::MAX.into()).ok()?;
        let (checksum, contents) = entry.split_first_chunk()?;
        (key.checksum(contents) == *checksum).then(|| contents.to_vec())
    }

    pub fn put(&self, key: Key, contents: &[u8]) {
        let Some(path) = self.path(key) else { return };
        let entry = [key.checksum(contents).as_bytes(), contents].concat();
        let _ = fs::create_dir_all(files::folder_of(&path))
            .and_then(|()| files::replace(&path, &entry, false));
        self.first_addition.call_once(|| _ = self.trim());
    }

    /// Builds in one process that miss the same entry make it once: the others wait for it.
    /// `make` runs under a lock, so it must not use the cache or start parallel work.
    pub fn get_or_insert_with(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        static LOCKS: [Mutex<()>; 1 << 16] = [const { Mutex::new(()) }; _];
        let [high, low, ..] = *key.0.as_bytes();
        // A lock guards no data, so a poisoned one serves as well.
        let _guard = LOCKS[usize::from(u16::from_be_bytes([high, low]))].lock();
        self.get(key).map_or_else(|| make().inspect(|contents| self.put(key, contents)), Ok)
    }

    /// Another build loses nothing by it: an entry is read whole, or is a miss.
    fn trim(&self) -> Option<()> {
        let stamp = self.folder()?.join(TRIMMED);
        let age = stamp.metadata().and_then(|it| it.modified()).ok().map(|time| time.elapsed());
        if matches!(age, Some(Ok(age)) if age < TRIM_INTERVAL) {
            return None;
        }
        files::replace(&stamp, &[], false).ok()?;
        let mut entries = self.list();
        entries.sort_by_key(|entry| Reverse(entry.last_use));
        let mut total = 0;
        for entry in entries {
            total += entry.bytes;
            if total > MAX_BYTES {
                _ = fs::remove_file(entry.file);
            }
        }
        Some(())
    }

    fn list(&self) -> Vec<Entry> {
        let describe = |file: PathBuf| {
            let metadata = file.metadata().ok()?;
            let last_use = metadata.accessed().ok().max(metadata.modified().ok());
            Some(Entry { file, bytes: metadata.len(), last_use })
        };
        let files = self.entries().and_then(|folder| files::walk(&folder).ok());
        files.into_iter().flatten().filter_map(describe).collect()
    }

    pub fn is_writable(&self) -> bool {
        self.entries().is_some_and(|entries| {
            fs::create_dir_all(&entries).and_then(|()| tempfile::tempfile_in(entries)).is_ok()
        })
    }

    /// The number of entries and their bytes.
    pub fn usage(&self) -> (usize, u64) {
        let entries = self.list();
        (entries.len(), entries.iter().map(|entry| entry.bytes).sum())
    }

    /// Waits until no other build works on this part of the cache. The lock goes with the file.
    pub fn lock(&self, part: &str) -> Result<fs::File> {
        let missing = || Error::fault("there is no cache", "set JOIST_CACHE or HOME");
        let path = self.folder().ok_or_else(missing)?.join(format!("{part}.lock"));
        let file = fs::File::create(&path).map_err(Error::io("write", &path))?;
        file.lock().map(|()| file).map_err(Error::io("lock", &path))
    }

    /// Removes the entries and the runtimes, and nothing else that the folder may hold.
    pub fn clean(&self) -> Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let runtimes = folder.join(cross::RUNTIMES);
        // A folder of that name may be the user's own, if JOIST_CACHE names one that is shared.
        let has_built = folder.join(format!("{}.lock", cross::RUNTIMES)).exists();
        let _lock = has_built.then(|| self.lock(cross::RUNTIMES)).transpose()?;
        let parts = [folder.join(ENTRIES)].into_iter().chain(has_built.then_some(runtimes));
        parts
            .filter(|part| part.exists())
            .try_for_each(|part| fs::remove_dir_all(&part).map_err(Error::io("remove", &part)))
    }
}
