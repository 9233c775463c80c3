//! Converts the socket options that the kernel keeps to and from terms.

use std::io;
use std::net::{IpAddr, Ipv4Addr};

use joist_sys::Errno;
use joist_sys::net::{self, Control, Family, OptionKey, Socket, SocketOption};

use super::address::{ip_term, parse_ip};
use crate::prelude::*;

/// Room for any value that is read, unless the program says how much it wants.
pub const VALUE_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueType {
    Boolean,
    Integer,
    Linger,
    Interface,
    Membership,
    Name,
    Ancillary,
}

/// `None` also for an option that this system lacks.
fn describe(name: Term<'_>) -> Option<(OptionKey, ValueType)> {
    let (option, value_type) = named(name)?;
    Some((option.key()?, value_type))
}

fn named(name: Term<'_>) -> Option<(SocketOption, ValueType)> {
    Some(match name {
        atom!("reuseaddr") => (SocketOption::ReuseAddress, ValueType::Boolean),
        atom!("reuseport") | atom!("reuseport_lb") => (SocketOption::ReusePort, ValueType::Boolean),
        atom!("exclusiveaddruse") => (SocketOption::ExclusiveAddress, ValueType::Boolean),
        atom!("keepalive") => (SocketOption::KeepAlive, ValueType::Boolean),
        atom!("dontroute") => (SocketOption::DontRoute, ValueType::Boolean),
        atom!("broadcast") => (SocketOption::Broadcast, ValueType::Boolean),
        atom!("linger") => (SocketOption::Linger, ValueType::Linger),
        atom!("sndbuf") => (SocketOption::SendBuffer, ValueType::Integer),
        atom!("recbuf") => (SocketOption::ReceiveBuffer, ValueType::Integer),
        atom!("tos") => (SocketOption::TypeOfService, ValueType::Integer),
        atom!("ttl") => (SocketOption::TimeToLive, ValueType::Integer),
        atom!("recvtos") => (SocketOption::ReceiveTypeOfService, ValueType::Boolean),
        atom!("recvttl") => (SocketOption::ReceiveTimeToLive, ValueType::Boolean),
        atom!("multicast_ttl") => (SocketOption::MulticastTimeToLive, ValueType::Integer),
        atom!("multicast_loop") => (SocketOption::MulticastLoop, ValueType::Boolean),
        atom!("multicast_if") => (SocketOption::MulticastInterface, ValueType::Interface),
        atom!("add_membership") => (SocketOption::AddMembership, ValueType::Membership),
        atom!("drop_membership") => (SocketOption::DropMembership, ValueType::Membership),
        atom!("tclass") => (SocketOption::TrafficClass, ValueType::Integer),
        atom!("recvtclass") => (SocketOption::ReceiveTrafficClass, ValueType::Boolean),
        atom!("ipv6_v6only") => (SocketOption::Ipv6Only, ValueType::Boolean),
        atom!("nodelay") => (SocketOption::NoDelay, ValueType::Boolean),
        atom!("keepcnt") => (SocketOption::KeepCount, ValueType::Integer),
        atom!("keepintvl") => (SocketOption::KeepInterval, ValueType::Integer),
        atom!("keepidle") => (SocketOption::KeepIdle, ValueType::Integer),
        atom!("user_timeout") => (SocketOption::UserTimeout, ValueType::Integer),
        atom!("nopush") => (SocketOption::NoPush, ValueType::Boolean),
        atom!("priority") => (SocketOption::Priority, ValueType::Integer),
        atom!("bind_to_device") => (SocketOption::BindToDevice, ValueType::Name),
        atom!("pktoptions") => (SocketOption::PacketOptions, ValueType::Ancillary),
        _ => return None,
    })
}

pub fn is_known(name: Term<'_>) -> bool {
    describe(name).is_some()
}

/// An option and its value, as the kernel takes them.
pub struct Setting {
    key: OptionKey,
    value: Vec<u8>,
}

impl Setting {
    pub fn parse(name: Term<'_>, value: Term<'_>) -> Option<Self> {
        if name == atom!("raw") {
            let [level, number, value] = value.as_array()?;
            let key = OptionKey::raw(level.as_integer()?, number.as_integer()?);
            return Some(Self { key, value: value.as_binary()?.into_owned() });
        }
        let (key, value_type) = describe(name)?;
        Some(Self { key, value: encode(value_type, value)? })
    }

    pub fn apply(&self, socket: &Socket, family: Family) -> io::Result<()> {
        let key = if family == Family::Ipv6 { self.key.for_ipv6() } else { self.key };
        socket.set_option(key, &self.value).or_else(|error| match Errno::of(&error) {
            // As on OTP, an option that does not apply to this kind of socket is ignored.
            Some(error) if [Errno::ENOPROTOOPT, Errno::EOPNOTSUPP].contains(&error) => Ok(()),
            _ => Err(Errno::EINVAL.into()),
        })
    }
}

