//! Reads a function of the SSA form.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use joist_abi::service::Failure;
use rustc_hash::FxHashMap;

use super::cursor::{BRACES, Cursor, PARENTHESES};
use super::names::Names;
use super::token::Token;
use super::{Parsed, Position};
use crate::ssa::{
    Block, BlockData, Edge, FailureMode, Function, Instruction, Lambda, Representation, Site,
    SiteData, Terminator, Value, ValueData,
};
use crate::verify::failure;

/// Reads what follows the word `function`. A lambda that states no index gets `ordinal`.
pub(super) fn function<'s>(
    cursor: &mut Cursor<'s>,
    source: &Arc<str>,
    ordinal: u32,
) -> Parsed<(Function, Names<'s>)> {
    let position = cursor.position();
    let name = cursor.function_name()?;
    Names::read_twice(cursor, |cursor, names| {
        // Value 0 stands for every name during the first reading.
        let variables = vec![ValueData::Variable(Representation::Term); names.value_count().max(1)];
        let function = Function {
            heat: None,
            name: name.clone(),
            lambda: None,
            blocks: PrimaryMap::new(),
            values: variables.into(),
            sites: PrimaryMap::new(),
        };
        let (file, sites) = (source.clone(), FxHashMap::default());
        let mut reader = Reader { names, function, source, file, sites };
        reader.read(cursor, position, ordinal)?;
        Ok(reader.function)
    })
}

struct Reader<'r, 's> {
    names: &'r mut Names<'s>,
    function: Function,
    /// The name of the `.jir` file itself.
    source: &'r Arc<str>,
    /// The file of a site that names none.
    file: Arc<str>,
    sites: FxHashMap<SiteData, Site>,
}

fn lambda(cursor: &mut Cursor<'_>, ordinal: u32) -> Parsed<Lambda> {
    Ok(Lambda {
        captured: cursor.integer()?,
        index: cursor.after("index", Cursor::integer)?.unwrap_or(ordinal),
        checksum: cursor.after("checksum", Cursor::integer)?.unwrap_or(0),
        module_md5: cursor.after("md5", Cursor::integer::<u128>)?.unwrap_or(0).to_be_bytes(),
    })
}

