//! The natives of `asn1rt_nif`, which the code that `asn1ct` generates calls.

mod ber;
mod per;
