//! Host name lookups, and this machine's name, network interfaces and root certificates.

use std::ffi::CString;
use std::net::IpAddr;

use joist_sys::net::{self, Family, Interface, ResolveError};
use joist_vm::scheduler;

use super::address::{ip_term, parse_ip};
use crate::prelude::*;
use crate::support::{errno, locale};

natives! {
    task "joist" "resolve_name" 2 => resolve_name;
    task "joist" "resolve_address" 1 => resolve_address;
    leaf "joist" "host_name" 0 => |env| {
        Ok(locale::decode(env.heap(), &joist_sys::system::host_name()))
    };
    leaf "joist" "interfaces" 0 => |env| {
        Ok(errno::reply(env.heap(), net::interfaces(), |all| {
            errno::ok(env.heap(), env.list(all.iter().map(|it| interface_term(env.heap(), it))))
        }))
    };
    task "joist" "stored_certificates" 0 => stored_certificates;
}

async fn stored_certificates(env: Env<'_>) -> NativeResult<'_> {
    let stored = scheduler::run_blocking(env, joist_sys::system::stored_certificates).await;
    Ok(errno::reply(env.heap(), stored, |all| {
        errno::ok(env.heap(), env.list(all.iter().map(|der| env.binary(der))))
    }))
}

/// `{ok, CanonicalName, Addresses}` or `{error, Reason}`.
fn reply(heap: Heap<'_>, found: Result<(CString, Vec<IpAddr>), ResolveError>) -> Term<'_> {
    match found {
        Ok((name, addresses)) => {
            let addresses = heap.list(addresses.into_iter().map(|ip| ip_term(heap, ip)));
            heap.tuple(&[atom!("ok"), locale::decode(heap, name.as_bytes()), addresses])
        }
        Err(ResolveError::TryAgain) => errno::error(heap, atom!("try_again")),
        Err(ResolveError::NotFound) => errno::error(heap, atom!("notfound")),
    }
}

async fn resolve_name<'p>(env: Env<'p>, name: Term<'p>, family: Term<'p>) -> NativeResult<'p> {
    let name = locale::encode(name).and_then(|name| CString::new(name).ok()).or_badarg()?;
    let family = if family == atom!("inet6") { Family::Ipv6 } else { Family::Ipv4 };
    let resolve = move || net::resolve_name(name, family);
    Ok(reply(env.heap(), scheduler::run_blocking(env, resolve).await))
}

async fn resolve_address<'p>(env: Env<'p>, ip: Term<'p>) -> NativeResult<'p> {
    let ip = parse_ip(ip).or_badarg()?;
    let resolve = move || Ok((net::resolve_address(ip)?, vec![ip]));
    Ok(reply(env.heap(), scheduler::run_blocking(env, resolve).await))
}

/// `{Name, Flags, Addresses, Index, AllFlags}`.
fn interface_term<'p>(heap: Heap<'p>, interface: &Interface) -> Term<'p> {
    let flags = [
        (atom!("up"), interface.is_up),
        (atom!("broadcast"), interface.is_broadcast),
        (atom!("loopback"), interface.is_loopback),
        (atom!("pointtopoint"), interface.is_point_to_point),
        (atom!("running"), interface.is_running),
        (atom!("multicast"), interface.is_multicast),
    ];
    let flags = heap.list(flags.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)));
    let [index, bits] = [interface.index, interface.flags].map(|number| heap.integer(number));
    heap.tuple(&[
        locale::decode(heap, &interface.name),
        flags,
        address_list(heap, interface),
        index,
        bits,
    ])
}

fn address_list<'p>(heap: Heap<'p>, interface: &Interface) -> Term<'p> {
    if let Some(bytes) = &interface.hardware_address {
        return heap.list([heap.tuple(&[atom!("hwaddr"), heap.byte_list(bytes, Term::NIL)])]);
    }
    let addresses = [
        (atom!("addr"), interface.address),
        (atom!("netmask"), interface.netmask),
        (atom!("broadaddr"), interface.broadcast_address),
        (atom!("dstaddr"), interface.destination_address),
    ];
    let pair = |(key, ip): (Atom, Option<IpAddr>)| Some(heap.tuple(&[key, ip_term(heap, ip?)]));
    heap.list(addresses.into_iter().filter_map(pair))
}