fn encode(value_type: ValueType, value: Term<'_>) -> Option<Vec<u8>> {
    match value_type {
        ValueType::Boolean => Some(i32::from(value.as_boolean()?).to_ne_bytes().into()),
        ValueType::Integer => Some(value.as_integer::<i32>()?.to_ne_bytes().into()),
        ValueType::Linger => {
            let [is_on, seconds] = value.as_array()?;
            Some(net::encode_linger(is_on.as_boolean()?, seconds.as_integer()?))
        }
        ValueType::Interface => match (value, parse_ip(value)) {
            (atom!("any"), _) => Some(Ipv4Addr::UNSPECIFIED.octets().into()),
            (atom!("loopback"), _) => Some(Ipv4Addr::LOCALHOST.octets().into()),
            (_, Some(IpAddr::V4(ip))) => Some(ip.octets().into()),
            (_, Some(IpAddr::V6(ip))) => Some(ip.octets().into()),
            (_, None) => encode(ValueType::Integer, value),
        },
        // A group, and then an interface by address, by index or by both.
        ValueType::Membership => {
            let parts = value.as_tuple().filter(|parts| matches!(parts.len(), 2 | 3))?;
            let parts = parts.iter().map(|&part| encode(ValueType::Interface, part));
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        ValueType::Name => Some(value.as_binary()?.into_owned()),
        ValueType::Ancillary => None,
    }
}

fn decode<'p>(heap: Heap<'p>, value_type: ValueType, bytes: &[u8]) -> Option<Term<'p>> {
    let integer = || Some(i32::from_ne_bytes(*bytes.first_chunk()?));
    match value_type {
        ValueType::Boolean => Some((integer()? != 0).into()),
        ValueType::Integer => Some(heap.integer(integer()?)),
        ValueType::Linger => {
            let (is_on, seconds) = net::decode_linger(bytes)?;
            Some(heap.tuple(&[is_on.into(), heap.integer(seconds)]))
        }
        ValueType::Interface => Some(ip_term(heap, IpAddr::from(*bytes.first_chunk::<4>()?))),
        ValueType::Membership => None,
        ValueType::Name => Some(heap.binary(bytes.strip_suffix(&[0]).unwrap_or(bytes))),
        ValueType::Ancillary => Some(ancillary_term(heap, &net::decode_controls(bytes))),
    }
}

/// The options that one datagram can have a value of.
const ANCILLARY: [Atom; 3] = [atom!("tos"), atom!("tclass"), atom!("ttl")];

pub fn parse_ancillary(list: Term<'_>) -> Option<Vec<Control>> {
    let parse = |item: Term<'_>| {
        let [name, value] = item.as_array()?;
        let (key, _) = describe(ANCILLARY.into_iter().find(|known| *known == name)?)?;
        Some(key.control(value.as_integer()?))
    };
    list.to_vec()?.into_iter().map(parse).collect()
}

pub fn ancillary_term<'p>(heap: Heap<'p>, controls: &[Control]) -> Term<'p> {
    let item = |control, name| {
        Some(heap.tuple(&[name, heap.integer(describe(name)?.0.value_in(control)?)]))
    };
    heap.list(
        controls.iter().filter_map(|it| ANCILLARY.into_iter().find_map(|name| item(it, name))),
    )
}

/// An option with its value, if the socket has it. It fails if there is no such option at all.
pub fn get<'p>(
    heap: Heap<'p>,
    socket: Option<&Socket>,
    name: Term<'p>,
) -> Result<Option<Term<'p>>, Errno> {
    if let Some([atom!("raw"), level, number, room]) = name.as_array() {
        let numbers = level.as_integer().zip(number.as_integer()).ok_or(Errno::EINVAL)?;
        let size = room.as_integer::<u16>().map(|size| vec![0; size.into()]);
        let room = size.or_else(|| Some(room.as_binary()?.into_owned())).ok_or(Errno::EINVAL)?;
        let key = OptionKey::raw(numbers.0, numbers.1);
        let value = socket.and_then(|socket| socket.option(key, room).ok());
        return Ok(
            value.map(|value| heap.tuple(&[atom!("raw"), level, number, heap.binary(&value)]))
        );
    }
    let (option, value_type) = named(name).ok_or(Errno::EINVAL)?;
    let value = socket.zip(option.key()).and_then(|(socket, key)| {
        let is_ipv6 = socket.local_address().ok()?.family() == Some(Family::Ipv6);
        socket.option(if is_ipv6 { key.for_ipv6() } else { key }, vec![0; VALUE_BYTES]).ok()
    });
    Ok(value.and_then(|value| Some(heap.tuple(&[name, decode(heap, value_type, &value)?]))))
}
