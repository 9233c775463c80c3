//! `binary:part`, `at`, `first`, `last` and the other natives that read a part of a binary.

use crate::erlang::binaries::{binary, binary_part, part_by_pair};
use crate::prelude::*;

natives! {
    guard "binary" "part" 2 => part_by_pair;
    guard "binary" "part" 3 => binary_part;
    leaf "binary" "at" 2 => |_, term, index| byte_at(term, |_| index.as_usize());
    leaf "binary" "first" 1 => |_, term| byte_at(term, |_| Some(0));
    leaf "binary" "last" 1 => |_, term| byte_at(term, |size| size.checked_sub(1));
    leaf "binary" "referenced_byte_size" 1 =>
        |_, term| Ok(Term::count(term.referenced_bytes().or_badarg()?));
    leaf "binary" "longest_common_prefix" 1 => |env, list| common_length(env, list, false);
    leaf "binary" "longest_common_suffix" 1 => |env, list| common_length(env, list, true);
}

#[inline(always)]
fn byte_at(term: Term<'_>, index: impl FnOnce(usize) -> Option<usize>) -> NativeResult<'_> {
    let bits = binary(term)?;
    let index = index(bits.length / 8).filter(|&index| index < bits.length / 8).or_badarg()?;
    Ok(Term::count(if bits.offset == 0 { bits.bytes[index] } else { bits.byte(index) }.into()))
}

fn common_length<'p>(env: Env<'p>, list: Term<'p>, from_end: bool) -> NativeResult<'p> {
    let binaries = list.to_vec().or_badarg()?;
    let first = binaries.first().and_then(|first| first.as_binary()).or_badarg()?;
    let mut length = first.len();
    for other in &binaries[1..] {
        let other = other.as_binary().or_badarg()?;
        let is_same = |(one, other): &(&u8, &u8)| one == other;
        length = match from_end {
            true => {
                first.iter().rev().zip(other.iter().rev()).take(length).take_while(is_same).count()
            }
            false => first.iter().zip(other.iter()).take(length).take_while(is_same).count(),
        };
        env.charge_bytes(length);
    }
    Ok(Term::count(length))
}
