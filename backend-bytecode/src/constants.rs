//! A function's constants, and the steps that build them when it is linked.

use joist_abi::bytecode::Build;
use joist_ir::Constant;
use joist_ir::bytecode::{Import, Imports};
use rustc_hash::FxHashMap;

use crate::instruction::put_number;

#[derive(Default)]
pub struct Constants<'f> {
    pub list: Vec<&'f Constant>,
    indices: FxHashMap<&'f Constant, u32>,
}

impl<'f> Constants<'f> {
    pub fn index(&mut self, constant: &'f Constant) -> u32 {
        *self.indices.entry(constant).or_insert_with(|| {
            self.list.push(constant);
            self.list.len() as u32 - 1
        })
    }

    pub fn store(&self, bytes: &mut Vec<u8>, imports: &mut Imports) {
        let mut steps = Steps { bytes, imports };
        self.list.iter().for_each(|constant| steps.build(constant));
        steps.step(Build::End, []);
    }
}

struct Steps<'a> {
    bytes: &'a mut Vec<u8>,
    imports: &'a mut Imports,
}

fn natural(constant: &Constant) -> Option<u64> {
    constant.as_integer()?.try_into().ok()
}

impl Steps<'_> {
    fn step<const COUNT: usize>(&mut self, step: Build, numbers: [u64; COUNT]) {
        put_number(self.bytes, step as u64);
        numbers.into_iter().for_each(|number| put_number(self.bytes, number));
    }

    fn import(&mut self, step: Build, import: Import) {
        let index = self.imports.index(import);
        self.step(step, [index.into()]);
    }

    fn build(&mut self, constant: &Constant) {
        match constant {
            Constant::Nil => self.step(Build::Nil, []),
            Constant::Atom(atom) => self.import(Build::Atom, Import::Atom(atom.clone())),
            Constant::ExternalFun(name) => {
                self.import(Build::ExternalFun, Import::Remote(name.clone()));
            }
            Constant::Integer(value @ 0..) => self.step(Build::Natural, [*value as u64]),
            Constant::Integer(_) | Constant::BigInteger(_) => {
                let value = constant.as_big_integer().unwrap_or_default();
                let magnitude = value.magnitude().to_bytes_le();
                self.step(Build::Integer, [(value < 0.into()).into(), magnitude.len() as u64]);
                self.bytes.extend(magnitude);
            }
            Constant::Float(value) => self.step(Build::Float, [value.get().to_bits()]),
            Constant::Bits(bits) => {
                self.step(Build::Bits, [bits.bits() as u64]);
                self.bytes.extend(bits.bytes());
            }
            Constant::Tuple(elements) => {
                elements.iter().for_each(|element| self.build(element));
                self.step(Build::Tuple, [elements.len() as u64]);
            }
            Constant::List(elements, tail)
                if **tail == Constant::Nil && elements.iter().all(|it| natural(it).is_some()) =>
            {
                self.step(Build::String, [elements.len() as u64]);
                elements.iter().filter_map(natural).for_each(|it| put_number(self.bytes, it));
            }
            Constant::List(elements, tail) => {
                elements.iter().chain([&**tail]).for_each(|element| self.build(element));
                self.step(Build::List, [elements.len() as u64]);
            }
            Constant::Map(pairs) => {
                pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|it| self.build(it));
                self.step(Build::Map, [pairs.len() as u64]);
            }
        }
    }
}
