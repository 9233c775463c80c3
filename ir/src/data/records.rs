//! Writes the records of `joist_abi::code`.

use std::sync::Arc;

use joist_abi::bytecode::InterpretedClosure;
use joist_abi::code::{
    Closure, Continuation, Entry, Label, LabelKind, RESHAPED, RESTORABLE, Scope, Site as SiteRecord,
};
use joist_abi::{offset, size};
use rustc_hash::FxHashMap;

use super::{Blob, Object};
use crate::FunctionName;
use crate::frame::Operand;
use crate::ssa::{Function, Lambda, Raise, Site};

pub(crate) struct LabelFields {
    pub code: Operand,
    pub resume: u16,
    pub kind: LabelKind,
    pub arity_or_handler: u16,
    pub words: u16,
}

impl Blob {
    fn put_label(&mut self, at: usize, label: &LabelFields) {
        let word = self.word();
        self.put(at + offset!(word, Label, code), label.code);
        for (field, value) in [
            (offset!(word, Label, resume), label.resume),
            (offset!(word, Label, kind), label.kind as u16),
            (offset!(word, Label, arity_or_handler), label.arity_or_handler),
            (offset!(word, Label, words), label.words),
        ] {
            self.put_bytes(at + field, &value.to_le_bytes());
        }
    }

    /// Adds a function's entry and returns its address.
    pub fn append_entry(
        &mut self,
        object: &Object<'_>,
        name: &FunctionName,
        code: Operand,
        resume: u16,
    ) -> Operand {
        let at = self.reserve(size!(self.word(), Entry));
        let arity_or_handler = name.arity.into();
        let label =
            LabelFields { code, resume, kind: LabelKind::Function, arity_or_handler, words: 0 };
        self.put_entry(at, object, name, &label);
        self.address(at)
    }

    /// Marks the entry that ends the blob as [`RESHAPED`], or with a recipe as [`RESTORABLE`].
    pub fn mark_reshaped(&mut self, entry: Operand, recipe: Option<Operand>) {
        let mark = if recipe.is_some() { RESTORABLE } else { RESHAPED };
        self.append_words(recipe.as_slice());
        let Operand::Address(_, at) = entry else { unreachable!("an entry is an address") };
        self.put_bytes(at as usize + offset!(self.word(), Label, words), &mark.to_le_bytes());
    }

    pub fn append_closure(
        &mut self,
        object: &Object<'_>,
        (name, lambda): (&FunctionName, &Lambda),
        code: Operand,
        resume: u16,
    ) {
        let word = self.word();
        let at = self.reserve(size!(word, Closure));
        let label = LabelFields {
            code,
            resume,
            kind: LabelKind::Closure,
            arity_or_handler: (name.arity - lambda.captured).into(),
            words: lambda.captured.into(),
        };
        self.put_entry(at, object, name, &label);
        self.put_bytes(at + offset!(word, Closure, index), &lambda.index.to_le_bytes());
        self.put_bytes(at + offset!(word, Closure, checksum), &lambda.checksum.to_le_bytes());
        self.put_bytes(at + offset!(word, Closure, module_md5), &lambda.module_md5);
    }

    /// Makes a blob that holds a closure into one that the loader can unbind.
    pub fn bound_to(mut self, function: Operand) -> Self {
        let word = self.word();
        self.reserve(size!(word, InterpretedClosure) - size!(word, Closure));
        self.put(offset!(word, InterpretedClosure, function), function);
        self.writable()
    }

    fn put_entry(
        &mut self,
        at: usize,
        object: &Object<'_>,
        name: &FunctionName,
        label: &LabelFields,
    ) {
        self.put_label(at, label);
        self.put(at + offset!(self.word(), Entry, module), object.atom(&name.module));
        self.put(at + offset!(self.word(), Entry, name), object.atom(&name.name));
    }

    /// Adds a continuation and returns its address.
    pub fn append_continuation(
        &mut self,
        label: &LabelFields,
        site: Operand,
        live: Operand,
    ) -> Operand {
        let word = self.word();
        let at = self.reserve(size!(word, Continuation));
        self.put_label(at, label);
        self.put(at + offset!(word, Continuation, site), site);
        self.put(at + offset!(word, Continuation, live), live);
        self.address(at)
    }
}

/// The sites, scopes and file names of one blob, each written once.
#[derive(Default)]
pub(crate) struct Sites {
    sites: FxHashMap<(Operand, u32, Raise), Operand>,
    scopes: FxHashMap<(FunctionName, Operand, Operand), Operand>,
    files: FxHashMap<Arc<str>, Operand>,
}

impl Sites {
    /// The address of a site's record.
    pub fn record(
        &mut self,
        object: &Object<'_>,
        blob: &mut Blob,
        (function, site): (&Function, Site),
        raise: Raise,
    ) -> Operand {
        let chain: Vec<Site> =
            std::iter::successors(Some(site), |&inner| function.sites[inner].caller).collect();
        let mut record = Operand::Word(0);
        for &link in chain.iter().rev() {
            let data = &function.sites[link];
            let file = *self
                .files
                .entry(data.file.clone())
                .or_insert_with(|| blob.append(&[data.file.as_bytes(), &[0]].concat()));
            let scope = self.scope(object, blob, &data.function, file, record);
            let raise = if link == site { raise } else { Raise::Recorded };
            record = *self.sites.entry((scope, data.line, raise)).or_insert_with(|| {
                let word = blob.word();
                let at = blob.reserve(size!(word, SiteRecord));
                blob.put(at + offset!(word, SiteRecord, scope), scope);
                blob.put_bytes(at + offset!(word, SiteRecord, line), &data.line.to_le_bytes());
                blob.put_bytes(
                    at + offset!(word, SiteRecord, raise),
                    &(raise as u32).to_le_bytes(),
                );
                blob.address(at)
            });
        }
        record
    }

    fn scope(
        &mut self,
        object: &Object<'_>,
        blob: &mut Blob,
        name: &FunctionName,
        file: Operand,
        caller: Operand,
    ) -> Operand {
        *self.scopes.entry((name.clone(), file, caller)).or_insert_with(|| {
            let word = blob.word();
            let at = blob.reserve(size!(word, Scope));
            blob.put(at + offset!(word, Scope, module), object.atom(&name.module));
            blob.put(at + offset!(word, Scope, name), object.atom(&name.name));
            blob.put_count(at + offset!(word, Scope, arity), name.arity.into());
            blob.put(at + offset!(word, Scope, file), file);
            blob.put(at + offset!(word, Scope, caller), caller);
            blob.address(at)
        })
    }
}
