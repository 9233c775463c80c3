//! Checks the allocator, and the wrappers that convert values, against the real system.

#![cfg(all(unix, not(miri)))]

use std::io::Read;
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use joist_sys::allocator::{self, Allocator};
use joist_sys::descriptor::{AsDescriptor, Direction, pipe};
use joist_sys::net::{self, Family, Socket, SocketOption};
use joist_sys::poll::{Selector, Source};
use joist_sys::process::{self, Invocation, Program};
use joist_sys::signal::{self, Action, Signal, SignalSet};
use joist_sys::{Errno, math};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[test]
fn a_block_keeps_its_contents_through_every_size_class_and_on_another_thread() {
    let is_intact =
        |block: &[u8]| block.iter().enumerate().all(|(at, byte)| *byte == (at % 251) as u8);
    let sizes: Vec<usize> = (0..=22).flat_map(|power| [1 << power, (1 << power) + 1]).collect();
    let (mut block, mut copies) = (Vec::new(), Vec::new());
    for size in sizes.iter().chain(sizes.iter().rev()).copied() {
        block.reserve_exact(size.saturating_sub(block.len()));
        block.extend((block.len()..size).map(|at| (at % 251) as u8));
        block.truncate(size);
        block.shrink_to_fit();
        copies.push(block.clone());
    }
    assert!(allocator::in_use() >= 4 << 22);
    let checker = std::thread::spawn(move || copies.into_iter().all(|copy| is_intact(&copy)));
    assert!(checker.join().unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn an_option_that_would_write_past_its_buffer_is_refused() {
    let socket = Socket::new(Family::Ipv4, false).unwrap();
    let read = |number| socket.option(net::OptionKey::raw(libc::SOL_SOCKET, number), vec![0; 16]);
    assert!(read(libc::SO_TYPE).is_ok() && read(libc::SO_GET_FILTER).is_err());
}

#[test]
fn a_child_gets_the_default_action_only_for_the_listed_signals() {
    signal::set_action(Signal::USR1, Action::Ignore);
    signal::set_action(Signal::USR2, Action::Ignore);
    let script = b"sh -c 'kill -USR1 $$; echo ignored; kill -USR2 $$; echo survived'";
    let mut program = Program::new(Invocation::Line(script), Vec::new(), None).unwrap();
    program.default_signals = SignalSet::EMPTY.with(Signal::HUP).with(Signal::USR2);
    let (reader, writer) = pipe(Direction::Read).unwrap();
    let child = process::launch(program, &[(writer.as_descriptor(), 1)]).unwrap();
    drop(writer);
    let mut output = String::new();
    reader.into_file().unwrap().read_to_string(&mut output).unwrap();
    assert_eq!(output, "ignored\n");
    assert!(process::wait_for_any_child() == Some(child));
    assert_eq!(child.try_wait(), Some(Ok(128 + libc::SIGUSR2)));
}

#[test]
fn a_datagram_causes_an_event_and_names_its_sender() {
    let socket = Socket::new(Family::Ipv4, false).unwrap();
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
    let (address, descriptor) = (socket.local_address().unwrap(), socket.as_descriptor());
    let mut buffer = [MaybeUninit::uninit(); 16];
    descriptor.set_nonblocking().unwrap();
    assert_eq!(descriptor.read(&mut buffer), Err(Errno::EAGAIN));
    socket.send_to(b"hello", &address).unwrap();
    assert!(descriptor.wait_until_ready(Direction::Read, None));

    let (mut selector, registry) = Selector::new(4).unwrap();
    registry.register(&Source::new(descriptor), 7).unwrap();
    let mut events = selector.wait(Some(Duration::ZERO)).unwrap();
    assert!(events.any(|(token, readiness)| token == 7 && readiness.readable));
    let (bytes, sender) = socket.receive_from(&mut buffer).unwrap();
    assert_eq!((bytes, sender.as_internet()), (&b"hello"[..], address.as_internet()));
}

#[test]
fn linger_survives_the_kernel() {
    let (socket, key) = (Socket::new(Family::Ipv4, true).unwrap(), SocketOption::Linger.key());
    socket.set_option(key.unwrap(), &net::encode_linger(true, 5)).unwrap();
    let value = socket.option(key.unwrap(), vec![0; 32]).unwrap();
    assert_eq!(net::decode_linger(&value), Some((true, 5)));
}

#[test]
fn the_loopback_interface_has_its_address() {
    let interfaces = net::interfaces().unwrap();
    let loopback = interfaces.iter().find(|it| it.address == Some(Ipv4Addr::LOCALHOST.into()));
    assert!(loopback.is_some_and(|it| it.is_loopback && it.netmask.is_some()));
}

#[test]
fn math_reaches_the_c_library() {
    assert_eq!([math::erf(0.0), math::erfc(0.0), math::acosh(1.0)], [0.0, 1.0, 0.0]);
}
