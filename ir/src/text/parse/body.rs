//! Reads a body of the frame form.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::Parsed;
use super::cursor::{BRACES, Cursor, PARENTHESES};
use super::module::{Symbols, word};
use super::names::Names;
use super::token::Token;
use crate::Float;
use crate::frame::{
    BinaryOperator, Block, BlockData, Body, Condition, Instruction, Memory, Operand, SourceLine,
    Terminator, Type, UnaryOperator, Value, Width,
};

/// Reads what follows the word `body`.
pub(super) fn body<'s>(cursor: &mut Cursor<'s>, symbols: &Symbols) -> Parsed<(Body, Names<'s>)> {
    let symbol = symbols.read(cursor)?;
    cursor.expect("{")?;
    Names::read_twice(cursor, |cursor, names| {
        // Value 0 stands for every name during the first reading.
        let values = vec![Type::Word; names.value_count().max(1)].into();
        let mut reader = Reader { names, symbols, values };
        let mut blocks = PrimaryMap::new();
        while !cursor.take("}") {
            blocks.push(reader.block(cursor)?);
        }
        Ok(Body { symbol, blocks, values: reader.values })
    })
}

struct Reader<'r, 's> {
    names: &'r mut Names<'s>,
    symbols: &'r Symbols,
    values: PrimaryMap<Value, Type>,
}

fn source_line(cursor: &mut Cursor<'_>) -> Parsed<SourceLine> {
    let file = cursor.string()?.into();
    cursor.expect(":")?;
    Ok(SourceLine { file, line: cursor.integer()? })
}

