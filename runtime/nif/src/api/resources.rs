//! Resources and their types.

use std::ptr;

use super::binaries::resource_of;
use crate::prelude::*;
use crate::resource::{Object, Resource};
use crate::resource_type::{self, Callbacks, Destructor, Down, DynamicCall, ResourceType, Stop};

/// The start of an `ErlNifResourceTypeInit`, which is all that it had before OTP 24.
#[repr(C)]
pub struct OldInit {
    destructor: Option<Destructor>,
    stop: Option<Stop>,
    down: Option<Down>,
}

#[repr(C)]
pub struct Init {
    old: OldInit,
    /// How many of the callbacks are set.
    members: c_int,
    dynamic_call: Option<DynamicCall>,
}

fn open(
    env: NifEnv,
    name: Text,
    callbacks: Callbacks,
    flags: c_int,
    tried: Out<c_int>,
) -> *const ResourceType {
    let name = Term::intern(&name.latin1()).ok();
    let open = |(library, name)| resource_type::open(library, name, callbacks, flags);
    let (kind, done) = env.library.zip(name).and_then(open).unwrap_or((ptr::null(), flags));
    tried.set(done);
    kind
}

api! {
    fn enif_open_resource_type(
        env: NifEnv,
        _module: Text,
        name: Text,
        destructor: Option<Destructor>,
        flags: c_int,
        tried: Out<c_int>,
    ) -> *const ResourceType {
        open(env, name, Callbacks { destructor, ..Callbacks::default() }, flags, tried)
    }

    fn enif_open_resource_type_x(
        env: NifEnv,
        name: Text,
        init: &OldInit,
        flags: c_int,
        tried: Out<c_int>,
    ) -> *const ResourceType {
        let OldInit { destructor, stop, down } = *init;
        open(env, name, Callbacks { destructor, stop, down, dynamic_call: None }, flags, tried)
    }

    fn enif_init_resource_type(
        env: NifEnv,
        name: Text,
        init: &Init,
        flags: c_int,
        tried: Out<c_int>,
    ) -> *const ResourceType {
        let callbacks = Callbacks {
            destructor: if init.members >= 1 { init.old.destructor } else { None },
            stop: if init.members >= 2 { init.old.stop } else { None },
            down: if init.members >= 3 { init.old.down } else { None },
            dynamic_call: if init.members >= 4 { init.dynamic_call } else { None },
        };
        open(env, name, callbacks, flags, tried)
    }

    fn enif_alloc_resource(kind: &ResourceType, size: usize) -> Object {
        Object::new(kind, size)
    }

    fn enif_keep_resource(object: Object) {
        object.keep();
    }

    fn enif_release_resource(object: Object) {
        object.release();
    }

    fn enif_sizeof_resource(object: Object) -> usize {
        object.header().size
    }

    fn enif_make_resource(env: NifEnv, object: Object) -> Word {
        object.term(env.heap()).into()
    }

    fn enif_get_resource(
        _: NifEnv,
        term: Word,
        kind: *const ResourceType,
        out: Out<Object>,
    ) -> Flag {
        let resource = term.term().as_resource().or_else(|| resource_of(term.term()));
        out.give(resource.map(|it| it.0).filter(|object| ptr::eq(&*object.header().kind, kind)))
    }

    /// Gives 0 if the call was made.
    fn enif_dynamic_resource_call(
        env: NifEnv,
        module: Word,
        name: Word,
        resource: Word,
        data: Pointer,
    ) -> c_int {
        let Some(Resource(object)) = resource.term().as_resource() else { return 1 };
        let kind = &object.header().kind;
        let (owner, is_named) =
            (kind.owner(), (kind.module, kind.name) == (module.term(), name.term()));
        let Some(call) = owner.callbacks.dynamic_call.filter(|_| is_named) else { return 1 };
        call(env, *object, data);
        0
    }
}
