//! Socket addresses to and from terms.

use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::os::unix::ffi::OsStrExt;

use rustix::io::Errno;
use socket2::{Domain, SockAddr};

use crate::io::locale;
use crate::prelude::*;

pub fn parse_ip(ip: Term<'_>) -> Option<IpAddr> {
    fn parts<T: TryFrom<i128>, const N: usize>(ip: Term<'_>) -> Option<[T; N]> {
        let parts = ip.as_array::<N>()?.into_iter().map(Term::as_integer);
        parts.collect::<Option<Vec<T>>>()?.try_into().ok()
    }
    parts::<u8, 4>(ip).map(IpAddr::from).or_else(|| parts::<u16, 8>(ip).map(IpAddr::from))
}

pub fn ip_term(heap: &Heap, ip: IpAddr) -> Term<'_> {
    match ip {
        IpAddr::V4(ip) => heap.tuple(&ip.octets().map(|part| heap.integer(part))),
        IpAddr::V6(ip) => heap.tuple(&ip.segments().map(|part| heap.integer(part))),
    }
}

/// `{local, Path}`, `{Ip, Port}` or `{Ip, Port, FlowInfo, ScopeId}`, where `Ip` may be `any` or
/// `loopback`.
pub fn parse(address: Term<'_>, domain: Domain) -> Result<SockAddr, Errno> {
    let parsed = match address.as_tuple() {
        Some(&[atom!("local"), path]) => parse_path(path),
        Some(&[ip, port]) => parse_internet(ip, port, [Term::small(0); 2], domain),
        Some(&[ip, port, flow, scope]) => parse_internet(ip, port, [flow, scope], domain),
        _ => None,
    };
    let parsed = parsed.ok_or(Errno::INVAL)?;
    if parsed.domain() == domain { Ok(parsed) } else { Err(Errno::AFNOSUPPORT) }
}

/// A binary may start with a zero, which makes it an abstract name.
fn parse_path(path: Term<'_>) -> Option<SockAddr> {
    let path = path.as_binary().or_else(|| locale::encode_string(path).map(Into::into))?;
    SockAddr::unix(OsStr::from_bytes(&path)).ok()
}

fn parse_internet(
    ip: Term<'_>,
    port: Term<'_>,
    [flow, scope]: [Term<'_>; 2],
    domain: Domain,
) -> Option<SockAddr> {
    let ip = match (ip, domain) {
        (atom!("any"), Domain::IPV6) => Ipv6Addr::UNSPECIFIED.into(),
        (atom!("any"), _) => Ipv4Addr::UNSPECIFIED.into(),
        (atom!("loopback"), Domain::IPV6) => Ipv6Addr::LOCALHOST.into(),
        (atom!("loopback"), _) => Ipv4Addr::LOCALHOST.into(),
        _ => parse_ip(ip)?,
    };
    let port = port.as_integer()?;
    Some(match ip {
        IpAddr::V4(_) => SocketAddr::new(ip, port).into(),
        IpAddr::V6(ip) => {
            SocketAddrV6::new(ip, port, flow.as_integer()?, scope.as_integer()?).into()
        }
    })
}

/// An address and a port, as a datagram's sender is given. A local address has the port 0.
pub fn parts<'p>(heap: &'p Heap, address: &SockAddr) -> [Term<'p>; 2] {
    if let Some(address) = address.as_socket() {
        return [ip_term(heap, address.ip()), heap.integer(address.port())];
    }
    let path = match (address.as_pathname(), address.as_abstract_namespace()) {
        (Some(path), _) => path.as_os_str().as_bytes().to_vec(),
        (None, Some(name)) => [&[0], name].concat(),
        (None, None) => Vec::new(),
    };
    [heap.tuple(&[atom!("local"), heap.binary(&path)]), Term::small(0)]
}

pub fn term<'p>(heap: &'p Heap, address: &SockAddr) -> Term<'p> {
    let [host, port] = parts(heap, address);
    if address.as_socket().is_some() { heap.tuple(&[host, port]) } else { host }
}
