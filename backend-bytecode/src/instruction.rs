//! The instructions as the emitter holds them, and how each operand is stored.

use joist_abi::bytecode::Opcode;

pub type Register = u32;
pub type Number = u32;
pub type Immediate = u32;
pub type Slot = u32;
pub type Import = u32;
pub type Site = u32;
pub type List<Item> = Vec<Item>;
pub type Cases = Vec<(Immediate, Target)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(Register),
    Constant(u32),
}

/// The number of a run of instructions, and after layout the index of its first one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub u32);

#[derive(Clone, Debug)]
pub struct Frame {
    pub resume: Number,
    pub site: Site,
    pub live: Vec<Number>,
    pub handler: Option<Target>,
}

pub fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub trait Store {
    fn store(&self, bytes: &mut Vec<u8>);

    fn for_each_target(&mut self, _visit: &mut dyn FnMut(&mut Target)) {}
}

impl Store for u32 {
    fn store(&self, bytes: &mut Vec<u8>) {
        put_number(bytes, (*self).into());
    }
}

impl Store for Source {
    fn store(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Register(register) => (2 * register).store(bytes),
            Self::Constant(index) => (2 * index + 1).store(bytes),
        }
    }
}

impl Store for Target {
    fn store(&self, bytes: &mut Vec<u8>) {
        self.0.store(bytes);
    }

    fn for_each_target(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        visit(self);
    }
}

impl<First: Store, Second: Store> Store for (First, Second) {
    fn store(&self, bytes: &mut Vec<u8>) {
        self.0.store(bytes);
        self.1.store(bytes);
    }

    fn for_each_target(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        self.0.for_each_target(visit);
        self.1.for_each_target(visit);
    }
}

impl<Item: Store> Store for Vec<Item> {
    fn store(&self, bytes: &mut Vec<u8>) {
        put_number(bytes, self.len() as u64);
        self.iter().for_each(|item| item.store(bytes));
    }

    fn for_each_target(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        self.iter_mut().for_each(|item| item.for_each_target(visit));
    }
}

impl Store for Frame {
    fn store(&self, bytes: &mut Vec<u8>) {
        (self.resume, self.site).store(bytes);
        self.live.store(bytes);
        self.handler.map_or(0, |handler| handler.0 + 1).store(bytes);
    }

    fn for_each_target(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        self.handler.iter_mut().for_each(visit);
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        #[derive(Clone, Debug)]
        #[expect(dead_code, reason = "only the linker writes `Count`")]
        pub enum Instruction { $($name { $($field: $type),* },)* }

        impl Store for Instruction {
            fn store(&self, bytes: &mut Vec<u8>) {
                match self {$(
                    Self::$name { $($field),* } => {
                        (Opcode::$name as u32).store(bytes);
                        $($field.store(bytes);)*
                    }
                )*}
            }

            fn for_each_target(&mut self, visit: &mut dyn FnMut(&mut Target)) {
                match self {$(
                    Self::$name { $($field),* } => { $($field.for_each_target(visit);)* }
                )*}
            }
        }
    };
}

joist_abi::for_each_instruction!(instructions);
