//! Translates BEAM bytecode to joist's SSA form.
