//! The settings of a process, which `spawn_opt`, `process_flag` and `system_flag` change.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::{WORD_BYTES, map};
use parking_lot::Mutex;

use super::receive::Placement;
use crate::prelude::*;
use crate::process::Process;
use crate::{flags, scheduler};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
    Max,
}

impl Priority {
    pub fn atom(self) -> Atom {
        match self {
            Self::Low => atom!("low"),
            Self::Normal => atom!("normal"),
            Self::High => atom!("high"),
            Self::Max => atom!("max"),
        }
    }

    pub fn from_term(term: Term<'_>) -> Option<Self> {
        [Self::Low, Self::Normal, Self::High, Self::Max].into_iter().find(|it| it.atom() == term)
    }
}

#[derive(Clone, Copy)]
pub struct HeapLimit {
    /// 0 for no limit.
    pub words: usize,
    pub kills: bool,
    pub logs: bool,
    pub counts_binaries: bool,
}

/// The settings that most processes leave alone. Sizes are in words.
#[derive(Clone, Copy)]
pub struct Options {
    pub max_heap: HeapLimit,
    pub min_heap: usize,
    pub min_binary_heap: usize,
    pub fullsweep_after: usize,
    pub error_handler: Atom,
    pub has_queue_off_heap: bool,
    pub is_sensitive: bool,
    pub async_dist: bool,
    /// The scheduler that the process asked for, or 0. It is reported back, but has no effect.
    pub scheduler: usize,
    pub saved_calls: usize,
}

pub(super) const OTP_DEFAULTS: Options = Options {
    max_heap: HeapLimit { words: 0, kills: true, logs: true, counts_binaries: false },
    min_heap: 233,
    min_binary_heap: 46422,
    fullsweep_after: 65535,
    error_handler: atom!("error_handler"),
    has_queue_off_heap: false,
    is_sensitive: false,
    async_dist: false,
    scheduler: 0,
    saved_calls: 0,
};

static DEFAULTS: Mutex<Options> = Mutex::new(OTP_DEFAULTS);
static HAS_DEFAULTS: AtomicBool = AtomicBool::new(false);

/// The options of a new process, if `system_flag` or `JOIST_FLAGS` has changed the defaults.
#[inline]
pub(super) fn changed_defaults() -> Option<Options> {
    HAS_DEFAULTS.load(Relaxed).then(|| *DEFAULTS.lock())
}

pub fn defaults() -> Options {
    changed_defaults().unwrap_or(OTP_DEFAULTS)
}

pub fn set_defaults(options: Options) {
    *DEFAULTS.lock() = options;
    HAS_DEFAULTS.store(true, Relaxed);
}

pub fn apply_flags() {
    if let Some(bytes) = flags::get().max_heap {
        let max_heap = HeapLimit { words: bytes.div_ceil(WORD_BYTES), ..OTP_DEFAULTS.max_heap };
        set_defaults(Options { max_heap, ..OTP_DEFAULTS });
    }
}

/// The sizes that OTP rounds a requested heap size up to.
pub fn heap_sizes() -> impl Iterator<Item = usize> {
    let next = |&(size, next): &(usize, usize)| {
        let after = if next < 833_026 { size + next + 1 } else { next + next / 5 };
        (next <= Term::MAX_SMALL as usize / WORD_BYTES).then_some((next, after))
    };
    std::iter::successors(Some((12, 38)), next).map(|(size, _)| size)
}

fn rounded_size(words: Term<'_>, least: usize) -> Option<usize> {
    let words = words.as_usize()?.max(least);
    heap_sizes().find(|size| *size >= words)
}

impl HeapLimit {
    fn parse(value: Term<'_>) -> Option<Self> {
        let mut limit = defaults().max_heap;
        if !value.is_map() {
            return Some(Self { words: value.as_usize()?, ..limit });
        }
        let mut words = None;
        for (key, value) in map::pairs(value) {
            match key {
                atom!("size") => words = value.as_usize(),
                atom!("kill") => limit.kills = value.as_boolean()?,
                atom!("error_logger") => limit.logs = value.as_boolean()?,
                atom!("include_shared_binaries") => limit.counts_binaries = value.as_boolean()?,
                _ => {}
            }
        }
        Some(Self { words: words?, ..limit })
    }

