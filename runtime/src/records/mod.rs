//! Native records.
