//! References, the resources that some of them own, and the identifiers of other nodes.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use joist_abi::term::Kind;
use parking_lot::Mutex;

use super::Term;
use super::layout::{self, WORD_BYTES};
use crate::atom::Atom;
use crate::heap::{Heap, handle};

/// What a resource counts for towards the next collection, unless its maker adds more.
const RESOURCE_PRESSURE: usize = 512;

/// A local reference. Its number alone is its identity.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct Reference {
    pub id: u64,
    /// An immediate: the pid that an alias leads to, or else the empty list.
    pub owner: Term<'static>,
}

impl Reference {
    /// A number that no reference has had, and greater than all before it.
    #[inline]
    pub fn next_id() -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        NEXT.fetch_add(1, Ordering::Relaxed)
    }
}

/// What the handle of a resource holds.
#[derive(Clone)]
pub struct Resource {
    /// As bytes, since the heap is aligned to words only.
    id: [u8; 8],
    value: Arc<dyn Any + Send + Sync>,
}

/// The resources whose numbers have left the heap as bytes or text, and may come back.
static PUBLISHED: Mutex<Published> = Mutex::new(Published { by_id: BTreeMap::new(), sweep_at: 0 });

struct Published {
    by_id: BTreeMap<u64, Weak<dyn Any + Send + Sync>>,
    /// The size at which those that have died are next forgotten.
    sweep_at: usize,
}

/// A pid, port or reference of another node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct External<'p> {
    pub node: Atom,
    pub creation: u32,
    /// Least significant first: a pid's number and serial, a port's low and high half, or a
    /// reference's words.
    pub numbers: &'p [u32],
}

impl<'p> Term<'p> {
    /// Any local reference, also one that owns a resource.
    #[inline]
    pub fn as_reference(self) -> Option<Reference> {
        match self.payload(Kind::Reference) {
            // SAFETY: the words of a reference are this record.
            Some(words) => Some(unsafe { words.as_ptr().cast::<Reference>().read() }),
            None => {
                Some(Reference { id: u64::from_ne_bytes(self.resource()?.id), owner: Term::NIL })
            }
        }
    }

    #[inline]
    fn resource(self) -> Option<&'p Resource> {
        // SAFETY: the object is a handle of that kind, and lives for `'p`.
        self.is_kind(Kind::Resource).then(|| unsafe { handle::value(layout::address(self.0)) })
    }

    /// What a reference owns, if that is a `T`.
    #[inline]
    pub fn as_resource<T: Any>(self) -> Option<&'p T> {
        self.resource()?.value.downcast_ref()
    }

    /// As [`Term::as_resource`], to be kept beyond the term.
    pub fn share_resource<T: Any + Send + Sync>(self) -> Option<Arc<T>> {
        self.resource()?.value.clone().downcast().ok()
    }

    /// Lets [`Heap::revive_reference`] find what this reference owns, if anything.
    pub fn publish_resource(self) {
        let Some(resource) = self.resource() else { return };
        let mut published = PUBLISHED.lock();
        if published.by_id.len() >= published.sweep_at {
            published.by_id.retain(|_, value| value.strong_count() > 0);
            published.sweep_at = 2 * published.by_id.len() + 16;
        }
        published.by_id.insert(u64::from_ne_bytes(resource.id), Arc::downgrade(&resource.value));
    }

    /// An external pid, port or reference; [`Term::kind`] says which.
    pub fn as_external(self) -> Option<External<'p>> {
        let kinds = Kind::ExternalReference..=Kind::ExternalPort;
        let words = self.payload(self.kind().filter(|kind| kinds.contains(kind))?)?;
        // SAFETY: the third word counts the numbers that follow it.
        let numbers = unsafe { std::slice::from_raw_parts(words[3..].as_ptr().cast(), words[2]) };
        Some(External { node: Term::immediate(words[0]), creation: words[1] as u32, numbers })
    }
}

impl Heap {
    #[inline]
    pub fn reference(&self, reference: Reference) -> Term<'_> {
        let (term, words) = self.boxed(Kind::Reference, size_of::<Reference>() / WORD_BYTES);
        // SAFETY: the object has the size of the record.
        unsafe { words.cast::<Reference>().write(reference) };
        term
    }

    #[inline]
    pub fn new_reference(&self) -> Term<'_> {
        self.reference(Reference { id: Reference::next_id(), owner: Term::NIL })
    }

    /// The reference with this number, owning `value`. The value is dropped, on any thread, once
    /// no heap and no [`OwnedTerm`](super::OwnedTerm) refers to it.
    pub fn resource(&self, id: u64, value: Arc<dyn Any + Send + Sync>) -> Term<'_> {
        self.add_pressure(RESOURCE_PRESSURE);
        self.handle(Kind::Resource, Resource { id: id.to_ne_bytes(), value })
    }

    /// A reference made from its number. It owns its published resource, if that is still alive.
    pub fn revive_reference(&self, reference: Reference) -> Term<'_> {
        let id = reference.id;
        let value = PUBLISHED.lock().by_id.get(&id).and_then(Weak::upgrade);
        value.map_or_else(|| self.reference(reference), |value| self.resource(id, value))
    }

    pub fn new_resource(&self, value: impl Any + Send + Sync) -> Term<'_> {
        self.resource(Reference::next_id(), Arc::new(value))
    }

    /// `kind` is that of an external pid, port or reference.
    pub fn external(&self, kind: Kind, external: External<'_>) -> Term<'_> {
        assert!((Kind::ExternalReference..=Kind::ExternalPort).contains(&kind));
        let External { node, creation, numbers } = external;
        let size = 3 + size_of_val(numbers).div_ceil(WORD_BYTES);
        let (term, words) = self.boxed(kind, size);
        // SAFETY: the object has three words and then room for the numbers.
        unsafe {
            words.write_bytes(0, size);
            words.cast::<[usize; 3]>().write([node.0, creation as usize, numbers.len()]);
            words.add(3).cast::<u32>().copy_from_nonoverlapping(numbers.as_ptr(), numbers.len());
        }
        term
    }
}
