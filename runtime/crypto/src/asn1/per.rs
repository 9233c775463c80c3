//! Packs a PER encoding from a string of commands, each a byte and its operands.

use crate::prelude::*;

bodies! {
    task "asn1rt_nif" "encode_per_complete" 1 (a) => complete;
}

#[derive(Default)]
struct Packer {
    bytes: Vec<u8>,
    bits: usize,
}

impl Packer {
    fn push(&mut self, bits: impl Iterator<Item = bool>) {
        for bit in bits {
            self.bytes.resize(self.bits / 8 + 1, 0);
            self.bytes[self.bits / 8] |= u8::from(bit) << (7 - self.bits % 8);
            self.bits += 1;
        }
    }

    /// Cuts the bits to this length, or adds zeros.
    fn push_exactly(&mut self, length: usize, bits: impl Iterator<Item = bool>) {
        self.push(bits.chain(std::iter::repeat(false)).take(length));
    }

    fn align(&mut self) {
        self.bits = self.bits.next_multiple_of(8);
    }

    fn run(&mut self, command: u8, rest: &mut &[u8]) -> Option<()> {
        match command {
            0 | 1 => self.push([command == 1].into_iter()),
            2 => self.align(),
            10 => {
                let (length, byte) = (number(rest, 1)?, rest.split_off(..1)?);
                self.push(bits(byte).skip(8usize.checked_sub(length)?));
            }
            20 | 21 | 30 | 31 => {
                let unused = if command >= 30 { number(rest, 1)? } else { 0 };
                let bytes = counted(rest, command % 2 == 1)?;
                self.align();
                self.push_exactly((8 * bytes.len()).checked_sub(unused)?, bits(bytes));
            }
            // A byte for each bit.
            40..=43 => {
                let length = number(rest, if command >= 42 { 2 } else { 1 })?;
                self.push_exactly(
                    length,
                    counted(rest, command % 2 == 1)?.iter().map(|&it| it != 0),
                );
            }
            45..=47 => {
                let length = number(rest, if command >= 46 { 2 } else { 1 })?;
                self.push_exactly(length, bits(counted(rest, command == 47)?));
            }
            _ => return None,
        }
        Some(())
    }
}

fn bits(bytes: &[u8]) -> impl Iterator<Item = bool> {
    bytes.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1 == 1))
}

fn number(rest: &mut &[u8], size: usize) -> Option<usize> {
    Some(rest.split_off(..size)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Bytes that follow their count, which takes one byte or two.
fn counted<'a>(rest: &mut &'a [u8], is_long: bool) -> Option<&'a [u8]> {
    let size = number(rest, 1 + usize::from(is_long))?;
    rest.split_off(..size)
}

fn complete<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    const COST_OF_BIT: usize = 2;
    let commands = call.text_of(call.arguments[0])?.ok_or(Fault::Badarg)?.bytes();
    let (mut rest, mut packer) = (&*commands, Packer::default());
    while let Some(&command) = rest.split_off_first() {
        let before = packer.bits;
        if packer.run(command, &mut rest).is_none() {
            return Ok(call.heap.tuple(&[atom!("error"), Term::count(b'1'.into())]));
        }
        call.spend((1 + packer.bits - before) * COST_OF_BIT)?;
    }
    // PER has no empty encoding.
    packer.bytes.resize(packer.bytes.len().max((!commands.is_empty()).into()), 0);
    Ok(call.heap.binary(&packer.bytes))
}
