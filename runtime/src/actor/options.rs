//! The settings of a process, which `spawn_opt`, `process_flag` and `system_flag` change.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::answer::ask;
use super::receive::Placement;
use super::{BAD_OPTION, Pid};
use crate::prelude::*;
use crate::term::layout::WORD_BYTES;
use crate::{flags, map, scheduler};

const MOST_SAVED_CALLS: usize = 10_000;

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
    /// The scheduler that the process asked for, or 0. It is only remembered.
    pub scheduler: usize,
    pub saved_calls: usize,
}

const STANDARD: Options = Options {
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

static DEFAULTS: Mutex<Options> = Mutex::new(STANDARD);
static HAS_DEFAULTS: AtomicBool = AtomicBool::new(false);

/// What a new process starts with, if that is not the standard.
#[inline]
pub fn changed_defaults() -> Option<Options> {
    HAS_DEFAULTS.load(Relaxed).then(|| *DEFAULTS.lock())
}

pub fn defaults() -> Options {
    changed_defaults().unwrap_or(STANDARD)
}

pub fn set_defaults(options: Options) {
    *DEFAULTS.lock() = options;
    HAS_DEFAULTS.store(true, Relaxed);
}

pub fn apply_flags() {
    if let Some(bytes) = flags::get().max_heap {
        let max_heap = HeapLimit { words: bytes.div_ceil(WORD_BYTES), ..STANDARD.max_heap };
        set_defaults(Options { max_heap, ..STANDARD });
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

    pub fn term(self, heap: &Heap) -> Term<'_> {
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
    pub fn get<'h>(&self, heap: &'h Heap, name: Term<'_>) -> Option<Term<'h>> {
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

    /// Changes such a setting, unless the name or the value is wrong.
    pub fn set(&mut self, name: Term<'_>, value: Term<'_>) -> Option<()> {
        match name {
            atom!("max_heap_size") => {
                let fits = |limit: &HeapLimit| limit.words == 0 || limit.words >= self.min_heap;
                self.max_heap = HeapLimit::parse(value).filter(fits)?;
            }
            atom!("min_heap_size") => self.min_heap = rounded_size(value, STANDARD.min_heap)?,
            atom!("min_bin_vheap_size") => {
                self.min_binary_heap = rounded_size(value, STANDARD.min_binary_heap)?;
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

impl Process {
    pub fn options(&self) -> Options {
        self.actor.rare.get().and_then(|rare| rare.borrow().options).unwrap_or(STANDARD)
    }

    #[cold]
    pub(super) fn set_options(&self, options: Options) {
        self.actor.rare().options = Some(options);
        self.actor.placement.set(match options.has_queue_off_heap {
            _ if options.max_heap.words == 0 => Placement::Cheapest,
            true => Placement::OffHeap,
            false => Placement::OnHeap,
        });
        self.set_min_heap_words(if options.min_heap > STANDARD.min_heap {
            options.min_heap
        } else {
            0
        });
        self.set_limit_counts_binaries(options.max_heap.counts_binaries);
        self.set_max_heap_words(Some(options.max_heap.words).filter(|words| *words != 0));
    }

    fn change_options<R>(&self, change: impl FnOnce(&mut Options) -> R) -> R {
        let mut options = self.options();
        let result = change(&mut options);
        self.set_options(options);
        result
    }

    /// Gives the old number.
    fn save_calls(&self, calls: usize) -> Term<'static> {
        Term::count(self.change_options(|it| std::mem::replace(&mut it.saved_calls, calls)))
    }
}

fn call_count(value: Term<'_>) -> Option<usize> {
    value.as_usize().filter(|calls| *calls <= MOST_SAVED_CALLS)
}

fn process_flag<'p>(process: &'p Process, flag: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    let actor = &process.actor;
    let old = match flag {
        atom!("trap_exit") => value.as_boolean().map(|new| actor.traps_exits.replace(new).into()),
        atom!("priority") => {
            Priority::from_term(value).map(|new| actor.priority.replace(new).atom())
        }
        atom!("save_calls") => call_count(value).map(|calls| process.save_calls(calls)),
        atom!("error_handler") => value.as_atom().map(|module| {
            process.change_options(|options| std::mem::replace(&mut options.error_handler, module))
        }),
        atom!("sensitive") => value.as_boolean().map(|new| {
            process
                .change_options(|options| std::mem::replace(&mut options.is_sensitive, new))
                .into()
        }),
        // No node ever comes or goes, so there is nothing to subscribe to.
        _ if flag.as_array().map_or(flag, |[name, _]| name) == atom!("monitor_nodes") => {
            value.as_boolean().map(|_| Term::small(0))
        }
        _ => {
            let old = process.options().get(process, flag).ok_or(BAD_OPTION)?;
            process.change_options(|options| options.set(flag, value)).map(|()| old)
        }
    };
    old.or_badarg()
}

async fn flag_of_any<'p>(
    process: &'p Process,
    pid: Term<'p>,
    flag: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    let gone = Failure::BadargBecause(atom!("badtype"));
    let pid = Pid::from_term(pid).ok_or(gone)?;
    let calls = call_count(value).filter(|_| flag == atom!("save_calls")).or_badarg()?;
    ask(process, pid, move |other| other.save_calls(calls)).await.ok_or(gone)
}

natives! {
    leaf "erlang" "process_flag" 2 => process_flag;
    task "erlang" "process_flag" 3 => flag_of_any;
}
