//! The settings that a pattern may start with, such as `(*UTF)`, and the check of its encoding.

use super::{Parsed, Parser};
use crate::settings::Newline;
use crate::syntax::SyntaxError;

impl Parser<'_> {
    pub(super) fn prologue(&mut self) -> Parsed<()> {
        while self.setting()? {}
        if !self.settings.utf8 {
            return Ok(());
        }
        if self.settings.never_utf8 {
            return self.fail("using UTF is disabled by the application");
        }
        str::from_utf8(self.pattern).map(drop).map_err(|error| {
            let offset = error.valid_up_to();
            SyntaxError { message: utf8_error(&self.pattern[offset..]), offset }
        })
    }

    fn setting(&mut self) -> Parsed<bool> {
        let start = self.position;
        if !self.eat("(*") {
            return Ok(false);
        }
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let limit = if self.eat("=") { self.decimal().map(|limit| limit as usize) } else { None };
        let closed = self.eat(")");
        let settings = &mut self.settings;
        match (if closed { name } else { b"" }, limit) {
            (b"UTF" | b"UTF8", None) => settings.utf8 = true,
            (b"UCP", None) => settings.unicode_properties = true,
            (b"NOTEMPTY", None) => settings.not_empty = true,
            (b"NOTEMPTY_ATSTART", None) => settings.not_empty_at_start = true,
            (b"NO_START_OPT", None) => settings.no_start_optimize = true,
            (b"NO_AUTO_POSSESS", None) => settings.no_auto_possess = true,
            (b"CASELESS_RESTRICT", None) => self.flags.restricted_case = true,
            (b"CR", None) => settings.newline = Newline::Cr,
            (b"LF", None) => settings.newline = Newline::Lf,
            (b"CRLF", None) => settings.newline = Newline::CrLf,
            (b"NUL", None) => settings.newline = Newline::Nul,
            (b"ANYCRLF", None) => settings.newline = Newline::AnyCrLf,
            (b"ANY", None) => settings.newline = Newline::Any,
            (b"BSR_ANYCRLF", None) => settings.only_crlf_breaks = true,
            (b"BSR_UNICODE", None) => settings.only_crlf_breaks = false,
            (b"LIMIT_MATCH", Some(_)) => settings.match_limit = limit,
            (b"LIMIT_DEPTH" | b"LIMIT_RECURSION", Some(_)) => settings.depth_limit = limit,
            // These concern PCRE2's implementation, and have no counterpart here.
            (b"NO_DOTSTAR_ANCHOR" | b"NO_JIT", None) => {}
            (b"LIMIT_HEAP", Some(_)) => {}
            (b"TURKISH_CASING", None) => {
                return self.fail("(*TURKISH_CASING) is not supported by joist");
            }
            _ => self.position = start,
        }
        Ok(self.position != start)
    }
}

/// PCRE2's message for the invalid sequence that `bytes` start with.
fn utf8_error(bytes: &[u8]) -> &'static str {
    const MISSING: [&str; 5] = [
        "UTF-8 error: 1 byte missing at end",
        "UTF-8 error: 2 bytes missing at end",
        "UTF-8 error: 3 bytes missing at end",
        "UTF-8 error: 4 bytes missing at end",
        "UTF-8 error: 5 bytes missing at end",
    ];
    const NOT_CONTINUED: [&str; 5] = [
        "UTF-8 error: byte 2 top bits not 0x80",
        "UTF-8 error: byte 3 top bits not 0x80",
        "UTF-8 error: byte 4 top bits not 0x80",
        "UTF-8 error: byte 5 top bits not 0x80",
        "UTF-8 error: byte 6 top bits not 0x80",
    ];
    let length = bytes[0].leading_ones() as usize;
    match length {
        ..=1 => return "UTF-8 error: isolated byte with 0x80 bit set",
        7.. => return "UTF-8 error: illegal byte (0xfe or 0xff)",
        _ if length > bytes.len() => return MISSING[length - bytes.len() - 1],
        _ => {}
    }
    if let Some(index) = bytes[1..length].iter().position(|byte| byte & 0xC0 != 0x80) {
        return NOT_CONTINUED[index];
    }
    match (length, bytes[0], bytes[1]) {
        (2, ..) => "UTF-8 error: overlong 2-byte sequence",
        (3, 0xE0, _) => "UTF-8 error: overlong 3-byte sequence",
        (3, ..) => "UTF-8 error: code points 0xd800-0xdfff are not defined",
        (4, 0xF0, _) => "UTF-8 error: overlong 4-byte sequence",
        (4, ..) => "UTF-8 error: code points greater than 0x10ffff are not defined",
        (5, 0xF8, ..0x88) => "UTF-8 error: overlong 5-byte sequence",
        (5, ..) => "UTF-8 error: 5-byte character is not allowed (RFC 3629)",
        (_, 0xFC, ..0x84) => "UTF-8 error: overlong 6-byte sequence",
        _ => "UTF-8 error: 6-byte character is not allowed (RFC 3629)",
    }
}
