//! The terms that a process keeps outside its frames and registers.

use std::cell::{OnceCell, RefCell};

use joist_term::Term;

use crate::actor::dictionary::Dictionary;
use crate::actor::mailbox::Mailbox;
use crate::exception::Channel;

/// The only storage that can hold a `Term<'p>` beyond the brand `'p`. So every term that Rust code
/// keeps across a collection is in here, where the collector sees it.
#[derive(Default)]
pub struct Roots<'p> {
    pub channel: Channel<'p>,
    pub mailbox: RefCell<Mailbox<'p>>,
    pub dictionary: OnceCell<Box<RefCell<Dictionary<'p>>>>,
}

impl<'p> Roots<'p> {
    /// Gives `visit` each term, and clears the failure channel unless it is live. Returns how many
    /// places every collection must look at.
    #[inline]
    pub(super) fn visit(
        &self,
        is_channel_live: bool,
        mut visit: impl FnMut(&mut Term<'p>),
    ) -> usize {
        // With no `..` here, a new field cannot be forgotten.
        let Self { channel, mailbox, dictionary } = self;
        let mut mailbox = mailbox.borrow_mut();
        // Every collection steps over the off-heap messages between on-heap ones. Count them too,
        // so that the nursery grows and collections get rarer.
        let mut count = mailbox.span_on_heap() / 2;
        let mut counted = |root: &mut Term<'p>| {
            count += 1;
            visit(root);
        };
        mailbox.visit_roots(&mut counted);
        if let Some(dictionary) = dictionary.get() {
            dictionary.borrow_mut().visit_roots(&mut counted);
        }
        for root in channel.roots() {
            let mut term = if is_channel_live { root.get() } else { Term::NIL };
            visit(&mut term);
            root.set(term);
        }
        count
    }
}
