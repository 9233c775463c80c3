//! Parses the lines of an HTTP message: a request or status line, and then headers.

use super::{Length, Limits, exceeds};
use crate::prelude::*;

/// A longer header name keeps its case.
const MAX_CAPITALIZED_NAME: usize = 50;

const METHODS: [Atom; 7] = [
    atom!("GET"),
    atom!("POST"),
    atom!("PUT"),
    atom!("DELETE"),
    atom!("HEAD"),
    atom!("OPTIONS"),
    atom!("TRACE"),
];

/// The header names that are given as atoms, in the order of their numbers.
const FIELDS: [Atom; 52] = [
    atom!("Cache-Control"),
    atom!("Connection"),
    atom!("Date"),
    atom!("Pragma"),
    atom!("Transfer-Encoding"),
    atom!("Upgrade"),
    atom!("Via"),
    atom!("Accept"),
    atom!("Accept-Charset"),
    atom!("Accept-Encoding"),
    atom!("Accept-Language"),
    atom!("Authorization"),
    atom!("From"),
    atom!("Host"),
    atom!("If-Modified-Since"),
    atom!("If-Match"),
    atom!("If-None-Match"),
    atom!("If-Range"),
    atom!("If-Unmodified-Since"),
    atom!("Max-Forwards"),
    atom!("Proxy-Authorization"),
    atom!("Range"),
    atom!("Referer"),
    atom!("User-Agent"),
    atom!("Age"),
    atom!("Location"),
    atom!("Proxy-Authenticate"),
    atom!("Public"),
    atom!("Retry-After"),
    atom!("Server"),
    atom!("Vary"),
    atom!("Warning"),
    atom!("Www-Authenticate"),
    atom!("Allow"),
    atom!("Content-Base"),
    atom!("Content-Encoding"),
    atom!("Content-Language"),
    atom!("Content-Length"),
    atom!("Content-Location"),
    atom!("Content-Md5"),
    atom!("Content-Range"),
    atom!("Content-Type"),
    atom!("Etag"),
    atom!("Expires"),
    atom!("Last-Modified"),
    atom!("Accept-Ranges"),
    atom!("Set-Cookie"),
    atom!("Set-Cookie2"),
    atom!("X-Forwarded-For"),
    atom!("Cookie"),
    atom!("Keep-Alive"),
    atom!("Proxy-Connection"),
];

pub fn length(bytes: &[u8], in_headers: bool, limits: &Limits) -> Length {
    if matches!(bytes, b"\n" | b"\r\n") {
        return Length::Known(bytes.len());
    }
    let limit = if limits.packet_size == 0 { limits.line_length } else { limits.packet_size };
    for end in memchr::memchr_iter(b'\n', bytes).map(|last| last + 1) {
        // A header continues if the next line is indented, so its end is known only once that line
        // begins.
        let length = match bytes.get(end) {
            _ if !in_headers => Length::Known(end),
            Some(&next) if is_blank(next) && end > 2 => continue,
            Some(_) => Length::Known(end),
            None => Length::Unknown,
        };
        return if exceeds(end, limit) { Length::Invalid } else { length };
    }
    if exceeds(bytes.len() + 1, limit) { Length::Invalid } else { Length::Unknown }
}

pub fn decode<'p>(heap: Heap<'p>, packet: &[u8], in_headers: &mut bool, binary: bool) -> Term<'p> {
    let rest = packet.strip_suffix(b"\r\n").or(packet.strip_suffix(b"\n")).unwrap_or(packet);
    let mut line = Line { heap, binary, rest };
    let decoded = match *in_headers {
        true if rest.is_empty() => Some(atom!("http_eoh")),
        true => line.header(),
        false if line.eat(b"HTTP/") => line.response(),
        false => line.request(),
    };
    if decoded.is_some() {
        *in_headers = !rest.is_empty();
    }
    decoded.unwrap_or_else(|| heap.tuple(&[atom!("http_error"), line.string(packet)]))
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~\x7F".contains(&byte)
}

fn find(names: &[Atom], text: &[u8]) -> Option<usize> {
    let atom = Term::existing_atom(str::from_utf8(text).ok()?)?;
    names.iter().position(|&name| name == atom)
}

fn decimal(digits: &[u8]) -> i32 {
    let add = |value: i32, digit: &u8| value.wrapping_mul(10).wrapping_add((digit - b'0').into());
    digits.iter().fold(0, add)
}

struct Line<'p, 'a> {
    heap: Heap<'p>,
    binary: bool,
    rest: &'a [u8],
}

