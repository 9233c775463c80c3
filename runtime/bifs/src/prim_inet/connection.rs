//! Binding, listening, accepting and connecting.

use std::io;

use joist_sys::Errno;
use joist_vm::actor;
use joist_vm::actor::Pid;
use joist_vm::actor::port::Port;

use super::options::{Active, Options};
use super::{Outcome, Phase, Socket, State, Waiter, address, operate};
use crate::prelude::*;
use crate::support::errno;

natives! {
    leaf "joist" "socket_bind" 2 => |env, socket, address| {
        operate(env, socket, |state| state.bind(env.heap(), address))
    };
    leaf "joist" "socket_listen" 2 => |env, socket, backlog| {
        operate(env, socket, |state| state.listen(backlog))
    };
    leaf "joist" "socket_accept" 2 => |env, socket, tag| {
        operate(env, socket, |state| state.accept(env, tag))
    };
    leaf "joist" "socket_connect" 3 => |env, socket, address, tag| {
        operate(env, socket, |state| state.connect(env, address, tag))
    };
    leaf "joist" "socket_name" 2 => |env, socket, side| {
        operate(env, socket, |state| {
            let descriptor = state.descriptor()?;
            let is_peer = side == atom!("peer");
            let name =
                if is_peer { descriptor.peer_address()? } else { descriptor.local_address()? };
            Ok(errno::ok(env.heap(), address::term(env.heap(), &name)))
        })
    };
}

impl State {
    fn bind<'p>(&mut self, heap: Heap<'p>, address: Term<'_>) -> Outcome<'p> {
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

    fn accept<'p>(&mut self, env: Env<'p>, tag: Term<'_>) -> Outcome<'p> {
        if self.phase != Phase::Listening {
            return Err(Errno::EINVAL.into());
        }
        if self.callers.is_empty()
            && let Some(port) = self.try_accept(env.pid())?
        {
            return Ok(errno::ok(env.heap(), port.term()));
        }
        self.callers.push_back(Waiter::new(env, tag));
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
            scratch_heap!(heap);
            let outcome = accepted.map(|port| errno::ok(heap, port.term())).map_err(Into::into);
            waiter.reply(heap, self.port, outcome);
        }
    }

    fn connect<'p>(&mut self, env: Env<'_>, address: Term<'_>, tag: Term<'_>) -> Outcome<'p> {
        match self.descriptor()?.connect(&address::parse(address, self.family)?) {
            Err(error) if Errno::of(&error) != Some(Errno::EINPROGRESS) => Err(error.into()),
            _ if self.is_stream && self.descriptor()?.peer_address().is_err() => {
                self.watch()?;
                self.phase = Phase::Connecting;
                self.callers.push_back(Waiter::new(env, tag));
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
            scratch_heap!(heap);
            waiter.reply(heap, self.port, outcome);
        }
    }
}
