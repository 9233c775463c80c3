//! References, the resources that some of them own, and the identifiers of other nodes.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use joist_abi::term::{BYTE_TAG_BITS, Kind};
use parking_lot::Mutex;

use super::Term;
use super::layout::{self, WORD_BYTES};
use crate::atom::Atom;
use crate::heap::Heap;
use crate::heap::handle::{self, Held};

/// The bytes that each new resource counts towards the next collection, besides its own size.
const RESOURCE_PRESSURE: usize = 512;

/// A reference's id is split at these bits when it is printed or put in the external format.
pub const LOW_BITS: u32 = 18;
const HIGH_SHIFT: u32 = LOW_BITS + u32::BITS;
/// A printed or encoded pid has this many bits as its number, as on OTP, and the rest as its
/// serial.
pub const PID_NUMBER_BITS: u32 = 28;

/// A thread takes this many ids at a time, so that threads do not contend for the counter.
pub const IDS_AT_ONCE: u64 = 1024;

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// A local reference. Its number alone is its identity.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct Reference {
    pub id: u64,
    /// For an alias, the pid of its owner; otherwise `[]`.
    pub owner: Term<'static>,
}

impl Reference {
    /// A new id, greater than all earlier ones.
    #[inline]
    pub fn next_id() -> u64 {
        NEXT_ID.fetch_add(1, Ordering::Relaxed)
    }

    /// A new id that is greater than `earlier`. It is quicker than [`Reference::next_id`].
    #[inline]
    fn id_after(earlier: u64) -> u64 {
        thread_local!(static OWN: Cell<(u64, u64)> = const { Cell::new((0, 0)) });
        let (mut next, mut end) = OWN.get();
        if next == end || next <= earlier {
            next = NEXT_ID.fetch_add(IDS_AT_ONCE, Ordering::Relaxed);
            end = next + IDS_AT_ONCE;
        }
        OWN.set((next + 1, end));
        next
    }

    /// The three numbers in `#Ref<0.A.B.C>`. The high bits of the first hold an alias's owner, so
    /// that an alias still works after `list_to_ref`.
    pub fn to_printed(self) -> [u64; 3] {
        let owner = { self.owner }.as_pid().map_or(0, |pid| pid as u64 + 1);
        let high = owner << (u64::BITS - HIGH_SHIFT) | self.id >> HIGH_SHIFT;
        [high, u64::from((self.id >> LOW_BITS) as u32), self.id % (1 << LOW_BITS)]
    }

    pub fn from_printed([high, middle, low]: [u64; 3]) -> Option<Self> {
        let owner = match (high >> (u64::BITS - HIGH_SHIFT)).checked_sub(1) {
            Some(pid) => Term::pid_of_number(pid)?,
            None => Term::NIL,
        };
        let id = high << HIGH_SHIFT | middle << LOW_BITS | low;
        (middle >> u32::BITS == 0 && low >> LOW_BITS == 0).then_some(Self { id, owner })
    }

    /// Starts the ids at a random point, since programs store references as unique keys. Ids stay
    /// below 2^63, since the timer queue uses the upper half for keys of its own.
    pub fn seed_ids() {
        NEXT_ID.fetch_add(RandomState::new().hash_one(()) >> 2, Ordering::Relaxed);
    }
}

/// What the handle of a resource holds.
#[derive(Clone)]
pub(crate) struct Resource {
    /// As bytes, since the heap is aligned to words only.
    id: [u8; 8],
    value: Arc<dyn Any + Send + Sync>,
    /// About what dropping the value would free.
    pub bytes: usize,
}

/// The resources whose references have been encoded or printed, and may be decoded again.
static PUBLISHED: Mutex<Published> = Mutex::new(Published { by_id: BTreeMap::new(), sweep_at: 0 });

