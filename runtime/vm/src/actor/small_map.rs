//! The map behind links, monitors and aliases. Most processes have none or one of each, and a few
//! have a million.

use std::hash::Hash;

use rustc_hash::FxHashMap;

const MAX_IN_A_LIST: usize = 8;

#[derive(Default)]
pub enum SmallMap<Key, Value> {
    #[default]
    Empty,
    One(Key, Value),
    Several(Box<Several<Key, Value>>),
}

pub enum Several<Key, Value> {
    List(Vec<(Key, Value)>),
    Hashed(FxHashMap<Key, Value>),
}

impl<Key: Copy + Eq + Hash + Into<u64>, Value> SmallMap<Key, Value> {
    pub fn get_mut(&mut self, key: Key) -> Option<&mut Value> {
        match self {
            Self::Empty => None,
            Self::One(only, value) => (*only == key).then_some(value),
            Self::Several(several) => match &mut **several {
                Several::List(list) => {
                    list.iter_mut().find(|entry| entry.0 == key).map(|entry| &mut entry.1)
                }
                Several::Hashed(map) => map.get_mut(&key),
            },
        }
    }

    /// Adds a key that is not there.
    pub fn add(&mut self, key: Key, value: Value) {
        let Self::Several(several) = self else {
            *self = match std::mem::take(self) {
                Self::One(first_key, first_value) => {
                    let mut list = Vec::with_capacity(MAX_IN_A_LIST);
                    list.extend([(first_key, first_value), (key, value)]);
                    Self::Several(Box::new(Several::List(list)))
                }
                _ => Self::One(key, value),
            };
            return;
        };
        match &mut **several {
            Several::List(list) if list.len() < MAX_IN_A_LIST => list.push((key, value)),
            Several::List(list) => {
                **several = Several::Hashed(list.drain(..).chain([(key, value)]).collect());
            }
            Several::Hashed(map) => drop(map.insert(key, value)),
        }
    }

    pub fn remove(&mut self, key: Key) -> Option<Value> {
        match self {
            Self::One(only, _) if *only == key => match std::mem::take(self) {
                Self::One(_, value) => Some(value),
                _ => None,
            },
            Self::Empty | Self::One(..) => None,
            Self::Several(several) => match &mut **several {
                Several::List(list) => {
                    let index = list.iter().position(|entry| entry.0 == key)?;
                    Some(list.swap_remove(index).1)
                }
                Several::Hashed(map) => {
                    let value = map.remove(&key);
                    if map.is_empty() && map.capacity() > 4096 {
                        *self = Self::Empty;
                    }
                    value
                }
            },
        }
    }

    /// The entries in the order of their keys.
    pub fn entries(&self) -> Vec<(Key, &Value)> {
        let entries: Vec<_> = match self {
            Self::Empty => Vec::new(),
            Self::One(key, value) => vec![(*key, value)],
            Self::Several(several) => match &**several {
                Several::List(list) => list.iter().map(|(key, value)| (*key, value)).collect(),
                Several::Hashed(map) => map.iter().map(|(key, value)| (*key, value)).collect(),
            },
        };
        order_of(&entries).map(|index| entries[index]).collect()
    }

    /// Gives up the entries in the order of their keys.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(Key, Value)) {
        match std::mem::take(self) {
            Self::Empty => {}
            Self::One(key, value) => visit(key, value),
            Self::Several(several) => {
                let entries = match *several {
                    Several::List(list) => list,
                    Several::Hashed(map) => map.into_iter().collect(),
                };
                let order = order_of(&entries);
                let mut entries: Vec<_> = entries.into_iter().map(Some).collect();
                order
                    .filter_map(|index| entries[index].take())
                    .for_each(|(key, value)| visit(key, value));
            }
        }
    }
}

/// The indices of the entries, in the order of their keys. A sort takes kilobytes of code for each
/// type, so all share the one for pairs of numbers.
fn order_of<Key: Copy + Into<u64>, Value>(
    entries: &[(Key, Value)],
) -> impl Iterator<Item = usize> + use<Key, Value> {
    let mut order: Vec<(u64, usize)> =
        entries.iter().map(|entry| entry.0.into()).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, index)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_its_entries_at_every_size() {
        for size in 0..3 * MAX_IN_A_LIST as u64 {
            let mut map = SmallMap::default();
            (0..size).rev().for_each(|key| map.add(key, key * 10));
            assert_eq!(map.remove(size), None);
            assert_eq!(map.remove(1), (size > 1).then_some(10));
            assert_eq!(map.get_mut(0).copied(), (size > 0).then_some(0));
            let mut keys = Vec::new();
            map.drain(|key, _| keys.push(key));
            assert_eq!(keys, (0..size).filter(|&key| key != 1).collect::<Vec<_>>());
        }
    }
}
