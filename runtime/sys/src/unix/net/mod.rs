//! Sockets, name resolution and network interfaces.

mod address;
mod interfaces;
mod options;
mod resolver;
mod socket;

pub use self::address::{Address, Family};
pub use self::interfaces::{Interface, interfaces};
pub use self::options::{OptionKey, SocketOption, decode_linger, encode_linger};
pub use self::resolver::{ResolveError, resolve_address, resolve_name};
pub use self::socket::Socket;
