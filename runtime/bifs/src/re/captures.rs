//! Which groups a run reports, and in what form.

use joist_regex::{Matcher, Program};
use smallvec::SmallVec;

use crate::prelude::*;
use crate::support::iodata;

/// The start and end of the whole match, and then of each group that is asked for.
pub type Captures = SmallVec<[Option<(usize, usize)>; 8]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Index,
    List,
    Binary,
}

pub enum Selection {
    None,
    /// From this group to the last that is set.
    From(u32),
    /// For each value to return, its candidate groups: several if they share a name.
    Listed(Vec<SmallVec<[u32; 2]>>),
}

impl Form {
    pub fn from_term(name: Term<'_>) -> Option<Self> {
        match name {
            atom!("index") => Some(Self::Index),
            atom!("list") => Some(Self::List),
            atom!("binary") => Some(Self::Binary),
            _ => None,
        }
    }
}

impl Selection {
    pub fn from_term(groups: Term<'_>, program: &Program) -> Option<Self> {
        let named = |name: &[u8]| program.groups_named(name).collect();
        let listed = |group: Term<'_>| match (group.as_integer::<i32>(), group.atom_text()) {
            (Some(number), _) => {
                let number = u32::try_from(number).ok()?;
                Some((number <= program.group_count()).then_some(number).into_iter().collect())
            }
            (_, Some(name)) => Some(named(name.as_bytes())),
            _ => Some(named(&iodata::to_bytes(group)?)),
        };
        let values: Vec<_> = match groups {
            atom!("all") => return Some(Self::From(0)),
            atom!("all_but_first") => return Some(Self::From(1)),
            atom!("none") => Vec::new(),
            atom!("first") => vec![listed(Term::count(0))?],
            atom!("all_names") => program.names().map(named).collect(),
            _ => groups.to_vec()?.into_iter().map(listed).collect::<Option<_>>()?,
        };
        Some(if values.is_empty() { Self::None } else { Self::Listed(values) })
    }

    pub fn read(&self, program: &Program, matcher: &Matcher) -> Captures {
        let mut captures = Captures::from_slice(&[matcher.capture(0)]);
        match self {
            Self::None => {}
            &Self::From(first) => {
                let last =
                    (0..=program.group_count()).rfind(|&group| matcher.capture(group).is_some());
                captures.extend((first..=last.unwrap_or(0)).map(|group| matcher.capture(group)));
            }
            Self::Listed(values) => {
                captures.extend(values.iter().map(|groups| matcher.first_capture(groups)));
            }
        }
        captures
    }
}
