//! The `.jir` text format of both forms.
