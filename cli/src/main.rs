//! The `joist` command.

fn main() -> std::process::ExitCode {
    joist::main()
}
