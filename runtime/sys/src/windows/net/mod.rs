//! Sockets, name resolution and network interfaces. There are no local sockets, and no ancillary
//! data.

mod address;
mod constants;
mod interfaces;
mod message;
mod options;
mod resolver;
mod socket;
mod transfer;
mod watched;

pub use self::constants::constants;
pub use self::interfaces::interfaces;
pub use self::message::decode_controls;
pub use self::resolver::{resolve_address, resolve_name};
pub use self::socket::Socket;
pub(super) use self::watched::{Watched, close_all_streams};
pub use crate::common::net::*;

/// The standard library starts Winsock at its first use of a socket, which this is.
fn start_winsock() {
    static START: std::sync::Once = std::sync::Once::new();
    let open = || socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None);
    START.call_once(|| drop(open()));
}
