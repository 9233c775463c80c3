//! How many schedulers may run processes. The others hand their queues over and park.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};

use super::SHARED;
use crate::actor::{Pid, exit, info};
use crate::prelude::*;

/// A process, and whether it has blocked only the normal schedulers. There are no others.
type Blocker = (Pid, bool);

struct Settings {
    /// Absent while it is all of them.
    online: Option<usize>,
    /// A process stands here once for each time that it has blocked multi-scheduling.
    blockers: Vec<Blocker>,
}

static SETTINGS: Mutex<Settings> = Mutex::new(Settings { online: None, blockers: Vec::new() });
static CHANGED: Condvar = Condvar::new();
/// The schedulers from this number on must park.
static ACTIVE: AtomicUsize = AtomicUsize::new(usize::MAX);
static PARKED: AtomicUsize = AtomicUsize::new(0);

/// `schedulers_online`.
pub fn count() -> usize {
    SETTINGS.lock().online.unwrap_or_else(super::count)
}

/// As [`count`], or 1 while multi-scheduling is blocked.
pub fn active() -> usize {
    ACTIVE.load(Relaxed).min(super::count())
}

pub fn blockers() -> Vec<Blocker> {
    SETTINGS.lock().blockers.clone()
}

fn change(action: impl FnOnce(&mut Settings)) {
    let mut settings = SETTINGS.lock();
    action(&mut settings);
    let active = if settings.blockers.is_empty() { settings.online } else { Some(1) };
    ACTIVE.store(active.unwrap_or(usize::MAX), Relaxed);
    CHANGED.notify_all();
}

/// From 1 to [`super::count`]. Those that are over stop at their next tick.
pub fn set(schedulers: usize) {
    change(|settings| settings.online = Some(schedulers));
}

/// Waits until no scheduler is at work that should not be.
pub async fn settle(env: Env<'_>) {
    let is_over = || SHARED.cores().iter().skip(active()).any(|it| it.busy_time.lock().1.is_some());
    while is_over() {
        env.work(info::left_of_slice(env).max(1) as usize).await;
    }
}

/// Leaves one scheduler, until [`unblock`] has been called as often or the process ends.
pub async fn block(env: Env<'_>, is_normal: bool) {
    exit::add_hook(env, |pid| change(|settings| settings.blockers.retain(|it| it.0 != pid)));
    change(|settings| settings.blockers.push((env.pid(), is_normal)));
    settle(env).await;
}

pub fn unblock(blocker: Blocker) {
    change(|Settings { blockers, .. }| {
        blockers.iter().position(|it| *it == blocker).map(|index| blockers.remove(index));
    });
}

#[inline]
pub(super) fn is_active(core: usize) -> bool {
    core < ACTIVE.load(Relaxed)
}

/// How many of the cores that are asleep or not started must stay so.
pub(super) fn idle_for_good() -> usize {
    (SHARED.cores().len() - active()).saturating_sub(PARKED.load(Relaxed))
}

pub(super) fn parked() -> usize {
    PARKED.load(Relaxed)
}

pub(super) fn park(core: usize, is_done: &dyn Fn() -> bool) {
    let mut settings = SETTINGS.lock();
    PARKED.fetch_add(1, Relaxed);
    CHANGED.wait_while(&mut settings, |_| !is_active(core) && !is_done());
    PARKED.fetch_sub(1, Relaxed);
}

/// Has each parked scheduler ask again whether it is done.
pub(super) fn rouse() {
    if !is_active(SHARED.cores().len() - 1) {
        change(|_| ());
    }
}
