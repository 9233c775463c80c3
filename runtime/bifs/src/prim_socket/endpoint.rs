//! A socket of the module `socket`: its owner, and the processes that wait their turn at it.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io;
use std::sync::Arc;

use joist_sys::Errno;
use joist_sys::descriptor::AsDescriptor;
use joist_sys::net::Socket;
use joist_sys::poll::Readiness;
use joist_term::foreign_reader;
use joist_vm::actor::{self, Pid, exit, registry};
use joist_vm::scheduler;
use parking_lot::{Mutex, MutexGuard};

use crate::prelude::*;
use crate::support::errno;
use crate::support::poller::{Registration, Watcher};

const TAG: Atom = atom!("$socket");
pub const CLOSED: Atom = atom!("closed");

/// The endpoints that each process owns or has waited at, for when it ends.
static BY_PROCESS: Mutex<BTreeMap<(Pid, u64), Arc<Endpoint>>> = Mutex::new(BTreeMap::new());

pub struct Endpoint {
    id: u64,
    state: Mutex<State>,
}

/// A kind of operation. One process at a time has its turn, which may span several calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Read,
    Accept,
    Write,
    Connect,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Read, Self::Accept, Self::Write, Self::Connect];
}

struct Waiter {
    pid: Pid,
    handle: OwnedTerm,
    /// Whether it is still to be told that the socket is ready.
    is_armed: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub tries: u64,
    pub waits: u64,
    pub failures: u64,
    pub packets: u64,
    pub bytes: u64,
    pub largest: u64,
    /// The bytes of the packet that is under way.
    so_far: u64,
}

impl Counters {
    pub fn add(&mut self, bytes: usize, ends_packet: bool) {
        self.bytes += bytes as u64;
        self.so_far += bytes as u64;
        if ends_packet {
            self.packets += 1;
            self.largest = self.largest.max(std::mem::take(&mut self.so_far));
        }
    }
}

#[derive(Default)]
pub struct State {
    registration: Option<Registration>,
    /// Absent once it has closed.
    pub socket: Option<Socket>,
    /// `{'$socket', Reference}`, while it is open.
    name: OwnedTerm,
    pub owner: Option<Pid>,
    known: Vec<Pid>,
    /// By lane. The first has the turn.
    waiters: [VecDeque<Waiter>; 4],
    pub counters: [Counters; 4],
    pub is_stream: bool,
    /// What it has been through, such as `bound`.
    pub history: Vec<Atom>,
    /// What `joist_socket_options` keeps with it, some of which is read here.
    pub settings: Vec<(Atom, OwnedTerm)>,
    /// How many reads in a row have filled their buffer.
    pub full_reads: usize,
    /// The file that is being sent.
    pub file: Option<Arc<File>>,
}

