//! The limits and test modes that hold for all processes.

use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub struct Settings {
    pub max_stack_bytes: usize,
    /// Collect at every safe point, and overwrite what was left behind.
    pub always_collect: bool,
    /// Move the stack whenever a frame needs room.
    pub always_move_stack: bool,
}

impl Settings {
    pub const DEFAULT: Self =
        Self { max_stack_bytes: usize::MAX, always_collect: false, always_move_stack: false };

    /// Takes effect only once, and belongs before the first process.
    pub fn install(self) {
        SETTINGS.get_or_init(|| self);
    }

    #[inline]
    pub fn get() -> &'static Self {
        SETTINGS.get().unwrap_or(&Self::DEFAULT)
    }
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();
