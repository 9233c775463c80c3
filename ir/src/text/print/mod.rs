//! Writes both forms as text. A printer accepts what the verifier would reject, as far as it can,
//! since that is when it is needed most.

mod constant;
mod frame;
mod function;
mod program;

use std::fmt::{self, Display};

pub use program::excerpt;

/// The items with `separator` between them.
fn joined<Items>(items: Items, separator: &'static str) -> impl Display
where
    Items: IntoIterator<Item: Display> + Clone,
{
    fmt::from_fn(move |out| {
        for (index, item) in items.clone().into_iter().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { separator })?;
        }
        Ok(())
    })
}

fn commas(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    joined(items, ", ")
}

/// The items in parentheses, or nothing if there are none.
fn optional_list(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |out| match items.clone().into_iter().next() {
        Some(_) => write!(out, "({})", commas(items.clone())),
        None => Ok(()),
    })
}

/// The text as an Erlang string.
fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_str("\"")?;
        for character in text.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                '\n' => out.write_str("\\n")?,
                _ if character.is_control() => write!(out, "\\x{{{:X}}}", character as u32)?,
                _ => write!(out, "{character}")?,
            }
        }
        out.write_str("\"")
    })
}
