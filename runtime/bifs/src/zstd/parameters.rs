//! The parameters of compression, with the reference library's ranges.
//!
//! All can be set and read. Those that tune its search for matches change nothing here.

use std::ops::RangeInclusive;

use super::{Error, invalid};
use crate::prelude::*;

pub const DEFAULT_LEVEL: i32 = 3;
pub const MAX_WINDOW_LOG: i32 = if usize::BITS == 32 { 30 } else { 31 };
pub const MIN_WINDOW_LOG: i32 = 10;
const BLOCK_BYTES: i32 = 128 << 10;
const MIN_TARGET_BLOCK_BYTES: i32 = 1340;

const STRATEGIES: [Atom; 10] = [
    atom!("default"),
    atom!("fast"),
    atom!("dfast"),
    atom!("greedy"),
    atom!("lazy"),
    atom!("lazy2"),
    atom!("btlazy2"),
    atom!("btopt"),
    atom!("btultra"),
    atom!("btultra2"),
];

/// A number that is 0 is chosen by the level.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub level: i32,
    pub window_log: i32,
    pub matches_far: bool,
    pub writes_size: bool,
    pub writes_checksum: bool,
    pub writes_dictionary_id: bool,
    strategy: usize,
    target_block_size: i32,
    search: [i32; 5],
    far_search: [i32; 4],
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            level: DEFAULT_LEVEL,
            window_log: 0,
            matches_far: false,
            writes_size: true,
            writes_checksum: false,
            writes_dictionary_id: true,
            strategy: 0,
            target_block_size: 0,
            search: [0; 5],
            far_search: [0; 4],
        }
    }
}

enum Field<'a> {
    Level(&'a mut i32),
    Number(&'a mut i32, RangeInclusive<i32>),
    BlockSize(&'a mut i32),
    Flag(&'a mut bool),
    Strategy(&'a mut usize),
}

impl Parameters {
    /// A parameter, and whether it may be set in the middle of a frame.
    fn field<'p>(&mut self, env: Env<'p>, key: Term<'p>) -> Result<(Field<'_>, bool), Failure<'p>> {
        use Field::{BlockSize, Flag, Level, Number, Strategy};
        Ok(match key {
            atom!("compressionLevel") => (Level(&mut self.level), true),
            atom!("strategy") => (Strategy(&mut self.strategy), true),
            atom!("hashLog") => (Number(&mut self.search[0], 6..=30), true),
            atom!("chainLog") => (Number(&mut self.search[1], 6..=MAX_WINDOW_LOG - 1), true),
            atom!("searchLog") => (Number(&mut self.search[2], 1..=MAX_WINDOW_LOG - 1), true),
            atom!("minMatch") => (Number(&mut self.search[3], 3..=7), true),
            atom!("targetLength") => (Number(&mut self.search[4], 0..=BLOCK_BYTES), true),
            atom!("windowLog") => {
                (Number(&mut self.window_log, MIN_WINDOW_LOG..=MAX_WINDOW_LOG), false)
            }
            atom!("targetCBlockSize") => (BlockSize(&mut self.target_block_size), false),
            atom!("enableLongDistanceMatching") => (Flag(&mut self.matches_far), false),
            atom!("ldmHashLog") => (Number(&mut self.far_search[0], 6..=30), false),
            atom!("ldmMinMatch") => (Number(&mut self.far_search[1], 4..=4096), false),
            atom!("ldmBucketSizeLog") => (Number(&mut self.far_search[2], 1..=8), false),
            atom!("ldmHashRateLog") => {
                (Number(&mut self.far_search[3], 0..=MAX_WINDOW_LOG - 6), false)
            }
            atom!("contentSizeFlag") => (Flag(&mut self.writes_size), false),
            atom!("checksumFlag") => (Flag(&mut self.writes_checksum), false),
            atom!("dictIDFlag") => (Flag(&mut self.writes_dictionary_id), false),
            _ => return Err(invalid(env, atom!("invalid_key"), key)),
        })
    }

    pub fn get<'p>(&mut self, env: Env<'p>, key: Term<'p>) -> NativeResult<'p> {
        Ok(match self.field(env, key)?.0 {
            Field::Level(it) | Field::Number(it, _) | Field::BlockSize(it) => env.integer(*it),
            Field::Flag(flag) => (*flag).into(),
            Field::Strategy(index) => STRATEGIES[*index],
        })
    }

    pub fn set<'p>(
        &mut self,
        env: Env<'p>,
        key: Term<'p>,
        value: Term<'p>,
        is_in_frame: bool,
    ) -> NativeResult<'p> {
        let mut changed = *self;
        let (field, is_live) = changed.field(env, key)?;
        let is_in_range =
            field.assign(value).ok_or_else(|| invalid(env, atom!("invalid_value"), value))?;
        if is_in_frame && !is_live {
            return Err(Error::WrongStage.raise(env));
        }
        if !is_in_range {
            return Err(Error::OutOfBounds.raise(env));
        }
        *self = changed;
        Ok(atom!("ok"))
    }
}

impl Field<'_> {
    /// `None` for a value of the wrong type, and `false` for one out of range.
    fn assign(self, value: Term<'_>) -> Option<bool> {
        match self {
            Self::Level(level) => *level = normal_level(value.as_integer()?),
            Self::Flag(flag) => *flag = value.as_boolean()?,
            Self::Strategy(index) => *index = STRATEGIES.iter().position(|&it| value == it)?,
            Self::Number(number, range) => {
                *number = value.as_integer()?;
                return Some(*number == 0 || range.contains(number));
            }
            Self::BlockSize(size) => {
                let wanted: i32 = value.as_integer()?;
                *size = if wanted == 0 { 0 } else { wanted.max(MIN_TARGET_BLOCK_BYTES) };
                return Some(*size <= BLOCK_BYTES);
            }
        }
        Some(true)
    }
}

pub fn normal_level(level: i32) -> i32 {
    if level == 0 { DEFAULT_LEVEL } else { level.clamp(-BLOCK_BYTES, zstd_rs::MAX_LEVEL) }
}