impl<'p, 'a> Line<'p, 'a> {
    fn string(&self, text: &[u8]) -> Term<'p> {
        if self.binary { self.heap.binary(text) } else { self.heap.byte_list(text, Term::NIL) }
    }

    fn eat(&mut self, expected: &[u8]) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    /// Takes the leading bytes that `accept` allows. `None` if there is none.
    fn take(&mut self, accept: impl Fn(u8) -> bool) -> Option<&'a [u8]> {
        let length = self.rest.iter().take_while(|&&byte| accept(byte)).count();
        self.rest.split_off(..length).filter(|_| length > 0)
    }

    fn number(&mut self) -> Option<Term<'p>> {
        self.take(|byte| byte.is_ascii_digit()).map(|digits| self.heap.integer(decimal(digits)))
    }

    fn version(&mut self) -> Option<Term<'p>> {
        let major = self.number().filter(|_| self.eat(b"."))?;
        Some(self.heap.tuple(&[major, self.number()?]))
    }

    fn response(&mut self) -> Option<Term<'p>> {
        let version = self.version()?;
        self.take(is_blank)?;
        let status = self.number().unwrap_or(Term::count(0));
        if !self.rest.is_empty() {
            self.take(is_blank)?;
        }
        Some(self.heap.tuple(&[atom!("http_response"), version, status, self.string(self.rest)]))
    }

    fn request(&mut self) -> Option<Term<'p>> {
        let method = self.take(is_token)?;
        self.take(is_blank)?;
        let target = self.take(|byte| !is_blank(byte))?;
        self.take(is_blank);
        let version = if self.rest.is_empty() {
            self.heap.tuple(&[Term::count(0), Term::count(9)])
        } else {
            self.eat(b"HTTP/").then(|| self.version())??
        };
        let method = find(&METHODS, method).map_or_else(|| self.string(method), |at| METHODS[at]);
        Some(self.heap.tuple(&[atom!("http_request"), method, self.target(target), version]))
    }

    fn target(&self, text: &[u8]) -> Term<'p> {
        let is_path = matches!(text, [b'/', ..] | [_]);
        let Some(colon) = memchr::memchr(b':', text).filter(|_| !is_path) else {
            return match text {
                b"*" => atom!("*"),
                _ if is_path => self.heap.tuple(&[atom!("abs_path"), self.string(text)]),
                _ => self.string(text),
            };
        };
        let (scheme, rest) = (&text[..colon], &text[colon + 1..]);
        match rest.strip_prefix(b"//") {
            Some(rest) if scheme.eq_ignore_ascii_case(b"http") => {
                self.absolute(atom!("http"), rest)
            }
            Some(rest) if scheme.eq_ignore_ascii_case(b"https") => {
                self.absolute(atom!("https"), rest)
            }
            _ => self.heap.tuple(&[atom!("scheme"), self.string(scheme), self.string(rest)]),
        }
    }

    fn absolute(&self, scheme: Atom, text: &[u8]) -> Term<'p> {
        let (authority, path) = match memchr::memchr(b'/', text) {
            Some(slash) => text.split_at(slash),
            None => (text, &b"/"[..]),
        };
        let bracket = memchr::memchr(b']', authority).filter(|_| authority[0] == b'[');
        let end = bracket.map(|last| last + 1).or_else(|| memchr::memchr(b':', authority));
        let (host, port) = authority.split_at(end.unwrap_or(authority.len()));
        let port = port.strip_prefix(b":").unwrap_or_default();
        let port = match port.iter().all(u8::is_ascii_digit).then(|| decimal(port)) {
            None | Some(0) => atom!("undefined"),
            Some(number) => self.heap.integer(number),
        };
        self.heap.tuple(&[atom!("absoluteURI"), scheme, self.string(host), port, self.string(path)])
    }

    fn header(&mut self) -> Option<Term<'p>> {
        let name = self.take(is_token).unwrap_or_default();
        self.eat(b":").then_some(())?;
        self.take(is_blank);
        let mut capitalized = smallvec::SmallVec::<[u8; 64]>::from_slice(name);
        if name.len() <= MAX_CAPITALIZED_NAME {
            let mut starts_word = true;
            for byte in &mut capitalized {
                *byte =
                    if starts_word { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
                starts_word = !starts_word && *byte == b'-';
            }
        }
        let (number, field) = match find(&FIELDS, &capitalized) {
            Some(index) => (index + 1, FIELDS[index]),
            None => (0, self.string(&capitalized)),
        };
        let (name, value) = (self.string(name), self.string(self.rest));
        Some(self.heap.tuple(&[atom!("http_header"), Term::count(number), field, name, value]))
    }
}
