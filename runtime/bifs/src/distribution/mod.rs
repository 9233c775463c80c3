//! OTP's distribution protocol, beneath OTP's own `net_kernel` and `dist_util`.
//!
//! Those make the handshake, and then hand the connection's *controller* over: a socket, or a
//! process such as TLS's. From there on a sender encodes its signal into the connection's
//! [`output`], and whoever reads the socket decodes its [`input`] and delivers it.
//!
//! No lock of a connection is held while a signal is sent to a process, since an idle process
//! handles the signal in the sender's thread and may answer it.

mod connection;
mod controller;
mod incoming;
mod input;
mod links;
mod monitors;
pub mod nodes;
mod outgoing;
pub mod output;
mod protocol;
mod spawn;
pub mod subscriptions;
mod ties;
