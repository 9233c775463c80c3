//! Sockets, name resolution and network interfaces.

mod address;
pub(super) mod constants;
mod interfaces;
mod message;
mod options;
mod resolver;
mod socket;

pub use self::address::{Address, Family};
pub use self::constants::constants;
pub use self::interfaces::{Interface, interfaces};
pub use self::message::{Control, MAX_SLICES, REQUEST_BYTES, Received, decode_controls};
pub use self::options::{OptionKey, SocketOption, decode_linger, encode_linger};
pub use self::resolver::{ResolveError, resolve_address, resolve_name};
pub use self::socket::Socket;
