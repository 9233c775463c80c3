//! Standard streams, files, ports and sockets.

/// Writes out buffered standard output. It runs when memory is refused, so it must not allocate.
pub fn flush_output() {}