/// What an operation leaves of its caller's turn, with its result.
pub enum Turn<'p> {
    Over(Term<'p>),
    /// The caller calls again at once.
    Kept(Term<'p>),
    /// The caller is told when to call again.
    Waiting(Term<'p>),
}

impl Endpoint {
    /// Gives its reference.
    pub fn open<'p>(
        env: Env<'p>,
        socket: Socket,
        settings: Vec<(Atom, OwnedTerm)>,
    ) -> io::Result<Term<'p>> {
        let is_stream = socket.is_stream()?;
        socket.as_descriptor().set_nonblocking()?;
        let state = State { socket: Some(socket), is_stream, settings, ..State::default() };
        let endpoint = Arc::new(Self { id: env.new_id(), state: Mutex::new(state) });
        let reference = env.resource(endpoint.id, endpoint.clone(), size_of::<Self>());
        let mut state = endpoint.lock();
        (state.name, state.owner) = (env.tuple(&[TAG, reference]).into(), Some(env.pid()));
        endpoint.follow(&mut state, env.pid());
        state.tell_registry(atom!("add"));
        Ok(reference)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Gives `false` if the process has ended.
    pub fn follow(self: &Arc<Self>, state: &mut State, pid: Pid) -> bool {
        if state.known.contains(&pid) {
            return true;
        }
        BY_PROCESS.lock().insert((pid, self.id), self.clone());
        let is_alive = exit::add_hook_to(pid, forget);
        match is_alive {
            true => state.known.push(pid),
            false => drop(BY_PROCESS.lock().remove(&(pid, self.id))),
        }
        is_alive
    }

    /// Runs an operation if it is the caller's turn, and otherwise has the caller wait for that.
    /// With the handle `zero` it never waits.
    pub fn take_turn<'p>(
        self: &Arc<Self>,
        env: Env<'p>,
        (lane, handle): (Lane, Term<'p>),
        operation: impl FnOnce(&mut State, &Socket) -> Result<Turn<'p>, Atom>,
    ) -> NativeResult<'p> {
        let (mut state, index, pid) = (self.lock(), lane as usize, env.pid());
        let may_wait = handle != atom!("zero");
        let waiter = |is_armed| Waiter { pid, handle: handle.into(), is_armed };
        if state.waiters[index].front().is_some_and(|first| first.pid != pid) {
            if state.waiters[index].iter().any(|it| it.pid == pid) {
                return Err(invalid_state(env.heap()));
            } else if !may_wait {
                return Ok(atom!("timeout"));
            }
            self.follow(&mut state, pid);
            state.waiters[index].push_back(waiter(true));
            return Ok(atom!("select"));
        }
        let Some(socket) = state.socket.take() else { return Ok(errno::error(env.heap(), CLOSED)) };
        state.counters[index].tries += 1;
        let outcome = operation(&mut state, &socket);
        state.socket = Some(socket);
        let outcome = match outcome {
            Err(atom!("eagain")) if may_wait => Ok(Turn::Waiting(atom!("select"))),
            Err(atom!("eagain")) => Ok(Turn::Over(atom!("timeout"))),
            other => other,
        };
        state.waiters[index].pop_front();
        Ok(match outcome {
            Ok(Turn::Over(result)) => {
                state.arm(lane);
                result
            }
            Ok(Turn::Kept(result)) => {
                self.follow(&mut state, pid);
                state.waiters[index].push_front(waiter(false));
                result
            }
            Ok(Turn::Waiting(result)) => match self.watch(&mut state) {
                Ok(()) => {
                    self.follow(&mut state, pid);
                    state.counters[index].waits += 1;
                    state.waiters[index].push_front(waiter(true));
                    state.arm(lane);
                    result
                }
                Err(error) => errno::error(env.heap(), errno::name(&error)),
            },
            Err(reason) => {
                state.counters[index].failures += 1;
                state.abort(lane, reason);
                errno::error(env.heap(), reason)
            }
        })
    }

    fn watch(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        if state.registration.is_none() {
            let socket = state.socket.as_ref().ok_or(Errno::EBADF)?;
            state.registration = Some(Registration::new(socket.as_descriptor(), self.clone())?);
            state.history.push(atom!("selected"));
        }
        Ok(())
    }

    /// Gives the socket, which closes as it is dropped.
    pub fn close(&self) -> Option<Socket> {
        let mut state = self.lock();
        let socket = state.socket.take()?;
        Lane::ALL.into_iter().for_each(|lane| state.abort(lane, CLOSED));
        state.tell_registry(atom!("del"));
        (state.registration, state.file, state.owner) = (None, None, None);
        state.name = OwnedTerm::NIL;
        let known = std::mem::take(&mut state.known).into_iter();
        known.for_each(|pid| drop(BY_PROCESS.lock().remove(&(pid, self.id))));
        Some(socket)
    }
}

