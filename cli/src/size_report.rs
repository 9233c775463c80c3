//! `--size-report`: the bytes of an executable, by application and module.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use joist_ir::Atom;
use object::{Object as _, ObjectSection, SectionKind};

use crate::codegen::Object;

pub(crate) fn table(objects: &[Object], groups: &BTreeMap<Atom, String>, total: usize) -> String {
    let mut sizes: BTreeMap<&str, BTreeMap<&Atom, u64>> = BTreeMap::new();
    let mut tables = 0;
    for object in objects {
        let bytes = loaded_bytes(&object.bytes);
        let Some(module) = &object.module else {
            tables += bytes;
            continue;
        };
        let group = groups.get(module).map_or("(inputs)", String::as_str);
        *sizes.entry(group).or_default().entry(module).or_default() += bytes;
    }

    let mut rows = Vec::new();
    let mut counted = tables;
    let sum = |modules: &BTreeMap<&Atom, u64>| modules.values().sum::<u64>();
    for (group, modules) in largest_first(sizes, sum) {
        counted += sum(&modules);
        rows.push((sum(&modules), group.to_owned()));
        let modules = largest_first(modules, |&bytes| bytes);
        rows.extend(modules.into_iter().map(|(module, bytes)| (bytes, format!("  {module}"))));
    }
    rows.push((tables, "(atoms, exports and embedded files)".into()));
    rows.push(((total as u64).saturating_sub(counted), "(runtime library and symbols)".into()));
    rows.push((total as u64, "total".into()));
    rows.iter().map(|(bytes, name)| format!("{bytes:10}  {name}\n")).collect()
}

fn largest_first<K, V>(map: BTreeMap<K, V>, size: impl Fn(&V) -> u64) -> Vec<(K, V)> {
    let mut pairs: Vec<_> = map.into_iter().collect();
    pairs.sort_by_key(|(_, value)| Reverse(size(value)));
    pairs
}

/// The code and data in an object, without what only the linker reads.
fn loaded_bytes(object: &[u8]) -> u64 {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text};
    let Ok(file) = object::File::parse(object) else { return 0 };
    let is_loaded =
        |kind| [Text, Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString].contains(&kind);
    file.sections().filter(|section| is_loaded(section.kind())).map(|section| section.size()).sum()
}
