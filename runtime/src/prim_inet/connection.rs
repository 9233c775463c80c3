//! Binding, listening, accepting and connecting.

use std::io;

use joist_sys::Errno;

use super::options::{Active, Options};
use super::{Outcome, Phase, Socket, State, Waiter, address, operate};
use crate::actor::port::Port;
use crate::actor::{self, Pid};
use crate::prelude::*;
use crate::support::errno;

natives! {
    leaf "joist" "socket_bind" 2 => |process, socket, address| {
        operate(process, socket, |state| state.bind(process, address))
    };
    leaf "joist" "socket_listen" 2 => |process, socket, backlog| {
        operate(process, socket, |state| state.listen(backlog))
    };
    leaf "joist" "socket_accept" 2 => |process, socket, tag| {
        operate(process, socket, |state| state.accept(process, tag))
    };
    leaf "joist" "socket_connect" 3 => |process, socket, address, tag| {
        operate(process, socket, |state| state.connect(process, address, tag))
    };
    leaf "joist" "socket_name" 2 => |process, socket, side| {
        operate(process, socket, |state| {
            let descriptor = state.descriptor()?;
            let is_peer = side == atom!("peer");
            let name =
                if is_peer { descriptor.peer_address()? } else { descriptor.local_address()? };
            Ok(errno::ok(process, address::term(process, &name)))
        })
    };
}

impl State {
    fn bind<'p>(&mut self, heap: &'p Heap, address: Term<'_>) -> Outcome<'p> {
        self.descriptor()?.bind(&address::parse(address, self.family)?)?;
        self.phase = Phase::Bound;
        let [_, port] = address::parts(heap, &self.descriptor()?.local_address()?);
        Ok(errno::ok(heap, port))
    }

    fn listen<'p>(&mut self, backlog: Term<'_>) -> Outcome<'p> {
        self.descriptor()?.listen(backlog.as_integer().ok_or(Errno::EINVAL)?)?;
        self.phase = Phase::Listening;
        self.watch()?;
        Ok(atom!("ok"))
    }

    fn accept<'p>(&mut self, process: &'p Process, tag: Term<'_>) -> Outcome<'p> {
        if self.phase != Phase::Listening {
            return Err(Errno::EINVAL.into());
        }
        if self.callers.is_empty()
            && let Some(port) = self.try_accept(process.pid())?
        {
            return Ok(errno::ok(process, port.term()));
        }
        self.callers.push_back(Waiter::new(process, tag));
        Ok(atom!("wait"))
    }

    /// The new socket is passive, so that its owner gets no data before it gets the socket.
    fn try_accept(&self, owner: Pid) -> io::Result<Option<Port>> {
        let descriptor = loop {
            match self.descriptor()?.accept() {
                Ok(descriptor) => break descriptor,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => return Err(error),
            }
        };
        let options = Options { active: Active::No, ..self.options };
        Socket::open(owner, descriptor, self.family, true, Phase::Connected, options).map(Some)
    }

    pub(super) fn accept_for_waiters(&mut self) {
        while let Some(waiter) = self.callers.pop_front() {
            if !actor::is_alive(waiter.pid) {
                continue;
            }
            let Some(accepted) = self.try_accept(waiter.pid).transpose() else {
                return self.callers.push_front(waiter);
            };
            let heap = Heap::new();
            let outcome = accepted.map(|port| errno::ok(&heap, port.term())).map_err(Into::into);
            waiter.reply(&heap, self.port, outcome);
        }
    }

    fn connect<'p>(&mut self, process: &Process, address: Term<'_>, tag: Term<'_>) -> Outcome<'p> {
        match self.descriptor()?.connect(&address::parse(address, self.family)?) {
            Err(error) if Errno::of(&error) != Some(Errno::EINPROGRESS) => Err(error.into()),
            _ if self.is_stream && self.descriptor()?.peer_address().is_err() => {
                self.watch()?;
                self.phase = Phase::Connecting;
                self.callers.push_back(Waiter::new(process, tag));
                Ok(atom!("wait"))
            }
            _ => {
                self.watch()?;
                self.phase = Phase::Connected;
                Ok(atom!("ok"))
            }
        }
    }

    pub(super) fn finish_connecting(&mut self) {
        let Ok(descriptor) = self.descriptor() else { return };
        // An error that follows a successful connection is left for the first read.
        let outcome = match descriptor.peer_address() {
            Ok(_) => Ok(atom!("ok")),
            Err(_) => match descriptor.take_error() {
                Ok(None) => return,
                Ok(Some(error)) | Err(error) => Err(error.into()),
            },
        };
        self.phase = if outcome.is_ok() { Phase::Connected } else { Phase::Bound };
        if let Some(waiter) = self.callers.pop_front() {
            waiter.reply(&Heap::new(), self.port, outcome);
        }
    }
}
