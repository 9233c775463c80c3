//! A version's `.beam` file. One that the program carries can be read again, so only the latest of
//! those stay in memory: a large program looks into a thousand as it starts, and then into none.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock, Weak};

use joist_frontend::Beam;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::code::Key;
use crate::imports::atom;

const MAX_RECENT: usize = 48;

static RECENT: Mutex<VecDeque<Arc<Beam>>> = Mutex::new(VecDeque::new());

/// What programs ask of a module again and again, whether or not they run it.
pub struct Summary {
    pub exports: FxHashSet<Key>,
    pub attributes: Option<Box<[u8]>>,
}

impl Summary {
    fn of(beam: &Beam) -> Self {
        let exports = beam.exports().iter().map(|(name, arity)| (atom(name), usize::from(*arity)));
        Self {
            exports: exports.collect(),
            attributes: beam.container().chunk("Attr").map(Box::from),
        }
    }
}

#[derive(Default)]
pub struct File {
    beam: Mutex<Weak<Beam>>,
    /// Holds a file that cannot be read again.
    _only_copy: Option<Arc<Beam>>,
    summary: OnceLock<Summary>,
}

impl File {
    pub fn kept(beam: Beam) -> Self {
        let beam = Arc::new(beam);
        Self { beam: Arc::downgrade(&beam).into(), _only_copy: Some(beam), ..Self::default() }
    }

    pub fn if_in_memory(&self) -> Option<Arc<Beam>> {
        self.beam.lock().upgrade()
    }

    pub fn get_or_read(&self, read: impl FnOnce() -> Beam) -> Arc<Beam> {
        let mut known = self.beam.lock();
        known.upgrade().unwrap_or_else(|| {
            let beam = Arc::new(read());
            *known = Arc::downgrade(&beam);
            self.summary.get_or_init(|| Summary::of(&beam));
            let mut recent = RECENT.lock();
            recent.push_front(beam.clone());
            recent.truncate(MAX_RECENT);
            beam
        })
    }

    pub fn summary(&self, read: impl FnOnce() -> Beam) -> &Summary {
        self.summary.get().unwrap_or_else(|| {
            let beam = self.get_or_read(read);
            self.summary.get_or_init(|| Summary::of(&beam))
        })
    }
}
