//! Addresses and ancillary data, in the forms that `joist_socket_terms` converts to and from.

use std::net::SocketAddr;

use joist_sys::net::{Address, Control, Family};

use crate::prelude::*;
use crate::prim_inet::address::{ip_term, parse_internet, parse_path};

pub fn parse(address: Term<'_>) -> Option<Address> {
    match *address.as_tuple()? {
        [atom!("local"), path] => parse_path(path),
        [atom!("raw"), family, bytes] => Address::raw(family.as_integer()?, &bytes.as_binary()?),
        [ip, port] => parse_internet(ip, port, [Term::small(0); 2], Family::Ipv4),
        [ip, port, flow, scope] => parse_internet(ip, port, [flow, scope], Family::Ipv6),
        _ => None,
    }
}

pub fn term<'p>(heap: Heap<'p>, address: &Address) -> Term<'p> {
    match (address.as_internet(), address.family()) {
        (Some(SocketAddr::V6(it)), _) => {
            let numbers = [it.port().into(), it.flowinfo(), it.scope_id()];
            let ip = ip_term(heap, (*it.ip()).into());
            heap.tuple_concat(&[&[ip], &numbers.map(|number| heap.integer(number))])
        }
        (Some(it), _) => heap.tuple(&[ip_term(heap, it.ip()), heap.integer(it.port())]),
        (None, Some(_)) => heap.tuple(&[atom!("local"), heap.binary(&address.local_name())]),
        (None, None) => {
            let (family, bytes) = address.raw_parts();
            heap.tuple(&[atom!("raw"), heap.integer(family), heap.binary(bytes)])
        }
    }
}

/// Each is `{Level, Type, Data}`.
pub fn parse_controls(list: Term<'_>) -> Option<Vec<Control>> {
    let parse = |item: Term<'_>| {
        let [level, kind, data] = item.as_array()?;
        let data = data.as_binary().filter(|data| u16::try_from(data.len()).is_ok())?.into_owned();
        Some(Control { level: level.as_integer()?, kind: kind.as_integer()?, data })
    };
    list.iter().map(parse).collect()
}

pub fn controls_term<'p>(heap: Heap<'p>, controls: &[Control]) -> Term<'p> {
    heap.list(controls.iter().map(|Control { level, kind, data }| {
        heap.tuple(&[heap.integer(*level), heap.integer(*kind), heap.binary(data)])
    }))
}
