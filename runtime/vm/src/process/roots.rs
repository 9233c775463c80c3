//! The terms that a process keeps outside its frames and registers.

use std::cell::{OnceCell, RefCell};

use joist_term::Term;

use crate::actor::dictionary::Dictionary;
use crate::actor::mailbox::Mailbox;
use crate::exception::Channel;

/// The only place that outlives a brand and yet can hold a `Term<'p>`. So a term that is kept
/// across a collection is in here, and the collector sees it.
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
        // Messages between two that are on the heap are passed over at every collection, so they
        // must make collections rarer as roots do.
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
