//! Resources: blocks of a library's memory that terms keep alive.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use joist_sys::exit::out_of_memory;
use joist_term::Reference;

use crate::api::monitors;
use crate::deferred::defer;
use crate::prelude::*;
use crate::resource_type::ResourceType;

/// The library's bytes follow it. It outlives the [`Resource`], since a destructor may use it.
#[repr(C, align(16))]
pub struct Header {
    resource: Weak<Resource>,
    pub kind: Arc<ResourceType>,
    /// That of the resource's reference.
    pub id: u64,
    pub size: usize,
}

/// The address by which a library knows a resource.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Object(NonNull<Header>);

// SAFETY: the header is `Send` and `Sync`, and the rest is the library's to guard.
unsafe impl Send for Object {}
// SAFETY: as above.
unsafe impl Sync for Object {}

/// Terms and the library each hold counts of its `Arc`.
pub struct Resource(pub Object);

fn layout(size: usize) -> Layout {
    let bytes = size.saturating_add(size_of::<Header>());
    Layout::from_size_align(bytes, align_of::<Header>()).unwrap_or_else(|_| out_of_memory())
}

impl Object {
    /// The library holds its one count.
    pub fn new(kind: &ResourceType, size: usize) -> Self {
        // SAFETY: the layout is not empty.
        let block = NonNull::new(unsafe { alloc::alloc(layout(size)) }.cast::<Header>());
        let block = block.unwrap_or_else(|| out_of_memory());
        // SAFETY: the block starts with room for a header.
        let object = Self(unsafe { block.add(1) });
        let resource = Arc::new(Resource(object));
        let (kind, id) = (kind.share(), Reference::next_id());
        // SAFETY: as above.
        unsafe { block.write(Header { resource: Arc::downgrade(&resource), kind, id, size }) };
        std::mem::forget(resource);
        object
    }

    #[inline]
    pub fn header(&self) -> &Header {
        // SAFETY: an object is used only until its destructor has returned.
        unsafe { self.0.sub(1).as_ref() }
    }

    /// `None` once it is being destroyed.
    pub fn resource(self) -> Option<Arc<Resource>> {
        self.header().resource.upgrade()
    }

    pub fn weak(self) -> Weak<Resource> {
        self.header().resource.clone()
    }

    pub fn keep(self) {
        std::mem::forget(self.resource());
    }

    pub fn release(self) {
        let resource = &self.header().resource;
        if resource.strong_count() > 0 {
            // SAFETY: the library has a count from `new` or `keep`, which were forgotten.
            unsafe { Arc::decrement_strong_count(resource.as_ptr()) };
        }
    }

    pub fn term(self, heap: Heap<'_>) -> Term<'_> {
        let Header { id, size, .. } = *self.header();
        match self.resource() {
            Some(resource) => heap.resource(id, resource, size),
            None => heap.reference(Reference { id, owner: Term::NIL }),
        }
    }

    /// Only after the last count is gone.
    fn free(self) {
        // SAFETY: the block came from `new`, and nothing refers to it.
        unsafe {
            let block = self.0.sub(1);
            alloc::dealloc(block.as_ptr().cast(), layout(block.read().size));
        }
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let (object, callbacks) = (self.0, self.0.header().kind.callbacks());
        if callbacks.down.is_some() {
            monitors::remove_all(object);
        }
        if callbacks.destructor.is_none() {
            return object.free();
        }
        defer(move || {
            let owner = object.header().kind.owner();
            owner.callbacks.destructor.inspect(|destroy| destroy(&owner.environment(), object));
            object.free();
        });
    }
}
