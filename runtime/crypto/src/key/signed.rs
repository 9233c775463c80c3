//! What a signature is made of: a message or its digest.

use std::borrow::Cow;

use crate::call::name;
use crate::hash::Hash;
use crate::prelude::*;

/// The second and third arguments of `sign` and `verify`.
pub struct Signed<'p> {
    /// Without one, the text is signed as it is.
    pub hash: Option<&'static Hash>,
    text: Text<'p>,
    is_digest: bool,
}

impl<'p> Signed<'p> {
    /// `options` is the index of that argument, which must be empty but for RSA.
    pub fn new(call: &Call<'_, 'p>, options: usize) -> Result<Self, Fault> {
        let hash = match (call.name(0), call.name(1)) {
            ("eddsa", _) => None,
            (algorithm, "none") if !matches!(algorithm, "dss" | "ecdsa") => None,
            _ => Some(Hash::of_argument(call, 1)?),
        };
        if hash.is_some_and(|hash| hash.is_extendable) {
            return Err(Fault::error("Can't create EVP_DigestFinal_ex"));
        }
        let (text, is_digest) = match call.arguments[2].as_tuple() {
            None => (call.text(2, "Expected a binary or a list")?, false),
            Some(&[tag, digest]) if name(tag) == "digest" => {
                (call.text_of(digest)?.ok_or(Fault::bad(2, "Bad 2nd element in list"))?, true)
            }
            Some([_, _]) => return Err(Fault::bad(2, "Expected 'digest' as head")),
            Some(_) => return Err(Fault::bad(2, "Bad list")),
        };
        if is_digest && hash.is_some_and(|hash| hash.size != text.size) {
            return Err(Fault::bad(2, "Bad binary size for the algorithm"));
        }
        match call.arguments[options] {
            list if !list.is_list() => Err(Fault::bad(options, "Expected a list")),
            list if list.is_cons() && call.name(0) != "rsa" => {
                Err(Fault::bad(options, "Only RSA supports Options"))
            }
            _ => Ok(Self { hash, text, is_digest }),
        }
    }

    /// What the algorithm itself takes.
    pub fn digest(&self, call: &Call) -> Result<Cow<'p, [u8]>, Fault> {
        const COST_PER_BYTE: usize = 5;
        match self.hash {
            Some(hash) if !self.is_digest => {
                let mut digest = vec![0; hash.size];
                hash.compute(call, self.text, &mut digest).map(|()| digest.into())
            }
            _ => {
                call.spend(self.text.size.saturating_mul(COST_PER_BYTE)).map(|()| self.text.bytes())
            }
        }
    }

    /// The hash's name and the message, for code that hashes for itself. A long message is left
    /// to [`Self::digest`], which need not copy it.
    pub fn short_message(&self) -> Option<(&'static str, Cow<'p, [u8]>)> {
        const MAX_SIZE: usize = 1 << 16;
        let hash = self.hash.filter(|_| !self.is_digest && self.text.size <= MAX_SIZE)?;
        Some((hash.name, self.text.bytes()))
    }
}