struct Published {
    by_id: BTreeMap<u64, (Weak<dyn Any + Send + Sync>, usize)>,
    /// The size of `by_id` at which dead entries are next removed.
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
    /// A local pid's number and serial.
    pub fn as_pid_parts(self) -> Option<[u32; 2]> {
        let whole = self.as_pid()? as u64;
        Some([(whole % (1 << PID_NUMBER_BITS)) as u32, (whole >> PID_NUMBER_BITS) as u32])
    }

    pub fn pid_of_parts([number, serial]: [u32; 2]) -> Option<Self> {
        let whole = u64::from(serial) << PID_NUMBER_BITS | u64::from(number);
        Self::pid_of_number(whole).filter(|_| number >> PID_NUMBER_BITS == 0)
    }

    /// `None` if a word has no room for it.
    pub fn pid_of_number(number: u64) -> Option<Self> {
        usize::try_from(number).ok().filter(|it| *it <= usize::MAX >> BYTE_TAG_BITS).map(Self::pid)
    }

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
            published.by_id.retain(|_, (value, _)| value.strong_count() > 0);
            published.sweep_at = 2 * published.by_id.len() + 16;
        }
        let entry = (Arc::downgrade(&resource.value), resource.bytes);
        published.by_id.insert(u64::from_ne_bytes(resource.id), entry);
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

impl<'p> Heap<'p> {
    #[inline]
    pub fn reference(self, reference: Reference) -> Term<'p> {
        // SAFETY: the words are written below.
        let (term, words) =
            unsafe { self.boxed(Kind::Reference, size_of::<Reference>() / WORD_BYTES) };
        // SAFETY: the object has the size of the record.
        unsafe { words.cast::<Reference>().write(reference) };
        term
    }

    /// A new id for a reference, greater than those that this heap has given before.
    #[inline]
    pub fn new_id(self) -> u64 {
        let last = &self.raw().last_id;
        last.update(Reference::id_after);
        last.get()
    }

    #[inline]
    pub fn new_reference(self) -> Term<'p> {
        self.reference(Reference { id: self.new_id(), owner: Term::NIL })
    }

    /// The reference with this number, owning `value`. The value is dropped, on any thread, once
    /// no heap and no [`OwnedTerm`](super::OwnedTerm) refers to it. The `bytes` that it holds
    /// hasten the collection of each heap that it reaches.
    pub fn resource(self, id: u64, value: Arc<dyn Any + Send + Sync>, bytes: usize) -> Term<'p> {
        self.raw().add_pressure(RESOURCE_PRESSURE + bytes);
        self.handle(Held::Resource(Resource { id: id.to_ne_bytes(), value, bytes }))
    }

    /// A reference made from its number. It owns its published resource, if that is still alive.
    pub fn revive_reference(self, reference: Reference) -> Term<'p> {
        let id = reference.id;
        let published = PUBLISHED.lock().by_id.get(&id).cloned();
        let alive =
            published.and_then(|(value, bytes)| Some(self.resource(id, value.upgrade()?, bytes)));
        alive.unwrap_or_else(|| self.reference(reference))
    }

    pub fn new_resource(self, value: impl Any + Send + Sync, bytes: usize) -> Term<'p> {
        self.resource(self.new_id(), Arc::new(value), bytes)
    }

    /// `kind` is that of an external pid, port or reference.
    pub fn external(self, kind: Kind, external: External<'_>) -> Term<'p> {
        assert!((Kind::ExternalReference..=Kind::ExternalPort).contains(&kind));
        let External { node, creation, numbers } = external;
        let size = 3 + size_of_val(numbers).div_ceil(WORD_BYTES);
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(kind, size) };
        // SAFETY: the object has three words and then room for the numbers.
        unsafe {
            words.write_bytes(0, size);
            words.cast::<[usize; 3]>().write([node.0, creation as usize, numbers.len()]);
            words.add(3).cast::<u32>().copy_from_nonoverlapping(numbers.as_ptr(), numbers.len());
        }
        term
    }
}
