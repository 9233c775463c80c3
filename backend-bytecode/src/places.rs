//! Where each live value is: in a register, in its frame slot, or both.

use joist_ir::ssa::Value;

use crate::instruction::{Register, Source};

#[derive(Clone, Copy)]
pub struct Place {
    pub value: Value,
    pub register: Option<Register>,
    pub in_slot: bool,
}

#[derive(Clone, Default)]
pub struct Places(pub Vec<Place>);

impl Places {
    /// After a call, which leaves only these values, each in its slot.
    pub fn resumed(saved: &[Value]) -> Self {
        Self(saved.iter().map(|&value| Place { value, register: None, in_slot: true }).collect())
    }

    pub fn of(&self, value: Value) -> Place {
        *self.0.iter().find(|place| place.value == value).expect("a value is live at its use")
    }

    pub fn define(&mut self, value: Value, register: Register) {
        self.0.push(Place { value, register: Some(register), in_slot: false });
    }

    pub fn set_register(&mut self, value: Value, register: Register) {
        let place = self.0.iter_mut().find(|place| place.value == value);
        place.expect("a value is live at its use").register = Some(register);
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
    let mut ordered = Vec::with_capacity(moves.len());
    while let Some(&(first, _)) = moves.first() {
        let is_read = |register| moves.iter().any(|it| it.1 == Source::Register(register));
        match moves.iter().position(|&(to, _)| !is_read(to)) {
            Some(ready) => ordered.push(moves.remove(ready)),
            // All that is left is cycles.
            None => {
                ordered.push((spare, Source::Register(first)));
                let readers = moves.iter_mut().filter(|it| it.1 == Source::Register(first));
                readers.for_each(|reader| reader.1 = Source::Register(spare));
            }
        }
    }
    ordered
}