impl<'s> Reader<'_, 's> {
    fn block(&mut self, cursor: &mut Cursor<'s>) -> Parsed<BlockData> {
        self.names.label(cursor)?;
        let parameters = cursor.optional_list(|cursor| {
            let (number, is_float) = self.names.parameter(cursor)?;
            self.values[Value::new(number)] = Type::float_if(is_float);
            Ok(Value::new(number))
        })?;
        let (cold, then_percent) = (cursor.take("cold"), cursor.after("odds", Cursor::integer)?);
        let function = cursor.after("in", Cursor::string)?.map(Into::into);
        let line = cursor.after("at", source_line)?;
        cursor.expect(":")?;
        let mut instructions = Vec::new();
        let terminator = loop {
            let position = cursor.position();
            self.names.step(position);
            if let Some(name) = Names::result_name(cursor)? {
                let result = Value::new(self.names.define(Some(name), position)?);
                if let Some(operator) = cursor.take_keyword() {
                    let [left, right] = self.operands(cursor)?;
                    let next = self.target_after(cursor, "then")?;
                    let overflow = self.target_after(cursor, "else")?;
                    break Terminator::Checked { result, operator, left, right, next, overflow };
                }
                let (instruction, kind) = self.instruction(cursor, result)?;
                self.values[result] = kind;
                instructions.push(instruction);
            } else if cursor.take("store") {
                let memory = self.memory(cursor)?;
                let value = self.operand_after(cursor, "=")?;
                instructions.push(Instruction::Store { value, memory });
            } else if cursor.take("copy_pair") {
                let to = self.memory(cursor)?;
                cursor.expect("=")?;
                instructions.push(Instruction::CopyPair { to, from: self.memory(cursor)? });
            } else {
                break self.terminator(cursor)?;
            }
        };
        Ok(BlockData { parameters, instructions, terminator, cold, then_percent, function, line })
    }

    /// Reads what follows `=`, and returns the type of the result too.
    fn instruction(&self, cursor: &mut Cursor<'s>, result: Value) -> Parsed<(Instruction, Type)> {
        Ok(if cursor.take("load") {
            let memory = self.memory(cursor)?;
            (Instruction::Load { result, memory }, Type::float_if(memory.width == Width::Float))
        } else if cursor.take("call") {
            let function = self.symbols.read(cursor)?;
            let arguments = cursor.list(PARENTHESES, |cursor| self.operand(cursor))?;
            (Instruction::Call { result, function, arguments }, Type::Word)
        } else if cursor.take("select") {
            let condition = self.condition(cursor)?;
            let then = self.operand_after(cursor, "then")?;
            let otherwise = self.operand_after(cursor, "else")?;
            let kind = match then {
                Operand::Value(value) => self.values[value],
                _ => Type::float_if(matches!(then, Operand::Float(_))),
            };
            (Instruction::Select { result, condition, then, otherwise }, kind)
        } else if let Some(operator) = cursor.take_keyword::<UnaryOperator>() {
            let [operand] = self.operands(cursor)?;
            (Instruction::Unary { result, operator, operand }, operator.types().1)
        } else {
            let operator: BinaryOperator = cursor.keyword()?;
            let [left, right] = self.operands(cursor)?;
            (Instruction::Binary { result, operator, left, right }, operator.operand_type())
        })
    }

    fn terminator(&self, cursor: &mut Cursor<'s>) -> Parsed<Terminator> {
        let start = cursor.index;
        Ok(match cursor.take_word().unwrap_or_default() {
            "jump" => Terminator::Jump {
                target: Block::new(self.names.target(cursor)?),
                arguments: cursor.optional_list(|cursor| self.operand(cursor))?,
            },
            "branch" => Terminator::Branch {
                condition: self.condition(cursor)?,
                then: self.target_after(cursor, "then")?,
                otherwise: self.target_after(cursor, "else")?,
            },
            "switch" => Terminator::Switch {
                value: self.operand(cursor)?,
                cases: cursor
                    .list(BRACES, |it| Ok((word(it)? as u64, self.target_after(it, "=>")?)))?,
                default: self.target_after(cursor, "else")?,
            },
            "transfer" => Terminator::Transfer(self.operand(cursor)?),
            "suspend" => Terminator::Suspend,
            "unreachable" => Terminator::Unreachable,
            _ => {
                cursor.index = start;
                return Err(cursor.expected("an instruction or a terminator"));
            }
        })
    }

    fn target_after(&self, cursor: &mut Cursor<'s>, word: &str) -> Parsed<Block> {
        cursor.expect(word)?;
        self.names.target(cursor).map(Block::new)
    }

    fn operand(&self, cursor: &mut Cursor<'s>) -> Parsed<Operand> {
        if let Some(number) = self.names.take_value(cursor)? {
            return Ok(Operand::Value(Value::new(number)));
        }
        if let Some(bits) = cursor.after("float_bits", Cursor::integer)? {
            return Ok(Operand::Float(Float::new(f64::from_bits(bits))));
        }
        match *cursor.peek() {
            Token::Integer(_) => word(cursor).map(Operand::Word),
            Token::Float(value) => {
                cursor.index += 1;
                Ok(Operand::Float(Float::new(value)))
            }
            Token::Punctuation("@") => {
                let (symbol, offset) = self.symbols.read_address(cursor)?;
                Ok(Operand::Address(symbol, offset))
            }
            _ => Err(cursor.expected("a value, a number or an address")),
        }
    }

    fn operand_after(&self, cursor: &mut Cursor<'s>, word: &str) -> Parsed<Operand> {
        cursor.expect(word)?;
        self.operand(cursor)
    }

    fn operands<const COUNT: usize>(&self, cursor: &mut Cursor<'s>) -> Parsed<[Operand; COUNT]> {
        let position = cursor.position();
        let operands = cursor.list(PARENTHESES, |cursor| self.operand(cursor))?;
        operands.try_into().map_err(|_| position.error(format!("the operands must number {COUNT}")))
    }

    fn condition(&self, cursor: &mut Cursor<'s>) -> Parsed<Condition> {
        let comparison = cursor.keyword()?;
        let [left, right] = self.operands(cursor)?;
        Ok(Condition { comparison, left, right })
    }

    fn memory(&self, cursor: &mut Cursor<'s>) -> Parsed<Memory> {
        let (width, region) = (cursor.keyword()?, cursor.keyword()?);
        let base = self.operand_after(cursor, "[")?;
        let offset = cursor.after(",", Cursor::integer)?.unwrap_or(0);
        cursor.expect("]")?;
        Ok(Memory { base, offset, width, region })
    }
}