impl<'s> Reader<'_, 's> {
    fn read(&mut self, cursor: &mut Cursor<'s>, position: Position, ordinal: u32) -> Parsed {
        let parameters = self.parameters(cursor)?;
        self.function.lambda = cursor.after("captures", |cursor| lambda(cursor, ordinal))?;
        if let Some(file) = cursor.after("file", Cursor::string)? {
            self.file = file.into();
        }
        cursor.expect("{")?;
        let label =
            (*cursor.ahead(1) == Token::Punctuation(":")).then(|| cursor.take_word()).flatten();
        label.map_or(Ok(()), |_| cursor.expect(":"))?;
        self.names.begin_block(label, position)?;
        self.blocks(cursor, parameters)?;
        while !cursor.take("}") {
            self.names.label(cursor)?;
            let parameters = self.parameters(cursor)?;
            cursor.expect(":")?;
            self.blocks(cursor, parameters)?;
        }
        Ok(())
    }

    fn parameters(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Vec<Value>> {
        cursor.optional_list(|cursor| {
            let (number, is_float) = self.names.parameter(cursor)?;
            let representation =
                if is_float { Representation::Float } else { Representation::Term };
            Ok(self.variable(number, representation))
        })
    }

    fn variable(&mut self, number: usize, representation: Representation) -> Value {
        self.function.values[Value::new(number)] = ValueData::Variable(representation);
        Value::new(number)
    }

    /// Reads up to the next label. That is several blocks if attempts go on without a `then`.
    fn blocks(&mut self, cursor: &mut Cursor<'s>, parameters: Vec<Value>) -> Parsed {
        let mut block = BlockData { parameters, ..BlockData::default() };
        block.terminator = loop {
            let position = cursor.position();
            self.names.step(position);
            if let Some(terminator) = self.terminator(cursor)? {
                break terminator;
            }
            let mut instruction = self.instruction(cursor)?;
            let next = cursor.after("then", |cursor| self.names.target(cursor))?;
            let mode = if next.is_some() { Some(cursor.keyword()?) } else { cursor.take_keyword() };
            let raises = failure(&instruction.operation) == Failure::Recorded;
            if raises && mode != Some(FailureMode::Guard) && instruction.site.is_none() {
                instruction.site = Some(self.own_site(position));
            }
            let Some(mode) = mode else {
                block.instructions.push(instruction);
                continue;
            };
            let failure = self.edge(cursor)?;
            let target = Block::new(next.unwrap_or(self.names.next_block()));
            let attempt = Terminator::Attempt { instruction, next: target, failure, mode };
            if next.is_some() {
                break attempt;
            }
            self.function
                .blocks
                .push(BlockData { terminator: attempt, ..std::mem::take(&mut block) });
            self.names.begin_block(None, position)?;
        };
        self.function.blocks.push(block);
        Ok(())
    }

    fn instruction(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Instruction> {
        let position = cursor.position();
        let number = self.names.define(Names::result_name(cursor)?, position)?;
        let operation = cursor.operation()?;
        Ok(Instruction {
            result: self.variable(number, operation.result_representation()),
            operation,
            operands: self.operands(cursor)?,
            site: cursor.after("at", |cursor| self.site(cursor))?,
        })
    }

    /// Reads a terminator other than an attempt, if one is next.
    fn terminator(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Option<Terminator>> {
        let (start, position) = (cursor.index, cursor.position());
        Ok(Some(match cursor.take_word().unwrap_or_default() {
            "jump" => Terminator::Jump(self.edge(cursor)?),
            "branch" => Terminator::Branch {
                test: cursor.test()?,
                operands: self.operands(cursor)?,
                then: self.edge_after(cursor, "then")?,
                otherwise: self.edge_after(cursor, "else")?,
            },
            "switch" => Terminator::Switch {
                value: self.operand(cursor)?,
                cases: cursor
                    .list(BRACES, |it| Ok((it.constant()?, self.edge_after(it, "=>")?)))?,
                default: self.edge_after(cursor, "else")?,
            },
            "return" => Terminator::Return(self.operand(cursor)?),
            "raise" => Terminator::Raise {
                raise: cursor.keyword()?,
                operands: self.operands(cursor)?,
                site: self.site_or_own(cursor, position)?,
                handler: cursor.after("catch", |cursor| self.edge(cursor))?,
            },
            "unreachable" => Terminator::Unreachable,
            word => match cursor.callee(word.strip_prefix("tail_").unwrap_or_default())? {
                Some(callee) => Terminator::TailCall {
                    callee,
                    operands: self.operands(cursor)?,
                    site: self.site_or_own(cursor, position)?,
                },
                None => {
                    cursor.index = start;
                    return Ok(None);
                }
            },
        }))
    }

    fn operand(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Value> {
        match self.names.take_value(cursor)? {
            Some(number) => Ok(Value::new(number)),
            None => Ok(self.function.add_constant(cursor.constant()?)),
        }
    }

    fn operands(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Vec<Value>> {
        cursor.list(PARENTHESES, |cursor| self.operand(cursor))
    }

    fn edge(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Edge> {
        let target = Block::new(self.names.target(cursor)?);
        Ok(Edge { target, arguments: cursor.optional_list(|cursor| self.operand(cursor))? })
    }

    fn edge_after(&mut self, cursor: &mut Cursor<'s>, word: &str) -> Parsed<Edge> {
        cursor.expect(word)?;
        self.edge(cursor)
    }

    fn site_or_own(&mut self, cursor: &mut Cursor<'s>, position: Position) -> Parsed<Site> {
        Ok(cursor
            .after("at", |cursor| self.site(cursor))?
            .unwrap_or_else(|| self.own_site(position)))
    }

    /// The site of code that states none: its own line in the `.jir` file.
    fn own_site(&mut self, position: Position) -> Site {
        let (function, file) = (self.function.name.clone(), self.source.clone());
        self.intern(SiteData { function, file, line: position.line, caller: None })
    }

    fn site(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Site> {
        let innermost = self.place(cursor)?;
        let mut callers = Vec::new();
        while cursor.take("from") {
            callers.push(self.place(cursor)?);
        }
        let add = |caller, place| Some(self.intern(SiteData { caller, ..place }));
        let caller = callers.into_iter().rfold(None, add);
        Ok(self.intern(SiteData { caller, ..innermost }))
    }

    fn place(&self, cursor: &mut Cursor<'s>) -> Parsed<SiteData> {
        let mut file = self.file.clone();
        if let Token::String(_) = cursor.peek() {
            file = cursor.string()?.into();
            cursor.expect(":")?;
        }
        let line = cursor.integer()?;
        let function = cursor.after("in", Cursor::function_name)?;
        let function = function.unwrap_or_else(|| self.function.name.clone());
        Ok(SiteData { function, file, line, caller: None })
    }

    fn intern(&mut self, site: SiteData) -> Site {
        *self.sites.entry(site).or_insert_with_key(|site| self.function.sites.push(site.clone()))
    }
}