    pub fn term(self, heap: Heap<'_>) -> Term<'_> {
        heap.map_of(&[
            (atom!("size"), Term::count(self.words)),
            (atom!("kill"), self.kills.into()),
            (atom!("error_logger"), self.logs.into()),
            (atom!("include_shared_binaries"), self.counts_binaries.into()),
        ])
    }
}

impl Options {
    /// The value of a setting that `spawn_opt` takes.
    pub fn get<'h>(&self, heap: Heap<'h>, name: Term<'_>) -> Option<Term<'h>> {
        Some(match name {
            atom!("max_heap_size") => self.max_heap.term(heap),
            atom!("min_heap_size") => Term::count(self.min_heap),
            atom!("min_bin_vheap_size") => Term::count(self.min_binary_heap),
            atom!("fullsweep_after") => Term::count(self.fullsweep_after),
            atom!("message_queue_data") if self.has_queue_off_heap => atom!("off_heap"),
            atom!("message_queue_data") => atom!("on_heap"),
            atom!("async_dist") => self.async_dist.into(),
            atom!("scheduler") => Term::count(self.scheduler),
            _ => return None,
        })
    }

    /// Changes a setting that `spawn_opt` takes. `None` if the name or the value is invalid.
    pub fn set(&mut self, name: Term<'_>, value: Term<'_>) -> Option<()> {
        match name {
            atom!("max_heap_size") => {
                let fits = |limit: &HeapLimit| limit.words == 0 || limit.words >= self.min_heap;
                self.max_heap = HeapLimit::parse(value).filter(fits)?;
            }
            atom!("min_heap_size") => self.min_heap = rounded_size(value, OTP_DEFAULTS.min_heap)?,
            atom!("min_bin_vheap_size") => {
                self.min_binary_heap = rounded_size(value, OTP_DEFAULTS.min_binary_heap)?;
            }
            atom!("fullsweep_after") => self.fullsweep_after = value.as_usize()?,
            atom!("message_queue_data") => {
                let places = [atom!("on_heap"), atom!("off_heap")];
                self.has_queue_off_heap = places.iter().position(|it| *it == value)? == 1;
            }
            atom!("async_dist") => self.async_dist = value.as_boolean()?,
            atom!("scheduler") => {
                self.scheduler = value.as_usize().filter(|number| *number <= scheduler::count())?;
            }
            _ => return None,
        }
        Some(())
    }
}

#[cold]
pub(super) fn apply(process: &Process, options: Options) {
    process.actor.cold().options = Some(options);
    process.actor.placement.set(match options.has_queue_off_heap {
        _ if options.max_heap.words == 0 => Placement::Cheapest,
        true => Placement::OffHeap,
        false => Placement::OnHeap,
    });
    let is_raised = options.min_heap > OTP_DEFAULTS.min_heap;
    process.set_min_heap_words(if is_raised { options.min_heap } else { 0 });
    process.limit_counts_binaries.set(options.max_heap.counts_binaries);
    let limit = options.max_heap.words;
    process.max_heap_words.set(if limit == 0 { usize::MAX } else { limit });
}

pub fn of(env: Env<'_>) -> Options {
    env.actor().options()
}

pub fn update<R>(env: Env<'_>, change: impl FnOnce(&mut Options) -> R) -> R {
    let mut options = of(env);
    let result = change(&mut options);
    apply(env.process(), options);
    result
}

pub fn traps_exits(env: Env<'_>) -> bool {
    env.actor().traps_exits.get()
}

/// Returns the old value, as [`set_priority`] does.
pub fn set_trap_exit(env: Env<'_>, traps: bool) -> bool {
    env.actor().traps_exits.replace(traps)
}

pub fn set_priority(env: Env<'_>, priority: Priority) -> Priority {
    env.actor().priority.replace(priority)
}
