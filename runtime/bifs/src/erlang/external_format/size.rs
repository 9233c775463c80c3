//! Adds up the size of a term's external form without writing it. The order of the parts does not
//! matter for that. Rare kinds of terms are left to the encoder.

use joist_term::pace::{Pace, WORK_PER_BREAK};
use smallvec::SmallVec;

use super::encode::{ListSummary, Style, encode};
use crate::prelude::*;

/// A tag and a count of one, two or four bytes.
const SHORT_HEAD: u64 = 2;
const STRING_HEAD: u64 = 3;
const LONG_HEAD: u64 = 5;

struct Sizer<'p> {
    bytes: u64,
    /// The terms that are not leaves, and have not been counted.
    pending: SmallVec<[Term<'p>; 32]>,
    /// Maps often share their keys: the last tuple of keys that were all leaves, and their size.
    last_keys: (Term<'p>, u64),
}

/// For the default minor version.
pub(super) async fn size<'p>(
    pace: &Pace,
    term: Term<'p>,
    style: Style,
) -> Result<u64, Failure<'p>> {
    let mut sizer = Sizer { bytes: 0, pending: SmallVec::new(), last_keys: (Term::NIL, 0) };
    sizer.add(term);
    loop {
        match sizer.advance(pace) {
            None if sizer.pending.is_empty() => return Ok(sizer.bytes),
            None => pace.spend(0).await,
            Some(list) if list.is_cons() => {
                let (mut summary, before) = (ListSummary::default(), sizer.bytes);
                let end =
                    pace.find_in(list, |element| sizer.add_element(&mut summary, element)).await;
                sizer.end_list(summary, before, end.err().unwrap_or(Term::NIL));
            }
            Some(rare) => sizer.bytes += encode(pace, &[], rare, style).await?.len() as u64,
        }
    }
}

impl<'p> Sizer<'p> {
    /// Counts pending terms until it is time to yield. Returns one that is rare or long.
    fn advance(&mut self, pace: &Pace) -> Option<Term<'p>> {
        while !pace.is_due() {
            let term = self.pending.pop()?;
            if let Some(elements) = term.as_tuple().filter(|all| all.len() <= WORK_PER_BREAK) {
                self.bytes += if elements.len() <= u8::MAX.into() { SHORT_HEAD } else { LONG_HEAD };
                self.add_all(pace, elements);
            } else if let Some([keys, values @ ..]) = term.fields(Kind::SmallMap) {
                self.add_keys(pace, *keys);
                self.bytes += LONG_HEAD;
                self.add_all(pace, values);
            } else if term.is_cons() && term.iter().nth(WORK_PER_BREAK / 8).is_none() {
                let (mut summary, before, mut elements) =
                    (ListSummary::default(), self.bytes, term.iter());
                elements.by_ref().for_each(|element| _ = self.add_element(&mut summary, element));
                pace.note(summary.length);
                self.end_list(summary, before, elements.rest());
            } else {
                return Some(term);
            }
        }
        None
    }

    #[inline(always)]
    fn add(&mut self, term: Term<'p>) {
        match leaf_size(term) {
            Some(bytes) => self.bytes += bytes,
            None => self.pending.push(term),
        }
    }

    #[inline(never)]
    fn add_all(&mut self, pace: &Pace, terms: &[Term<'p>]) {
        pace.note(1 + terms.len());
        terms.iter().for_each(|term| self.add(*term));
    }

    fn add_keys(&mut self, pace: &Pace, keys: Term<'p>) {
        if keys == self.last_keys.0 {
            return self.bytes += self.last_keys.1;
        }
        let (bytes, pending) = (self.bytes, self.pending.len());
        self.add_all(pace, keys.as_tuple().unwrap_or_default());
        if self.pending.len() == pending {
            self.last_keys = (keys, self.bytes - bytes);
        }
    }

    #[inline(always)]
    fn add_element(&mut self, summary: &mut ListSummary, element: Term<'p>) -> Option<()> {
        self.add(element);
        summary.count(element)
    }

    /// `before` is the count from before the list's elements were added.
    fn end_list(&mut self, summary: ListSummary, before: u64, tail: Term<'p>) {
        if summary.is_string(tail.is_nil()) {
            self.bytes = before + STRING_HEAD + summary.length as u64;
        } else {
            self.bytes += LONG_HEAD;
            self.add(tail);
        }
    }
}

#[inline(always)]
fn leaf_size(term: Term<'_>) -> Option<u64> {
    if let Some(value) = term.as_small() {
        let value = i32::try_from(value).ok()?;
        Some(if u8::try_from(value).is_ok() { SHORT_HEAD } else { LONG_HEAD })
    } else if term.is_atom() {
        Some(SHORT_HEAD + u64::from(u8::try_from(term.atom_text()?.len()).ok()?))
    } else if let Some(bits) = term.as_bits() {
        let length = u32::try_from(bits.length.div_ceil(8)).ok()?;
        Some(LONG_HEAD + u64::from(length) + u64::from(!bits.is_binary()))
    } else if term.is_float() {
        Some(1 + size_of::<f64>() as u64)
    } else {
        term.is_nil().then_some(1)
    }
}
