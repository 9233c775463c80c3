//! Lists of options and of properties.

use crate::prelude::*;

/// How OTP reports a wrong option.
pub const BAD_OPTION: Failure<'static> = Failure::BadargBecause(atom!("badopt"));

/// Gives each element to `accept`. `None` if that refuses one, or if the list is improper.
pub fn for_each_option<'p>(
    options: Term<'p>,
    mut accept: impl FnMut(Term<'p>) -> Option<()>,
) -> Option<()> {
    let mut elements = options.iter();
    elements.try_for_each(&mut accept)?;
    elements.rest().is_nil().then_some(())
}
