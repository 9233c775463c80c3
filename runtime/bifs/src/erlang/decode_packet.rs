//! `erlang:decode_packet/3`. Sockets and ports use the same parsers.

use crate::prelude::*;
use crate::support::binaries;
use crate::support::packet::{Format, Length, Limits};

natives! {
    leaf "erlang" "decode_packet" 3 => decode_packet;
}

fn limits(options: Term<'_>) -> Option<(Limits, bool)> {
    let mut limits = Limits { packet_size: 0, line_length: 0, delimiter: b'\n' };
    let mut has_delimiter = false;
    for option in options.to_vec()? {
        let [name, value] = option.as_array()?;
        match name {
            atom!("packet_size") => limits.packet_size = value.as_integer::<u32>()? as usize,
            atom!("line_length") => limits.line_length = value.as_integer::<u32>()? as usize,
            atom!("line_delimiter") => {
                (limits.delimiter, has_delimiter) = (value.as_integer()?, true)
            }
            _ => return None,
        }
    }
    Some((limits, has_delimiter))
}

fn decode_packet<'p>(
    env: Env<'p>,
    format: Term<'p>,
    binary: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let mut format = Format::from_term(format).ok_or(Failure::BadargBecause(atom!("badopt")))?;
    let bytes = binary.as_binary().or_badarg()?;
    let (limits, has_delimiter) = limits(options).or_badarg()?;
    if has_delimiter && format != Format::Line {
        return Err(Failure::Badarg);
    }
    let packet = match format.length(&bytes, &limits) {
        Length::Known(length) if length <= bytes.len() => &bytes[..length],
        Length::Known(length) => {
            return Ok(env.tuple(&[atom!("more"), env.integer(length)]));
        }
        Length::Unknown => return Ok(env.tuple(&[atom!("more"), atom!("undefined")])),
        Length::Invalid => return Ok(env.tuple(&[atom!("error"), atom!("invalid")])),
    };
    let part = |range| binaries::part(env.heap(), binary, range);
    let decoded =
        format.structured(env.heap(), packet).unwrap_or_else(|| part(format.body(packet)));
    Ok(env.tuple(&[atom!("ok"), decoded, part(packet.len()..bytes.len())]))
}
