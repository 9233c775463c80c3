//! Runs jobs side by side. Many suites mostly sleep, so there may be more of them than cores.

use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use crate::shell::Result;

const SAMPLE: Duration = Duration::from_millis(1500);

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Beyond one job for each core, another starts only while half a core is idle.
pub fn run<T: Sync>(items: &[T], most: usize, job: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let (queue, running) = (Mutex::new(items.iter()), AtomicUsize::new(0));
    let next = || {
        let mut queue = queue.lock().ok()?;
        let item = queue.next()?;
        while running.load(Relaxed) >= cores() && idle_cores() < 0.5 {}
        running.fetch_add(1, Relaxed);
        Some(item)
    };
    let work = || {
        while let Some(item) = next() {
            let outcome = job(item).map_err(|error| error.to_string());
            running.fetch_sub(1, Relaxed);
            outcome?;
        }
        Ok::<(), String>(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..most).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|it| Ok(it.join().expect("a job does not panic")?))
    })
}

fn idle_cores() -> f64 {
    // The second figure is the seconds that all cores together have been idle.
    let idle = || {
        let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
        uptime.split_whitespace().nth(1).and_then(|it| it.parse().ok()).unwrap_or(0.0)
    };
    let before: f64 = idle();
    thread::sleep(SAMPLE);
    (idle() - before) / SAMPLE.as_secs_f64()
}
