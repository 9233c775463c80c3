//! The natives of the `re` module, on top of `joist-regex`.

mod captures;
mod options;
mod pattern;
mod run;
