//! Reads and writes the fields of the bit syntax at any bit offset.

use crate::number::{self, Integer};
use crate::prelude::*;

/// The widest field that lies within eight bytes wherever it starts.
const WINDOW_BITS: usize = 56;

/// The first `size` bits, at most 64, as a big-endian number.
#[inline(always)]
pub fn read(bits: Bits<'_>, size: usize) -> u64 {
    match bits.bytes.first_chunk() {
        Some(&window) if size.wrapping_sub(1) < 64 - bits.offset => {
            u64::from_be_bytes(window) << bits.offset >> (64 - size)
        }
        _ => {
            let end = bits.offset + size;
            let bytes = bits.bytes[..end.div_ceil(8)].iter();
            let window = bytes.fold(0, |high: u128, &byte| high << 8 | u128::from(byte));
            (window >> (end.wrapping_neg() % 8)) as u64 & mask(size)
        }
    }
}

#[inline(always)]
fn mask(size: usize) -> u64 {
    !u64::MAX.unbounded_shl(size as u32)
}

/// Decodes a little-endian field. A partial byte comes last, and is the most significant.
#[inline(always)]
pub fn from_little(field: u64, size: usize) -> u64 {
    let (odd, whole) = (size % 8, (size - size % 8) as u32);
    (field >> odd).swap_bytes().unbounded_shr(64 - whole) | (field & mask(odd)).unbounded_shl(whole)
}

/// The bits of a little-endian field, from its value.
#[inline(always)]
pub fn to_little(value: u64, size: usize) -> u64 {
    let (odd, whole) = (size % 8, (size - size % 8) as u32);
    value.swap_bytes().unbounded_shr(64 - whole) << odd | value.unbounded_shr(whole) & mask(odd)
}

/// Decodes all of `bits` as one integer. `None` if it is too large.
pub fn read_long<'p>(
    heap: Heap<'p>,
    bits: Bits<'_>,
    little: bool,
    signed: bool,
) -> Option<Term<'p>> {
    let (odd, whole) = (bits.length % 8, bits.length - bits.length % 8);
    let (low, high) = if little { (0, whole) } else { (odd, 0) };
    let mut bytes = smallvec::SmallVec::<[u8; 64]>::from_elem(0, whole / 8);
    bits.slice(low, whole).copy_to(&mut bytes);
    if !little {
        bytes.reverse();
    }
    if odd > 0 {
        let piece = (read(bits.slice(high, odd), odd) as u8) << (8 - odd);
        bytes.push(if signed { (piece as i8 >> (8 - odd)) as u8 } else { piece >> (8 - odd) });
    }
    let negative = signed && bytes.last() >= Some(&0x80);
    if negative {
        let mut carry = true;
        bytes.iter_mut().for_each(|byte| (*byte, carry) = (!*byte).overflowing_add(carry.into()));
    }
    number::from_le_bytes(heap, negative, &bytes)
}

/// Fills zeroed bytes with one field after another.
pub struct Writer<'a> {
    bytes: &'a mut [u8],
    position: usize,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    /// The low `size` bits of the value, at most 64, most significant first.
    #[inline(always)]
    pub fn put(&mut self, value: u64, mut size: usize) {
        if size > WINDOW_BITS {
            self.put_window(value >> 32, size - 32);
            size = 32;
        }
        self.put_window(value, size);
    }

    #[inline(always)]
    fn put_window(&mut self, value: u64, size: usize) {
        let (target, offset) = (&mut self.bytes[self.position / 8..], self.position % 8);
        let mut window = value.unbounded_shl(64 - size as u32) >> offset;
        self.position += size;
        if offset > 0 {
            window |= u64::from(target[0]) << 56;
        }
        match target.first_chunk_mut() {
            Some(chunk) => *chunk = window.to_be_bytes(),
            None => {
                for byte in target {
                    window = window.rotate_left(8);
                    *byte = window as u8;
                }
            }
        }
    }

    #[inline]
    pub fn put_bits(&mut self, bits: Bits<'_>) {
        let mut done = 0;
        if self.position.is_multiple_of(8) && bits.offset == 0 {
            let whole = &bits.bytes[..bits.length / 8];
            self.bytes[self.position / 8..][..whole.len()].copy_from_slice(whole);
            done = whole.len() * 8;
            self.position += done;
        }
        while done < bits.length {
            let size = WINDOW_BITS.min(bits.length - done);
            self.put_window(read(bits.slice(done, bits.length - done), size), size);
            done += size;
        }
    }

    /// The low `size` bits of an integer's two's complement.
    pub fn put_integer(&mut self, value: Integer<'_>, size: usize, little: bool) {
        const LIMB_BITS: usize = usize::BITS as usize;
        let (start, end) = (self.position, self.position + size);
        let significant = (value.magnitude().len() * LIMB_BITS).min(size);
        let limbs: smallvec::SmallVec<[usize; 8]> =
            value.twos_complement().take(significant.div_ceil(LIMB_BITS)).collect();
        let width = |index: usize| LIMB_BITS.min(size - index * LIMB_BITS);
        if little {
            for (index, &limb) in limbs.iter().enumerate() {
                self.put(to_little(limb as u64, width(index)), width(index));
            }
            self.extend_sign(value.negative, end);
        } else {
            self.extend_sign(value.negative, start + size - significant);
            for (index, &limb) in limbs.iter().enumerate().rev() {
                self.put(limb as u64, width(index));
            }
        }
    }

    fn extend_sign(&mut self, negative: bool, end: usize) {
        while negative && self.position < end {
            self.put_window(u64::MAX, WINDOW_BITS.min(end - self.position));
        }
        self.position = end;
    }
}

const HALF_FRACTION_BITS: i32 = 10;
const HALF_MIN_EXPONENT: i32 = -14;
const HALF_INFINITY: u64 = 0x7C00;
const HALF_SIGN: u64 = 0x8000;

/// The float that a field of 0, 16, 32 or 64 bits holds, if it is finite.
#[inline]
pub fn decode_float(field: u64, size: usize) -> Option<f64> {
    let value = match size {
        64 => f64::from_bits(field),
        32 => f32::from_bits(field as u32).into(),
        16 if field & HALF_INFINITY != HALF_INFINITY => {
            let binade = ((field & HALF_INFINITY) >> HALF_FRACTION_BITS).saturating_sub(1);
            let units = (field & !HALF_SIGN) - (binade << HALF_FRACTION_BITS);
            let size = (units << binade) as f64 * 2f64.powi(HALF_MIN_EXPONENT - HALF_FRACTION_BITS);
            if field & HALF_SIGN != 0 { -size } else { size }
        }
        0 => 0.0,
        _ => return None,
    };
    value.is_finite().then_some(value)
}

/// Encodes a float in 16, 32 or 64 bits. A value that is too large becomes an infinity.
#[inline]
pub fn encode_float(value: f64, size: usize) -> u64 {
    match size {
        64 => value.to_bits(),
        32 => (value as f32).to_bits().into(),
        _ => {
            let exponent = (value.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32;
            let exponent = (exponent - (f64::MAX_EXP - 1)).max(HALF_MIN_EXPONENT);
            let units = (value.abs() * 2f64.powi(HALF_FRACTION_BITS - exponent)).round_ties_even();
            let binade = (exponent - HALF_MIN_EXPONENT) as u64;
            let sign = if value.is_sign_negative() { HALF_SIGN } else { 0 };
            sign | ((binade << HALF_FRACTION_BITS) + units as u64).min(HALF_INFINITY)
        }
    }
}