pub fn invalid_state(heap: Heap<'_>) -> Failure<'_> {
    Failure::tagged(heap, atom!("invalid"), atom!("state"))
}

/// An exit hook.
fn forget(pid: Pid) {
    let range = (pid, 0)..=(pid, u64::MAX);
    let endpoints: Vec<_> = BY_PROCESS.lock().extract_if(range, |_, _| true).collect();
    for (_, endpoint) in endpoints {
        let mut state = endpoint.lock();
        state.known.retain(|known| *known != pid);
        for lane in Lane::ALL {
            state.waiters[lane as usize].retain(|waiter| waiter.pid != pid);
            state.arm(lane);
        }
        if state.owner == Some(pid) {
            drop(state);
            let lingering = endpoint.close().filter(Socket::lingers);
            lingering.into_iter().for_each(|socket| scheduler::spawn_blocking(|| drop(socket)));
        }
    }
}

impl State {
    pub fn setting(&self, name: Atom) -> Option<Foreign<'_>> {
        Some(self.settings.iter().find(|it| it.0 == name)?.1.term())
    }

    pub fn is_set(&self, name: Atom) -> bool {
        self.setting(name).is_some_and(|value| value == atom!("true"))
    }

    pub fn note(&mut self, event: Atom) {
        if !self.history.contains(&event) {
            self.history.push(event);
        }
    }

    pub fn waiting(&self, lane: Lane) -> usize {
        self.waiters[lane as usize].len()
    }

    pub fn has_turn(&self, lane: Lane, pid: Pid) -> bool {
        self.waiters[lane as usize].front().is_some_and(|first| first.pid == pid)
    }

    pub fn tell_registry(&self, change: Atom) {
        let registry = registry::resolve(atom!("socket_registry"));
        if let Some(registry) = registry.filter(|_| self.is_set(atom!("use_registry"))) {
            foreign_reader!(reader);
            scratch_heap!(heap);
            actor::send(registry, heap.tuple(&[TAG, change, reader.read(&self.name)]));
        }
    }

    /// Events come only at a change, so one is asked for in case the socket is ready already.
    fn arm(&self, lane: Lane) {
        if self.waiters[lane as usize].front().is_some_and(|first| first.is_armed) {
            self.registration.as_ref().inspect(|registration| registration.rearm());
        }
    }

    /// Gives `ok`, or `select_sent` if the waiter has been told already, or `not_found`.
    pub fn cancel(&mut self, lane: Lane, handle: Term<'_>) -> Atom {
        let waiters = &mut self.waiters[lane as usize];
        let place = waiters.iter().position(|waiter| waiter.handle.term().identical(handle));
        let cancelled = place.and_then(|place| waiters.remove(place));
        self.arm(lane);
        match cancelled {
            Some(Waiter { is_armed: true, .. }) => atom!("ok"),
            Some(_) => atom!("select_sent"),
            None => atom!("not_found"),
        }
    }

    fn abort(&mut self, lane: Lane, reason: Atom) {
        for waiter in std::mem::take(&mut self.waiters[lane as usize]) {
            if waiter.is_armed {
                foreign_reader!(reader);
                scratch_heap!(heap);
                let detail = heap.tuple(&[reader.read(&waiter.handle), reason]);
                let message = [TAG, reader.read(&self.name), atom!("abort"), detail];
                actor::send(waiter.pid, heap.tuple(&message));
            }
        }
    }
}

impl Watcher for Endpoint {
    fn ready(&self, Readiness { readable, writable, urgent, .. }: Readiness) {
        let State { waiters, name, .. } = &mut *self.lock();
        let by_lane = [readable || urgent, readable, writable, writable];
        for (waiters, _) in waiters.iter_mut().zip(by_lane).filter(|(_, is_ready)| *is_ready) {
            if let Some(first) = waiters.front_mut().filter(|first| first.is_armed) {
                first.is_armed = false;
                foreign_reader!(reader);
                scratch_heap!(heap);
                let (name, handle) = (reader.read(&*name), reader.read(&first.handle));
                actor::send(first.pid, heap.tuple(&[TAG, name, atom!("select"), handle]));
            }
        }
    }
}
