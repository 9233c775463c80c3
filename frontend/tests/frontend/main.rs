//! The front end against small `.beam` files that are checked in, so that no OTP is needed.

mod damage;
mod reach;
mod translate;

use joist_frontend::Natives;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}.beam", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn natives() -> Natives {
    Natives::from_symbols([
        "joist.leaf.erlang:+/2",
        "joist.leaf.erlang:get/1",
        "joist.leaf.erlang:length/1",
        "joist.attempt.erlang:length/1",
        "joist.suspending.erlang:length/1",
        "joist.leaf.erlang:raise/3",
        "joist.suspending.erlang:apply/3",
        "joist.suspending.joist:wait/1",
        "memcpy",
    ])
}
