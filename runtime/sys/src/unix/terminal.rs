//! The raw mode of the terminal on standard input, and giving the terminal back as it was.
//!
//! Signal handlers restore the modes too, so all here is async-signal-safe but [`enter_raw_mode`].

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use libc::c_int;
use rustix::stdio::stdin;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, OutputModes};
use rustix::termios::{SpecialCodeIndex, Termios};

use super::{signal, termination};
use crate::Errno;

/// The signals whose default action ends or stops the program, and that a handler can replace.
const GUARDED: [c_int; 20] = [
    libc::SIGABRT,
    libc::SIGALRM,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGHUP,
    libc::SIGILL,
    libc::SIGINT,
    libc::SIGPIPE,
    libc::SIGPROF,
    libc::SIGQUIT,
    libc::SIGSEGV,
    libc::SIGSYS,
    libc::SIGTERM,
    libc::SIGTRAP,
    libc::SIGTSTP,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGVTALRM,
    libc::SIGXCPU,
    libc::SIGXFSZ,
];

/// The modes that the terminal had before it was first made raw.
static ORIGINAL: OnceLock<Termios> = OnceLock::new();

static STATE: AtomicU8 = AtomicU8::new(COOKED);
const COOKED: u8 = 0;
const RAW: u8 = 1;
/// The program is ending, and must not make the terminal raw again.
const ENDED: u8 = 2;
/// A thread is in [`change`].
const CHANGING: u8 = 3;

/// Turns off echo, line buffering and the translation of line ends. Keys that send signals still
/// do. A program in the background is stopped here until it is brought to the foreground.
pub fn enter_raw_mode() -> Result<(), Errno> {
    // A shell continues a stopped job so that it can act on SIGTERM. It must not stop again.
    if is_in_background() && signal::has_caught_sigterm() {
        return Ok(());
    }
    // This is what stops it. Until then, the modes are those of the shell's own line editor.
    rustix::io::retry_on_intr(|| termios::tcdrain(stdin())).map_err(Errno::from_rustix)?;
    let modes = termios::tcgetattr(stdin()).map_err(Errno::from_rustix)?;
    if ORIGINAL.set(modes).is_ok() {
        termination::set_terminal_restorer(restore_for_good);
    }
    change(RAW).map(drop)
}

pub fn leave_raw_mode() -> Result<(), Errno> {
    change(COOKED).map(drop)
}

pub fn is_raw() -> bool {
    STATE.load(Acquire) == RAW
}

/// From now on, a signal that ends or stops the program restores the terminal first.
pub fn guard_against_signals() {
    signal::replace_defaults(&GUARDED, restore_and_raise);
}

extern "C" fn restore_for_good() {
    // A terminal that has hung up has no modes to restore.
    let _ = change(ENDED);
}

extern "C" fn restore_and_raise(number: c_int) {
    let before = change(if number == libc::SIGTSTP { COOKED } else { ENDED });
    signal::raise_with_default_action(number);
    // It was stopped and has been continued, or else the system has discarded the stop.
    if before == Ok(RAW) && !is_in_background() {
        let _ = change(RAW);
    }
}

fn is_in_background() -> bool {
    termios::tcgetpgrp(stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
}

/// Gives the terminal the modes of a state, and returns the state before.
///
/// Signals are blocked meanwhile, so that no handler waits for its own thread, and so that SIGTTOU
/// cannot stop a program that ends in the background.
fn change(state: u8) -> Result<u8, Errno> {
    let Some(original) = ORIGINAL.get() else { return Ok(COOKED) };
    signal::with_all_blocked(|| {
        let before = loop {
            match STATE.swap(CHANGING, Acquire) {
                CHANGING => std::thread::yield_now(),
                before => break before,
            }
        };
        let set = |modes| termios::tcsetattr(stdin(), OptionalActions::Now, modes);
        let raw = made_raw(original.clone());
        let (outcome, after) = match (before, state) {
            (ENDED, _) => (Ok(()), ENDED),
            (_, RAW) => (set(&raw), RAW),
            (RAW, _) => (set(original), state),
            _ => (Ok(()), state),
        };
        STATE.store(after, Release);
        outcome.map(|()| before).map_err(Errno::from_rustix)
    })
}

fn made_raw(mut modes: Termios) -> Termios {
    modes.input_modes -= InputModes::ISTRIP | InputModes::ICRNL;
    modes.output_modes -= OutputModes::OPOST;
    modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
    modes.special_codes[SpecialCodeIndex::VMIN] = 1;
    modes.special_codes[SpecialCodeIndex::VTIME] = 0;
    modes
}
