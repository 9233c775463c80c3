//! The names of one function's values and blocks, and where its parts stand in the file.
//!
//! A name may be used above its definition, so a function is read twice: the first reading
//! collects the definitions, and the second knows the number of each.

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::token::Token;
use super::{LocatedError, Parsed, Position};
use crate::text::keyword::value_number;
use crate::verify::Place;

/// These words can continue a terminator, so as labels they would be ambiguous.
const RESERVED_LABELS: &[&str] = &["at", "catch", "else", "from", "in", "then"];

/// Names such as `v12` keep their numbers, unless that would waste more memory than this many
/// values for each token.
const MAX_VALUES_PER_TOKEN: usize = 64;

#[derive(Default)]
pub(super) struct Names<'s> {
    collecting: bool,
    /// In the order of their definitions, with their numbers.
    values: Vec<(Option<&'s str>, usize)>,
    definitions: FxHashMap<&'s str, usize>,
    values_defined: usize,
    blocks: Vec<Option<&'s str>>,
    labels: FxHashMap<&'s str, usize>,
    /// For each block that has been begun, the positions of its label and of its steps.
    positions: Vec<Vec<Position>>,
}

impl<'s> Names<'s> {
    /// Runs `read` twice over the same tokens, and returns its second result.
    pub fn read_twice<T>(
        cursor: &mut Cursor<'s>,
        mut read: impl FnMut(&mut Cursor<'s>, &mut Self) -> Parsed<T>,
    ) -> Parsed<(T, Self)> {
        let start = cursor.index;
        let mut names = Self { collecting: true, ..Self::default() };
        read(cursor, &mut names)?;
        names.assign_numbers((cursor.index - start) * MAX_VALUES_PER_TOKEN);
        (names.collecting, names.values_defined, cursor.index) = (false, 0, start);
        names.positions.clear();
        Ok((read(cursor, &mut names)?, names))
    }

    fn assign_numbers(&mut self, limit: usize) {
        let declared = |name: Option<&str>| {
            let digits = value_number(name?)?;
            let number: usize = digits.parse().ok()?;
            (number < limit && number.to_string() == digits).then_some(number)
        };
        let mut free =
            self.values.iter().filter_map(|it| declared(it.0)).max().map_or(0, |it| it + 1);
        for (name, number) in &mut self.values {
            *number = declared(*name).unwrap_or_else(|| {
                free += 1;
                free - 1
            });
        }
    }

    /// One more than the highest number of a value.
    pub fn value_count(&self) -> usize {
        self.values.iter().map(|value| value.1 + 1).max().unwrap_or(0)
    }

    /// The number of a new value. One named `_` or not at all cannot be used.
    pub fn define(&mut self, name: Option<&'s str>, position: Position) -> Parsed<usize> {
        if self.collecting {
            if let Some(name) = name.filter(|&name| name != "_")
                && self.definitions.insert(name, self.values.len()).is_some()
            {
                return Err(position.error(format!("{name} is defined twice")));
            }
            self.values.push((name, 0));
        }
        self.values_defined += 1;
        Ok(self.values[self.values_defined - 1].1)
    }

    /// Reads `Name` or `Name: float`.
    pub fn parameter(&mut self, cursor: &mut Cursor<'s>) -> Parsed<(usize, bool)> {
        let position = cursor.position();
        let name = cursor.take_value().ok_or_else(|| cursor.expected("the name of a value"))?;
        Ok((self.define(Some(name), position)?, cursor.is_float()?))
    }

    /// Reads `Name =`, if it is there.
    pub fn result_name(cursor: &mut Cursor<'s>) -> Parsed<Option<&'s str>> {
        cursor.take_value().map(|name| cursor.expect("=").map(|()| name)).transpose()
    }

    /// Reads the use of a value, if the next token is one.
    pub fn take_value(&self, cursor: &mut Cursor<'s>) -> Parsed<Option<usize>> {
        let position = cursor.position();
        let Some(name) = cursor.take_value() else { return Ok(None) };
        match self.definitions.get(name) {
            Some(&definition) => Ok(Some(self.values[definition].1)),
            None if self.collecting => Ok(Some(0)),
            None => Err(position.error(format!("{name} is never defined"))),
        }
    }

    /// The number of the block that would be begun next.
    pub fn next_block(&self) -> usize {
        self.positions.len()
    }

    pub fn begin_block(&mut self, label: Option<&'s str>, position: Position) -> Parsed {
        if self.collecting {
            if let Some(label) = label {
                if RESERVED_LABELS.contains(&label) {
                    return Err(position.error(format!("`{label}` cannot be a label")));
                }
                if self.labels.insert(label, self.blocks.len()).is_some() {
                    return Err(position.error(format!("two blocks have the label {label}")));
                }
            }
            self.blocks.push(label);
        }
        self.positions.push(vec![position]);
        Ok(())
    }

    /// Reads a label's name and begins its block.
    pub fn label(&mut self, cursor: &mut Cursor<'s>) -> Parsed {
        let position = cursor.position();
        let label = cursor.take_word().ok_or_else(|| cursor.expected("a label or `}`"))?;
        self.begin_block(Some(label), position)
    }

    /// Notes where the present block's next instruction or its terminator stands.
    pub fn step(&mut self, position: Position) {
        self.positions.last_mut().into_iter().for_each(|block| block.push(position));
    }

    pub fn target(&self, cursor: &mut Cursor<'s>) -> Parsed<usize> {
        let Token::Word(label) = *cursor.peek() else { return Err(cursor.expected("a label")) };
        let known = self.labels.get(label).copied().or(self.collecting.then_some(0));
        let missing = || cursor.position().error(format!("no block has the label {label}"));
        let target = known.ok_or_else(missing)?;
        cursor.take_word();
        Ok(target)
    }

    /// A verifier's error, at its position and with the file's names for values and blocks.
    pub fn locate_error(&self, place: Option<Place>, problem: &str) -> LocatedError {
        let Place { block, step } = place.unwrap_or(Place { block: 0, step: 0 });
        let steps = self.positions.get(block);
        let position = steps.and_then(|steps| steps.get(step).or(steps.last()));
        let is_gap = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let words = problem.split_inclusive(is_gap).flat_map(|piece| {
            let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
            [self.name_for(word).unwrap_or(word), gap]
        });
        position.unwrap_or(&Position::START).error(words.collect::<String>())
    }

    fn name_for(&self, word: &str) -> Option<&'s str> {
        if let Some(number) = word.strip_prefix("block") {
            return *self.blocks.get(number.parse::<usize>().ok()?)?;
        }
        let number = value_number(word)?.parse().ok()?;
        self.values.iter().find(|value| value.1 == number)?.0
    }
}
