//! Native records.
//!
//! A record is its shape and then its values. The shape is the ordinary tuple
//! `{Module, Name, IsExported, {Field, ...}}`, a literal for records that code creates, so two
//! records are ordered by their shapes and then by their values.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Record<'p> {
    pub shape: Term<'p>,
    pub module: Term<'p>,
    pub name: Term<'p>,
    pub is_exported: bool,
    pub names: &'p [Term<'p>],
    pub values: &'p [Term<'p>],
}

impl<'p> Record<'p> {
    #[inline]
    pub fn from_term(term: Term<'p>) -> Option<Self> {
        let (shape, values) = term.fields(Kind::NativeRecord)?.split_first()?;
        Self::new(*shape, values)
    }

    #[inline]
    fn new(shape: Term<'p>, values: &'p [Term<'p>]) -> Option<Self> {
        let [module, name, is_exported, names] = shape.as_array()?;
        let is_exported = is_exported == atom!("true");
        Some(Self { shape, module, name, is_exported, names: names.as_tuple()?, values })
    }

    /// Looks up a record's definition in the program. Its values are the defaults, each as
    /// `{Value}`, or `{}` if there is none.
    pub fn definition(module: Term<'_>, name: Term<'_>) -> Option<Record<'static>> {
        let definitions = joist_vm::code::registry().records(module.as_atom()?);
        let mut definitions = definitions.iter().filter_map(|definition| {
            let [shape, defaults] = definition.as_array()?;
            Record::new(shape, defaults.as_tuple()?)
        });
        definitions.find(|definition| definition.is(module, name))
    }

    #[inline]
    pub fn is(self, module: Term<'_>, name: Term<'_>) -> bool {
        self.module == module && self.name == name
    }

    #[inline]
    pub fn position(self, field: Term<'_>) -> Option<usize> {
        self.names.iter().position(|name| *name == field)
    }

    /// A copy with these fields changed, or else the first field that the record lacks.
    pub fn update(
        self,
        heap: Heap<'p>,
        changes: impl IntoIterator<Item = (Term<'p>, Term<'p>)>,
    ) -> Result<Term<'p>, Term<'p>> {
        let mut missing = None;
        let copy = heap.record(self.shape, self.values, |values| {
            for (field, value) in changes {
                match self.position(field) {
                    Some(position) => values[position] = value,
                    None => missing = missing.or(Some(field)),
                }
            }
        });
        missing.map_or(Ok(copy), Err)
    }

    /// The reason `{tag, {{Module, Name}, Field}}`.
    #[cold]
    pub fn field_error(self, heap: Heap<'p>, tag: Atom, field: Term<'p>) -> Failure<'p> {
        Failure::tagged(heap, tag, heap.tuple(&[heap.tuple(&[self.module, self.name]), field]))
    }
}

/// A record of any module and name, or `None` unless those and the fields are atoms and the fields
/// are distinct. There is a value for each field.
pub fn make<'p>(
    heap: Heap<'p>,
    module: Term<'p>,
    name: Term<'p>,
    is_exported: bool,
    names: &[Term<'p>],
    values: &[Term<'p>],
) -> Option<Term<'p>> {
    let mut words: Vec<_> = names.iter().map(|name| name.word()).collect();
    words.sort_unstable();
    let are_distinct = words.windows(2).all(|pair| pair[0] != pair[1]);
    let are_atoms = names.iter().chain([&module, &name]).all(|name| name.is_atom());
    (are_distinct && are_atoms).then(|| {
        let shape = heap.tuple(&[module, name, is_exported.into(), heap.tuple(names)]);
        heap.record(shape, values, |_| {})
    })
}

/// Unwraps a field's default, as [`Record::definition`] stores it.
pub fn default(entry: Term<'_>) -> Option<Term<'_>> {
    entry.as_array().map(|[value]| value)
}

#[cold]
pub fn bad_record<'p>(heap: Heap<'p>, value: Term<'p>) -> Failure<'p> {
    Failure::tagged(heap, atom!("badrecord"), value)
}
