//! Reads the operations and tests of the SSA form, up to their operands.

use super::Parsed;
use super::cursor::{BRACKETS, Cursor};
use crate::ssa::{Callee, Hint, Operation, Test};

impl Cursor<'_> {
    pub fn operation(&mut self) -> Parsed<Operation> {
        if let Some(operator) = self.take_keyword() {
            return Ok(Operation::Float(operator));
        }
        let start = self.index;
        Ok(match self.take_word().unwrap_or_default() {
            "tuple" => Operation::MakeTuple,
            "cons" => Operation::MakeCons,
            "make_fun" => Operation::MakeFun(self.function_name()?),
            "element" => Operation::Element(self.integer()?),
            "head" => Operation::Head,
            "tail" => Operation::Tail,
            "captured" => Operation::Captured(self.integer()?),
            "update_tuple" => Operation::UpdateTuple {
                in_place: self.take("in_place"),
                arity: self.integer()?,
                indices: self.list(BRACKETS, Self::integer)?,
            },
            "assume" => Operation::Assume(Hint {
                types: self.list(BRACKETS, Self::keyword)?,
                minimum: self.after("minimum", Self::integer)?,
                maximum: self.after("maximum", Self::integer)?,
            }),
            "to_float" => Operation::ToFloat,
            "box_float" => Operation::BoxFloat,
            "native" => Operation::Native(self.function_name()?),
            "native_attempt" => Operation::NativeAttempt(self.function_name()?),
            "check_export" => Operation::CheckExport(self.function_name()?),
            "service" => Operation::Service(self.keyword()?),
            word => match self.callee(word)? {
                Some(callee) => Operation::Call(callee),
                None => {
                    self.index = start;
                    return Err(self.expected("an instruction or a terminator"));
                }
            },
        })
    }

    /// Reads the rest of a callee, if `word` begins one.
    pub fn callee(&mut self, word: &str) -> Parsed<Option<Callee>> {
        Ok(match word {
            "call" => Some(Callee::Function(self.function_name()?)),
            "call_export" => Some(Callee::Export(self.function_name()?)),
            "call_fun" => Some(Callee::Fun),
            "call_dynamic" => Some(Callee::Dynamic),
            _ => None,
        })
    }

    pub fn test(&mut self) -> Parsed<Test> {
        if let Some(test) = self.take_keyword() {
            return Ok(Test::Is(test));
        }
        let start = self.index;
        Ok(match self.take_word().unwrap_or_default() {
            "is_tuple_of" => Test::TupleOf(self.integer()?),
            "is_function_of" => Test::FunOf(self.integer()?),
            "less" => Test::Less,
            "equal" => Test::Equal,
            "identical" => Test::Identical,
            "float_less" => Test::FloatLess,
            _ => {
                self.index = start;
                return Err(self.expected("a test, such as `less` or `is_tuple`"));
            }
        })
    }
}
