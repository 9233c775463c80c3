//! Unicode and iolists.
