//! How many reductions each interpreted function has spent, for `--stats` and for profiles.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::code::Entry;
use parking_lot::Mutex;

use super::instrument::is_instrumented;
use crate::flags;

const NAMED_FUNCTIONS: usize = 10;

/// A function's module, name and arity, and whether the build had that module.
type Key = (&'static str, &'static str, usize, bool);

static COUNTERS: Mutex<BTreeMap<Key, &'static AtomicUsize>> = Mutex::new(BTreeMap::new());

static TRANSLATED: AtomicUsize = AtomicUsize::new(0);

/// Counts a function of a carried file that the build left to the loader.
pub fn note_translation() {
    TRANSLATED.fetch_add(1, Relaxed);
}

/// What the function must add one to at each call, if statistics or a profile were asked for.
pub fn counter(entry: &Entry, is_built_in: bool) -> Option<&'static AtomicUsize> {
    (flags::get().stats || is_instrumented()).then(|| {
        let [module, name] = [entry.module(), entry.name()].map(|it| it.atom_text().unwrap_or(""));
        let key = (module, name, entry.arity(), is_built_in);
        *COUNTERS.lock().entry(key).or_insert_with(|| Box::leak(Box::default()))
    })
}

pub(super) fn calls() -> Vec<(Key, u64)> {
    COUNTERS.lock().iter().map(|(key, count)| (*key, count.load(Relaxed) as u64)).collect()
}

/// The total, and a line with its remedy for each function that spent most.
pub fn report() -> String {
    let counters = COUNTERS.lock();
    let mut counts: Vec<_> = counters.iter().map(|(key, it)| (it.load(Relaxed), key)).collect();
    counts.sort_by_key(|count| std::cmp::Reverse(count.0));
    let total: usize = counts.iter().map(|count| count.0).sum();
    // Nothing that a user can pass changes how joist's own modules run.
    counts.retain(|(_, key)| !key.0.starts_with("joist_"));
    let translated = TRANSLATED.load(Relaxed);
    let mut text = format!("translated: {translated} functions\ninterpreted: {total} reductions\n");
    for (count, (module, name, arity, is_built_in)) in counts.into_iter().take(NAMED_FUNCTIONS) {
        let remedy = if *is_built_in { "" } else { "give the build its module, and " };
        _ = writeln!(
            text,
            "{count:12}  {module}:{name}/{arity}; {remedy}build with --keep {module}"
        );
    }
    text
}
