//! What is said of subprocesses.

/// How a program is named.
pub enum Invocation<'a> {
    /// A command line.
    Line(&'a [u8]),
    /// A path, which is not searched for, with the name that the program is told if it is another.
    File { path: &'a [u8], name: Option<&'a [u8]>, arguments: &'a [Vec<u8>] },
}
