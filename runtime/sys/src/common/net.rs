//! What is said of sockets: their options, messages and interfaces.

use std::ffi::c_int;
use std::net::IpAddr;

pub use super::address::{Address, Family};

/// How many slices one call takes.
pub const MAX_SLICES: usize = 1024;
/// Room for an `ifreq`.
pub const REQUEST_BYTES: usize = 64;

/// One item of ancillary data.
pub struct Control {
    pub level: i32,
    pub kind: i32,
    pub data: Vec<u8>,
}

pub struct Received {
    pub sender: Option<Address>,
    pub flags: i32,
    pub controls: Vec<Control>,
}

pub enum ResolveError {
    TryAgain,
    NotFound,
}

/// One address of an interface: either a hardware address, or an IP address and what goes with it.
#[derive(Clone, Default)]
pub struct Interface {
    pub name: Vec<u8>,
    pub index: u32,
    /// All the bits that [`constants`](crate::net::constants) names with `IFF_`.
    pub flags: u32,
    pub is_up: bool,
    pub is_broadcast: bool,
    pub is_loopback: bool,
    pub is_point_to_point: bool,
    pub is_running: bool,
    pub is_multicast: bool,
    pub hardware_address: Option<Vec<u8>>,
    pub address: Option<IpAddr>,
    pub netmask: Option<IpAddr>,
    pub broadcast_address: Option<IpAddr>,
    pub destination_address: Option<IpAddr>,
}

#[derive(Clone, Copy)]
pub enum SocketOption {
    ReuseAddress,
    ReusePort,
    ExclusiveAddress,
    KeepAlive,
    DontRoute,
    Broadcast,
    Linger,
    SendBuffer,
    ReceiveBuffer,
    Priority,
    BindToDevice,
    TypeOfService,
    TimeToLive,
    ReceiveTypeOfService,
    ReceiveTimeToLive,
    MulticastTimeToLive,
    MulticastLoop,
    MulticastInterface,
    AddMembership,
    DropMembership,
    TrafficClass,
    ReceiveTrafficClass,
    Ipv6Only,
    NoDelay,
    KeepCount,
    KeepInterval,
    KeepIdle,
    UserTimeout,
    NoPush,
    /// The ancillary data of what a stream has last received.
    PacketOptions,
}

/// The level and the number by which the kernel knows an option.
#[derive(Clone, Copy)]
pub struct OptionKey {
    pub(crate) level: c_int,
    pub(crate) number: c_int,
}

impl OptionKey {
    /// For an option that the Erlang program names by its numbers.
    #[inline]
    pub fn raw(level: i32, number: i32) -> Self {
        Self { level, number }
    }

    /// The item of ancillary data that gives one datagram this value of the option.
    pub fn control(self, value: i32) -> Control {
        Control { level: self.level, kind: self.number, data: value.to_ne_bytes().into() }
    }

    /// The value, if the item is about this option. Some come as one byte.
    pub fn value_in(self, control: &Control) -> Option<i32> {
        let value = match control.data[..] {
            [byte] => byte.into(),
            _ => i32::from_ne_bytes(*control.data.first_chunk()?),
        };
        ((control.level, control.kind) == (self.level, self.number)).then_some(value)
    }
}

/// The value of [`SocketOption::Linger`].
pub fn encode_linger(is_on: bool, seconds: i32) -> Vec<u8> {
    [c_int::from(is_on), seconds].map(c_int::to_ne_bytes).as_flattened().into()
}

pub fn decode_linger(value: &[u8]) -> Option<(bool, i32)> {
    let (is_on, rest) = value.split_first_chunk()?;
    Some((c_int::from_ne_bytes(*is_on) != 0, c_int::from_ne_bytes(*rest.first_chunk()?)))
}
