//! Mutexes, condition variables and reader-writer locks.

use std::ffi::{CString, c_char};
use std::mem::forget;

use joist_sys::Errno;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::ffi::Held;
use crate::prelude::*;

pub struct Named<T> {
    lock: T,
    name: CString,
}

macro_rules! lock_types {
    ($($type:ty: $create:ident $destroy:ident $name:ident,)*) => {
        api! {$(
            fn $create(name: Text) -> Held<Named<$type>> {
                Held::new(Named { lock: Default::default(), name: name.get().into() })
            }

            fn $destroy(lock: Option<Held<Named<$type>>>) {
                lock.into_iter().for_each(Held::destroy);
            }

            fn $name(lock: Option<&Named<$type>>) -> *const c_char {
                lock.map_or(std::ptr::null(), |lock| lock.name.as_ptr())
            }
        )*}
    };
}

lock_types! {
    Mutex<()>: enif_mutex_create enif_mutex_destroy enif_mutex_name,
    Condvar: enif_cond_create enif_cond_destroy enif_cond_name,
    RwLock<()>: enif_rwlock_create enif_rwlock_destroy enif_rwlock_name,
}

fn hold_or_busy<Guard>(guard: Option<Guard>) -> c_int {
    guard.map(forget).map_or(Errno::EBUSY.number(), |()| 0)
}

api! {
    fn enif_mutex_lock(mutex: &Named<Mutex<()>>) {
        forget(mutex.lock.lock());
    }

    fn enif_mutex_trylock(mutex: &Named<Mutex<()>>) -> c_int {
        hold_or_busy(mutex.lock.try_lock())
    }

    fn enif_mutex_unlock(mutex: &Named<Mutex<()>>) {
        // SAFETY: the library holds the lock, whose guard was forgotten.
        unsafe { mutex.lock.force_unlock() };
    }

    fn enif_cond_signal(condition: &Named<Condvar>) {
        condition.lock.notify_one();
    }

    fn enif_cond_broadcast(condition: &Named<Condvar>) {
        condition.lock.notify_all();
    }

    fn enif_cond_wait(condition: &Named<Condvar>, mutex: &Named<Mutex<()>>) {
        // SAFETY: as for unlocking.
        let mut guard = unsafe { mutex.lock.make_guard_unchecked() };
        condition.lock.wait(&mut guard);
        forget(guard);
    }

    fn enif_rwlock_rlock(lock: &Named<RwLock<()>>) {
        forget(lock.lock.read());
    }

    fn enif_rwlock_tryrlock(lock: &Named<RwLock<()>>) -> c_int {
        hold_or_busy(lock.lock.try_read())
    }

    fn enif_rwlock_runlock(lock: &Named<RwLock<()>>) {
        // SAFETY: as for a mutex.
        unsafe { lock.lock.force_unlock_read() };
    }

    fn enif_rwlock_rwlock(lock: &Named<RwLock<()>>) {
        forget(lock.lock.write());
    }

    fn enif_rwlock_tryrwlock(lock: &Named<RwLock<()>>) -> c_int {
        hold_or_busy(lock.lock.try_write())
    }

    fn enif_rwlock_rwunlock(lock: &Named<RwLock<()>>) {
        // SAFETY: as for a mutex.
        unsafe { lock.lock.force_unlock_write() };
    }
}
