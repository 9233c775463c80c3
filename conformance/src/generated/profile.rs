//! Makes the profile of short programs into one that brings out every use of counts.

use joist_abi::profile::{Name, Profile};

use crate::Failure;

/// Most functions run once, which would leave them bytecode.
const SCALE: u64 = 1000;

/// Of every five functions one is left out, and two have the counts of their blocks mixed up, so
/// that code runs which the build took for cold.
pub(super) fn distorted(text: &str) -> Result<String, Failure> {
    let (mut measured, mut changed) = (Profile::default(), Profile::default());
    measured.read(text).map_err(|line| format!("the profile has a {line:?}"))?;
    for (number, ((module, name, arity), counts)) in measured.functions().enumerate() {
        let mut counts = counts.clone();
        let is_generated = module.strip_prefix('p').is_some_and(|it| it.parse::<usize>().is_ok());
        if is_generated {
            counts.calls *= SCALE;
            counts.blocks.iter_mut().for_each(|count| *count *= SCALE);
        }
        match (number % 5, counts.blocks.get_mut(1..)) {
            (0, _) => continue,
            (1 | 2, Some(blocks)) => blocks.reverse(),
            _ => {}
        }
        changed.add(Name(&module, &name, arity), counts);
    }
    Ok(changed.to_string())
}
