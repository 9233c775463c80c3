//! Runs processes on threads.
