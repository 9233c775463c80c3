//! The options of `ets:new/2` and `ets:setopts/2`.

use joist_vm::actor::Pid;

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableType {
    Set,
    OrderedSet,
    Bag,
    DuplicateBag,
}

impl TableType {
    pub(super) fn atom(self) -> Atom {
        match self {
            Self::Set => atom!("set"),
            Self::OrderedSet => atom!("ordered_set"),
            Self::Bag => atom!("bag"),
            Self::DuplicateBag => atom!("duplicate_bag"),
        }
    }

    /// Whether a key has at most one object.
    pub(super) fn is_set(self) -> bool {
        matches!(self, Self::Set | Self::OrderedSet)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Concurrency {
    Off,
    On,
    Auto,
}

/// The options that are fixed when a table is created.
pub(super) struct Options {
    pub table_type: TableType,
    pub key_index: usize,
    pub named: bool,
    pub read_concurrency: bool,
    pub write_concurrency: Concurrency,
    pub compressed: bool,
    /// It only shows in `ets:info`, since each part always has its own counters.
    pub decentralized_counters: bool,
}

pub(super) struct Heir {
    pub pid: Pid,
    /// Sent in the `'ETS-TRANSFER'` message. Without it, no message is sent.
    pub data: Option<OwnedTerm>,
}

/// What `setopts` can change. `None` leaves it as it is.
#[derive(Default)]
pub(super) struct Settings {
    pub protection: Option<Atom>,
    pub heir: Option<Option<Heir>>,
}

impl Settings {
    /// Takes one option, or a list of them.
    pub(super) fn parse(options: Term<'_>) -> Option<Self> {
        let mut settings = Self::default();
        for option in if options.is_tuple() { vec![options] } else { options.to_vec()? } {
            match option.as_array() {
                Some([atom!("protection"), protection]) => settings.set_protection(protection)?,
                _ => settings.set_heir(option)?,
            }
        }
        Some(settings)
    }

    fn set_protection(&mut self, protection: Term<'_>) -> Option<()> {
        let known = [atom!("public"), atom!("protected"), atom!("private")];
        self.protection = Some(known.into_iter().find(|name| *name == protection)?);
        Some(())
    }

    fn set_heir(&mut self, option: Term<'_>) -> Option<()> {
        self.heir = Some(match option.as_tuple()? {
            [atom!("heir"), atom!("none")] => None,
            [atom!("heir"), pid, data @ ..] if data.len() <= 1 => {
                let data = data.first().copied().map(OwnedTerm::new);
                let pid = Pid::from_term(*pid)?;
                joist_vm::actor::is_alive(pid).then_some(Heir { pid, data })
            }
            _ => return None,
        });
        Some(())
    }
}

impl Options {
    pub(super) fn parse(list: Term<'_>) -> Option<(Self, Settings)> {
        let mut options = Self {
            table_type: TableType::Set,
            key_index: 0,
            named: false,
            read_concurrency: false,
            write_concurrency: Concurrency::Off,
            compressed: false,
            decentralized_counters: false,
        };
        let (mut settings, mut decentralized) = (Settings::default(), None);
        for option in list.to_vec()? {
            match (option, option.as_array()) {
                // As on OTP, it does not undo an earlier type.
                (atom!("set"), _) => {}
                (atom!("ordered_set"), _) => options.table_type = TableType::OrderedSet,
                (atom!("bag"), _) => options.table_type = TableType::Bag,
                (atom!("duplicate_bag"), _) => options.table_type = TableType::DuplicateBag,
                (atom!("named_table"), _) => options.named = true,
                (atom!("compressed"), _) => options.compressed = true,
                (_, Some([atom!("keypos"), position])) => {
                    options.key_index = position.as_usize()?.checked_sub(1)?;
                }
                (_, Some([atom!("read_concurrency"), value])) => {
                    options.read_concurrency = value.as_boolean()?;
                }
                (_, Some([atom!("write_concurrency"), value])) => {
                    options.write_concurrency = match value {
                        atom!("auto") => Concurrency::Auto,
                        _ if is_lock_count(value) || value.as_boolean()? => Concurrency::On,
                        _ => Concurrency::Off,
                    };
                }
                (_, Some([atom!("decentralized_counters"), value])) => {
                    decentralized = Some(value.as_boolean()?);
                }
                _ => settings.set_protection(option).or_else(|| settings.set_heir(option))?,
            }
        }
        if settings.protection == Some(atom!("private")) {
            (options.read_concurrency, options.write_concurrency) = (false, Concurrency::Off);
        }
        options.decentralized_counters = match options.write_concurrency {
            Concurrency::Off => false,
            Concurrency::On => decentralized.unwrap_or(options.table_type == TableType::OrderedSet),
            Concurrency::Auto => decentralized.unwrap_or(true),
        };
        Some((options, settings))
    }
}

/// OTP's tests choose how many locks a table has. That is no choice here.
fn is_lock_count(value: Term<'_>) -> bool {
    let is_it = |[name, count]: [Term<'_>; 2]| {
        name == atom!("debug_hash_fixed_number_of_locks") && count.as_usize().is_some()
    };
    value.as_array().is_some_and(is_it)
}
