//! Sockets, name resolution and network interfaces.

mod address;
pub(super) mod constants;
mod interfaces;
mod message;
mod options;
mod resolver;
mod socket;

pub use self::constants::constants;
pub use self::interfaces::interfaces;
pub use self::message::decode_controls;
pub use self::resolver::{resolve_address, resolve_name};
pub use self::socket::Socket;
pub use crate::common::net::*;
