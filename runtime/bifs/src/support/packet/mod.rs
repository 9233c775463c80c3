//! Finds packets in a stream of bytes, for `erlang:decode_packet/3` and for sockets.

mod http;

use std::ops::Range;

use crate::prelude::*;

const FASTCGI_PADDING: usize = 6;
const TLS_HEADER: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raw,
    /// A length of this many bytes comes first.
    Prefixed(usize),
    Asn1,
    Cdr,
    SunRm,
    FastCgi,
    Tpkt,
    Line,
    Http {
        in_headers: bool,
        binary: bool,
    },
    Tls,
}

/// A size of zero is no limit.
#[derive(Clone, Copy)]
pub struct Limits {
    pub packet_size: usize,
    pub line_length: usize,
    pub delimiter: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Includes the header, and may be more than has arrived so far.
    Known(usize),
    Unknown,
    Invalid,
}

fn exceeds(length: usize, limit: usize) -> bool {
    limit != 0 && length > limit
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |high, &byte| high << 8 | usize::from(byte))
}

/// Whether this is an SSL 2 client hello, whose header differs from a TLS record's.
fn is_old_hello(header: &[u8]) -> bool {
    header[0] & 0x80 != 0 && header[2] == 1
}

impl Format {
    pub fn from_term(name: Term<'_>) -> Option<Self> {
        Some(match name {
            atom!("raw") => Self::Raw,
            atom!("asn1") => Self::Asn1,
            atom!("cdr") => Self::Cdr,
            atom!("sunrm") => Self::SunRm,
            atom!("fcgi") => Self::FastCgi,
            atom!("tpkt") => Self::Tpkt,
            atom!("line") => Self::Line,
            atom!("http") => Self::Http { in_headers: false, binary: false },
            atom!("httph") => Self::Http { in_headers: true, binary: false },
            atom!("http_bin") => Self::Http { in_headers: false, binary: true },
            atom!("httph_bin") => Self::Http { in_headers: true, binary: true },
            atom!("ssl_tls") => Self::Tls,
            _ => match name.as_usize()? {
                0 => Self::Raw,
                size @ (1 | 2 | 4) => Self::Prefixed(size),
                _ => return None,
            },
        })
    }

    /// The length of the packet that `bytes` start with.
    pub fn length(self, bytes: &[u8], limits: &Limits) -> Length {
        let header_length = match self {
            Self::Raw if bytes.is_empty() => return Length::Unknown,
            Self::Raw => return Length::Known(bytes.len()),
            Self::Line => return line_length(bytes, limits),
            Self::Http { in_headers, .. } => return http::length(bytes, in_headers, limits),
            Self::Asn1 => asn1_header(bytes).map_or(usize::MAX, |(_, field)| field.end),
            Self::Prefixed(size) => size,
            Self::SunRm | Self::Tpkt => 4,
            Self::Tls => TLS_HEADER,
            Self::FastCgi => 8,
            Self::Cdr => 12,
        };
        let Some(header) = bytes.get(..header_length) else { return Length::Unknown };
        let payload =
            self.payload_length(header).filter(|&size| !exceeds(size, limits.packet_size));
        let total = payload.and_then(|payload| payload.checked_add(header_length));
        total.filter(|&total| total <= i32::MAX as usize).map_or(Length::Invalid, Length::Known)
    }

    fn payload_length(self, header: &[u8]) -> Option<usize> {
        match self {
            Self::Asn1 => match asn1_header(header)? {
                (short @ ..0x80, _) => Some(short.into()),
                (_, field) => (field.len() <= 4).then(|| big_endian(&header[field])),
            },
            Self::SunRm => Some(big_endian(header) & 0x7FFF_FFFF),
            Self::Tpkt => big_endian(&header[2..]).checked_sub(4).filter(|_| header[0] == 3),
            Self::Tls if is_old_hello(header) => (big_endian(&header[..2]) & 0x7FFF).checked_sub(3),
            Self::Tls => Some(big_endian(&header[3..])),
            Self::FastCgi => (header[0] == 1)
                .then(|| big_endian(&header[4..6]) + usize::from(header[FASTCGI_PADDING])),
            Self::Cdr => {
                let size = big_endian(&header[8..]) as u32;
                let size = if header[6] & 1 != 0 { size.swap_bytes() } else { size };
                header.starts_with(b"GIOP").then_some(size as usize)
            }
            _ => Some(big_endian(header)),
        }
    }

    /// The part of a whole packet that is delivered.
    pub fn body(self, packet: &[u8]) -> Range<usize> {
        match self {
            Self::Prefixed(size) => size..packet.len(),
            Self::FastCgi => 0..packet.len() - usize::from(packet[FASTCGI_PADDING]),
            _ => 0..packet.len(),
        }
    }

    /// The term for a whole packet, if this format delivers more than bytes. HTTP goes on to the
    /// headers after a request or a response, and back after the last header.
    pub fn structured<'p>(&mut self, heap: Heap<'p>, packet: &[u8]) -> Option<Term<'p>> {
        match self {
            Self::Http { in_headers, binary } => {
                Some(http::decode(heap, packet, in_headers, *binary))
            }
            Self::Tls => Some(tls_record(heap, packet)),
            _ => None,
        }
    }
}

fn line_length(bytes: &[u8], limits: &Limits) -> Length {
    let end = memchr::memchr(limits.delimiter, bytes).map(|last| last + 1);
    let seen = end.unwrap_or(bytes.len());
    if exceeds(seen, limits.packet_size) {
        Length::Invalid
    } else if exceeds(seen + 1, limits.line_length) {
        Length::Known(limits.line_length)
    } else {
        end.map_or(Length::Unknown, Length::Known)
    }
}

/// The byte after the tag, and where the further bytes of the length are.
fn asn1_header(bytes: &[u8]) -> Option<(u8, Range<usize>)> {
    let mut position = 1;
    if bytes.first()? & 0x1F == 0x1F {
        position += bytes[1..].iter().position(|byte| byte & 0x80 == 0)? + 1;
    }
    let first = *bytes.get(position)?;
    Some((first, position + 1..position + 1 + usize::from(first.saturating_sub(0x80))))
}

fn tls_record<'p>(heap: Heap<'p>, packet: &[u8]) -> Term<'p> {
    const HANDSHAKE: u8 = 22;
    const CLIENT_HELLO: u32 = 1;
    let (kind, version, data) = if is_old_hello(packet) {
        let hello = &packet[3..];
        let prefix = (CLIENT_HELLO << 24 | hello.len() as u32).to_be_bytes();
        (HANDSHAKE, hello, heap.binary(&[&prefix, hello].concat()))
    } else {
        (packet[0], &packet[1..], heap.binary(&packet[TLS_HEADER..]))
    };
    let version = heap.tuple(&[heap.integer(version[0]), heap.integer(version[1])]);
    heap.tuple(&[atom!("ssl_tls"), Term::NIL, heap.integer(kind), version, data])
}
