//! Compiles Erlang programs to native executables.
