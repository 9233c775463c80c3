//! The natives beneath `prim_tty`. `joist_terminal_overrides` gives them the forms that each
//! release of OTP expects.

mod modes;
mod terminfo;
mod width;
