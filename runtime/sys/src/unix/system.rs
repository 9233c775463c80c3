//! What machine the program runs on, and how much of it the program uses.

use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use rustix::system::uname;
use rustix::time::{ClockId, clock_gettime};

pub use super::kernel::PLATFORM;
use super::kernel::{PREEMPTIONS_OF, RESIDENT_UNITS_IN_KIB};

/// The first element of `os:type()`.
pub const FAMILY: &str = "unix";

/// Such as `Linux`.
pub fn kernel_name() -> String {
    uname().sysname().to_string_lossy().into_owned()
}

/// Such as `6.1.0-18-amd64`.
pub fn kernel_release() -> String {
    uname().release().to_string_lossy().into_owned()
}

pub fn host_name() -> Vec<u8> {
    uname().nodename().to_bytes().into()
}

/// `None` if there is no limit.
pub fn open_file_limit() -> Option<u64> {
    getrlimit(Resource::Nofile).current
}

/// Timed waits are as exact as they can be already.
pub fn sharpen_timers() {}

/// The root certificates in the system's store. Here they lie in files instead.
pub fn stored_certificates() -> std::io::Result<Vec<Vec<u8>>> {
    Err(crate::Errno::ENOTSUP.into())
}

/// The processor time that all threads have used.
pub fn cpu_time() -> Duration {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn usage_of(who: libc::c_int) -> libc::rusage {
    // SAFETY: the record holds only integers, and the call only fills it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

/// How often the calling thread has had to give up its processor. Only Linux tells threads apart.
pub fn preemptions() -> u64 {
    usage_of(PREEMPTIONS_OF).ru_nivcsw as u64
}

pub fn peak_resident_kib() -> usize {
    usage_of(libc::RUSAGE_SELF).ru_maxrss as usize / RESIDENT_UNITS_IN_KIB
}
