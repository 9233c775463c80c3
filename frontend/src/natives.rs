//! The natives that the runtime library has, and in which forms.

use joist_abi::symbol::NativeForm;
use joist_ir::FunctionName;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Natives {
    forms: FxHashMap<FunctionName, Forms>,
    /// Whether code calls each native through its entry, where a tracer can see the call.
    pub are_traceable: bool,
}

/// The forms of one native.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Forms {
    pub leaf: bool,
    pub suspending: bool,
    pub attempt: bool,
}

impl Natives {
    /// The natives among the symbols of the runtime library. Other symbols are passed over.
    pub fn from_symbols<'a>(symbols: impl IntoIterator<Item = &'a str>) -> Self {
        let mut natives = Self::default();
        for (name, form) in symbols.into_iter().filter_map(parse_symbol) {
            natives.insert(name, form);
        }
        natives
    }

    pub fn insert(&mut self, name: FunctionName, form: NativeForm) {
        let forms = self.forms.entry(name).or_default();
        match form {
            NativeForm::Leaf => forms.leaf = true,
            NativeForm::Suspending => forms.suspending = true,
            NativeForm::Attempt => forms.attempt = true,
        }
    }

    pub(crate) fn remove(&mut self, name: &FunctionName) {
        self.forms.remove(name);
    }

    pub fn contains(&self, name: &FunctionName) -> bool {
        self.forms(name).is_some()
    }

    pub fn has(&self, name: &FunctionName, form: NativeForm) -> bool {
        self.forms.get(name).is_some_and(|forms| match form {
            NativeForm::Leaf => forms.leaf,
            NativeForm::Suspending => forms.suspending,
            NativeForm::Attempt => forms.attempt,
        })
    }

    /// In no particular order.
    pub fn names(&self) -> impl Iterator<Item = &FunctionName> {
        self.forms.keys().filter(|name| self.contains(name))
    }

    /// The attempt form alone does not make a native: it needs another form to leave a call to.
    pub(crate) fn forms(&self, name: &FunctionName) -> Option<Forms> {
        self.forms.get(name).copied().filter(|forms| forms.leaf || forms.suspending)
    }
}

fn parse_symbol(symbol: &str) -> Option<(FunctionName, NativeForm)> {
    NativeForm::ALL.into_iter().find_map(|form| {
        let (module, function) = symbol.strip_prefix(form.prefix())?.split_once(':')?;
        let (name, arity) = function.rsplit_once('/')?;
        Some((FunctionName::new(module, name, arity.parse().ok()?), form))
    })
}
