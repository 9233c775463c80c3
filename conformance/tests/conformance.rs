//! Runs every suite. `cargo xtask conformance` passes its arguments on to this program.

fn main() -> std::process::ExitCode {
    joist_conformance::main()
}
