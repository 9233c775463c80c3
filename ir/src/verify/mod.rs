//! Checks that a program in either form keeps the rules of that form.
