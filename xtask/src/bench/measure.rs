//! The time and the peak memory of one run of a program.

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use crate::shell::Result;

pub struct Measurement {
    pub seconds: f64,
    pub megabytes: f64,
    pub output: Vec<u8>,
}

pub fn measure(command: &mut Command) -> Result<Measurement> {
    command.env("LC_ALL", "C.UTF-8").stdin(Stdio::null()).stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn()?;
    let mut output = Vec::new();
    child.stdout.take().expect("it was asked for").read_to_end(&mut output)?;
    let (status, usage) = wait(child)?;
    let seconds = start.elapsed().as_secs_f64();
    if status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Ok(Measurement { seconds, megabytes: usage.ru_maxrss as f64 * unit / 1e6, output })
}

/// The standard library's `wait` does not tell what the child used.
fn wait(child: Child) -> io::Result<(i32, libc::rusage)> {
    let (mut status, mut usage) = (0, MaybeUninit::uninit());
    // SAFETY: both pointers are to places of the types that `wait4` writes.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, usage.as_mut_ptr()) } < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: `wait4` succeeded, so it has filled this in.
    Ok((status, unsafe { usage.assume_init() }))
}
