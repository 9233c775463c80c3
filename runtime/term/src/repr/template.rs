//! Templates: static literals in which maps of any size have the layout of small maps, because only
//! the runtime knows how to hash.

use std::sync::atomic::{AtomicUsize, Ordering};

use joist_abi::term::MAX_SMALL_MAP;
use parking_lot::Mutex;

use crate::prelude::*;

enum Work<'p> {
    Enter(Term<'p>),
    /// The parts of this term are the newest results.
    Assemble(Term<'p>, &'p [Term<'p>]),
}

impl<'p> Heap<'p> {
    /// The term that a template stands for. It shares every part that has no large map in it.
    pub fn instantiate(self, template: Term<'p>) -> Term<'p> {
        let (mut pending, mut results) = (vec![Work::Enter(template)], Vec::new());
        while let Some(work) = pending.pop() {
            match work {
                Work::Enter(term) => match term.cell().or(term.any_fields()) {
                    Some(parts) => {
                        pending.push(Work::Assemble(term, parts));
                        pending.extend(parts.iter().rev().copied().map(Work::Enter));
                    }
                    None => results.push(term),
                },
                Work::Assemble(term, parts) => {
                    let first = results.len() - parts.len();
                    let built = self.assemble(term, parts, &results[first..]);
                    results.truncate(first);
                    results.push(built);
                }
            }
        }
        results[0]
    }

    fn assemble(self, term: Term<'p>, old: &[Term<'p>], new: &[Term<'p>]) -> Term<'p> {
        match term.kind() {
            Some(Kind::SmallMap) if new.len() - 1 > MAX_SMALL_MAP => {
                let keys = new[0].as_tuple().unwrap_or_default().iter().copied();
                self.map_of(&keys.zip(new[1..].iter().copied()).collect::<Vec<_>>())
            }
            _ if old == new => term,
            // SAFETY: only the parts that are maps differ from the original's.
            Some(kind) => unsafe { self.object_unchecked(kind, &[new], |_| {}) },
            None => self.cons(new[0], new[1]),
        }
    }
}

/// The literal that a template stands for, built once for each cell.
///
/// # Safety
/// The cell starts as zero, and only this function writes it.
pub unsafe fn build_once(cell: &AtomicUsize, template: Term<'static>) -> Term<'static> {
    static BUILDING: Mutex<()> = Mutex::new(());
    if cell.load(Ordering::Acquire) == 0 {
        let _only_one = BUILDING.lock();
        if cell.load(Ordering::Acquire) == 0 {
            scratch_heap!(heap);
            let literal = super::Literal::new(heap.instantiate(template)).leak();
            cell.store(literal.word(), Ordering::Release);
        }
    }
    // SAFETY: the cell holds a literal.
    unsafe { Term::from_word(cell.load(Ordering::Acquire)) }
}
