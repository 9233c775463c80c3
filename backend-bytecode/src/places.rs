//! Where each live value is: in a register, in its frame slot, or both.

use joist_ir::ssa::Value;
use rustc_hash::FxHashMap;

use crate::instruction::{Register, Source};

#[derive(Clone, Copy)]
pub struct Place {
    pub value: Value,
    pub register: Option<Register>,
    pub in_slot: bool,
}

/// In the order of the values.
#[derive(Clone, Default)]
pub struct Places(pub Vec<Place>);

impl Places {
    /// After a call, which leaves only these values, each in its slot.
    pub fn resumed(saved: &[Value]) -> Self {
        Self(saved.iter().map(|&value| Place { value, register: None, in_slot: true }).collect())
    }

    fn index(&self, value: Value) -> usize {
        let index = self.0.binary_search_by_key(&value, |place| place.value);
        index.expect("a value is live at its use")
    }

    pub fn of(&self, value: Value) -> Place {
        self.0[self.index(value)]
    }

    pub fn define(&mut self, value: Value, register: Register) {
        let index = self.0.partition_point(|place| place.value < value);
        self.0.insert(index, Place { value, register: Some(register), in_slot: false });
    }

    pub fn set_register(&mut self, value: Value, register: Register) {
        let index = self.index(value);
        self.0[index].register = Some(register);
    }

    pub fn is_free(&self, register: Register) -> bool {
        self.0.iter().all(|place| place.register != Some(register))
    }

    /// `wanted` if it is free, and otherwise the first free register from `least` on.
    pub fn free_register(&self, wanted: Option<Register>, least: Register) -> Register {
        wanted.filter(|&wanted| self.is_free(wanted)).unwrap_or_else(|| {
            let mut taken = vec![false; self.0.len() + 1];
            let above = self.0.iter().filter_map(|place| place.register?.checked_sub(least));
            for index in above.filter(|&index| index as usize <= self.0.len()) {
                taken[index as usize] = true;
            }
            least + taken.iter().take_while(|taken| **taken).count() as Register
        })
    }
}

/// Orders moves that are meant to happen at once. `spare` is a register that none of them names.
pub fn sequence(mut moves: Vec<(Register, Source)>, spare: Register) -> Vec<(Register, Source)> {
    moves.retain(|&(to, from)| from != Source::Register(to));
    if moves.len() < 2 {
        return moves;
    }
    let mut readers = FxHashMap::<Source, usize>::default();
    moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
    let mut ordered = Vec::with_capacity(moves.len());
    while let Some(&(first, _)) = moves.first() {
        let is_read = |register| readers.get(&Source::Register(register)) > Some(&0);
        match moves.iter().position(|&(to, _)| !is_read(to)) {
            Some(ready) => {
                readers.entry(moves[ready].1).and_modify(|count| *count -= 1);
                ordered.push(moves.remove(ready));
            }
            // All that is left is cycles.
            None => {
                ordered.push((spare, Source::Register(first)));
                readers.remove(&Source::Register(first));
                let blocked = moves.iter_mut().filter(|it| it.1 == Source::Register(first));
                blocked.for_each(|reader| reader.1 = Source::Register(spare));
            }
        }
    }
    ordered
}
