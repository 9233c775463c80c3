//! Processes and ports. An `ErlNifPid` and an `ErlNifPort` are each just their term.

use std::mem::MaybeUninit;

use joist_bifs::for_nifs::iodata_bytes;
use joist_vm::Env;
use joist_vm::actor::port::{self, Port};
use joist_vm::actor::{self, Pid, registry, request};

use crate::prelude::*;

pub fn live_process(pid: &Word) -> Option<Pid> {
    Pid::from_term(pid.term()).filter(|pid| actor::is_alive(*pid))
}

/// A dirty NIF goes on after its process is killed, but can then reach no other.
fn has_lost_its_process(env: NifEnv) -> bool {
    env.get().is_some_and(|env| matches!(env.caller, Caller::Dirty(pid) if !actor::is_alive(pid)))
}

fn whereis(env: NifEnv, name: Word) -> Option<Term<'static>> {
    let name = name.term().as_atom().filter(|_| !has_lost_its_process(env))?;
    Some(registry::whereis(name)?.term())
}

/// A port takes commands in its owner's name.
fn command<'p>(env: Env<'p>, port: Port, data: Term<'p>) -> Option<()> {
    let message = env.tuple(&[port::owner(port)?.term(), env.tuple(&[atom!("command"), data])]);
    port::driver(port).map(|driver| driver.message(env, port, message))
}

fn send_command(env: NifEnv, port: Port, data: Term<'static>) -> Option<()> {
    let bytes = iodata_bytes(data).filter(|_| !has_lost_its_process(env))?;
    if let Some(Caller::Process(process)) = env.get().map(|env| env.caller) {
        return command(process, port, process.binary(&bytes));
    }
    let bytes = bytes.into_owned();
    request::run_on(port::owner(port)?, move |owner| {
        _ = command(owner, port, owner.binary(&bytes))
    });
    Some(())
}

api! {
    fn enif_self(env: NifEnv, pid: &mut MaybeUninit<Word>) -> Option<&mut Word> {
        Some(pid.write(env.pid()?.term().into()))
    }

    fn enif_get_local_pid(_: NifEnv, term: Word, pid: Out<Word>) -> Flag {
        pid.give(term.term().as_pid().map(|_| term))
    }

    fn enif_get_local_port(_: NifEnv, term: Word, port: Out<Word>) -> Flag {
        port.give(term.term().as_port().map(|_| term))
    }

    fn enif_set_pid_undefined(pid: Out<Word>) {
        pid.set(atom!("undefined").into());
    }

    fn enif_is_pid_undefined(pid: &Word) -> Flag {
        (pid.term() == atom!("undefined")).into()
    }

    fn enif_is_current_process_alive(env: NifEnv) -> Flag {
        env.pid().is_some_and(actor::is_alive).into()
    }

    fn enif_is_process_alive(_: NifEnv, pid: &Word) -> Flag {
        live_process(pid).is_some().into()
    }

    fn enif_is_port_alive(_: NifEnv, port: &Word) -> Flag {
        Port::from_term(port.term()).and_then(port::owner).is_some().into()
    }

    fn enif_whereis_pid(env: NifEnv, name: Word, pid: Out<Word>) -> Flag {
        pid.give(whereis(env, name).filter(|found| found.is_pid()))
    }

    fn enif_whereis_port(env: NifEnv, name: Word, port: Out<Word>) -> Flag {
        port.give(whereis(env, name).filter(|found| found.is_port()))
    }

    fn enif_send(env: NifEnv, to: &Word, message_env: NifEnv, message: Word) -> Flag {
        let Some(pid) = live_process(to).filter(|_| !has_lost_its_process(env)) else {
            return false.into();
        };
        actor::send(pid, message.term());
        // On OTP the message takes the environment's terms with it, and so its resources.
        message_env.get().inspect(|env| env.clear());
        true.into()
    }

    fn enif_port_command(env: NifEnv, port: &Word, _: NifEnv, data: Word) -> Flag {
        let port = Port::from_term(port.term());
        port.and_then(|port| send_command(env, port, data.term())).is_some().into()
    }
}
