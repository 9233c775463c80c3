//! The signals that processes send each other.
