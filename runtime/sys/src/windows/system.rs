//! What machine the program runs on, and how much of it the program uses.

use std::io;
use std::time::Duration;

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::Media::timeBeginPeriod;
use windows_sys::Win32::Security::Cryptography::{
    CertCloseStore, CertEnumCertificatesInStore, CertOpenSystemStoreW,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemInformation::{
    ComputerNameDnsHostname, GetComputerNameExW, OSVERSIONINFOW,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

use super::local_time::{NANOSECONDS_IN_TICK, ticks};
use super::os_string;

/// The target triple without its architecture.
pub const PLATFORM: &str = "pc-windows-gnu";

/// The first element of `os:type()`.
pub const FAMILY: &str = "win32";

pub fn kernel_name() -> String {
    "NT".into()
}

/// Such as `10.0.19045`. Unlike `GetVersion`, the call does not depend on the program's manifest.
pub fn kernel_release() -> String {
    let size = size_of::<OSVERSIONINFOW>() as u32;
    let mut version = OSVERSIONINFOW { dwOSVersionInfoSize: size, ..Default::default() };
    // SAFETY: the record has the size that it states.
    unsafe { RtlGetVersion(&mut version) };
    format!("{}.{}.{}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber)
}

pub fn host_name() -> Vec<u8> {
    let mut name = [0; 256];
    let mut room = name.len() as u32;
    // SAFETY: the buffer has that length, which no name in DNS exceeds.
    unsafe { GetComputerNameExW(ComputerNameDnsHostname, name.as_mut_ptr(), &mut room) };
    os_string::into_bytes(os_string::from_wide(&name))
}

/// `None` if there is no limit.
pub fn open_file_limit() -> Option<u64> {
    None
}

/// Has timed waits end within a millisecond of their time. By default it is within 16.
pub fn sharpen_timers() {
    // SAFETY: the call has no precondition.
    unsafe { timeBeginPeriod(1) };
}

/// The processor time that all threads have used.
pub fn cpu_time() -> Duration {
    let mut times = [FILETIME::default(); 4];
    let [created, exited, kernel, user] = &mut times;
    // SAFETY: the call only fills the records.
    unsafe { GetProcessTimes(GetCurrentProcess(), created, exited, kernel, user) };
    Duration::from_nanos((ticks(*kernel) + ticks(*user)) * NANOSECONDS_IN_TICK)
}

/// Windows does not say how often a thread has had to give up its processor.
pub fn preemptions() -> u64 {
    0
}

pub fn peak_resident_kib() -> usize {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the record has that size.
    unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    counters.PeakWorkingSetSize / 1024
}

/// The root certificates in the system's store, in DER.
pub fn stored_certificates() -> io::Result<Vec<Vec<u8>>> {
    let mut certificates = Vec::new();
    // SAFETY: each entry is valid until the next call, which frees it.
    unsafe {
        let store = CertOpenSystemStoreW(0, os_string::to_wide("ROOT").as_ptr());
        if store.is_null() {
            return Err(io::Error::last_os_error());
        }
        let mut previous = std::ptr::null();
        while let Some(entry) = CertEnumCertificatesInStore(store, previous).as_ref() {
            let length = entry.cbCertEncoded as usize;
            certificates.push(std::slice::from_raw_parts(entry.pbCertEncoded, length).to_vec());
            previous = entry;
        }
        CertCloseStore(store, 0);
    }
    Ok(certificates)
}
