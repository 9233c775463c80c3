//! Big numbers that may be secret. Time depends on how many bytes a number was given in, and not
//! on its value.

use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use crypto_bigint::{BoxedUint, CtAssign, NonZero, Resize};
use der::asn1::UintRef;
use der::{Decode, Encode};

use crate::prelude::*;

pub type Number = Zeroizing<BoxedUint>;

/// The crate counts a product's bits in 32 of them.
const MAX_BYTES: usize = 1 << 24;

bodies! {
    task "crypto" "mod_exp_nif" 4 (a, b, c, d) => modular_power;
}

/// From big-endian bytes.
pub fn read(bytes: &[u8]) -> Option<Number> {
    let bits = (bytes.len() <= MAX_BYTES).then(|| 8 * bytes.len().max(1) as u32)?;
    BoxedUint::from_be_slice(bytes, bits).ok().map(Zeroizing::new)
}

/// A number that is not secret, in as few limbs as hold it.
pub fn read_public(bytes: &[u8]) -> Option<BoxedUint> {
    read(without_zeros(bytes)).map(|number| (*number).clone())
}

pub fn argument(call: &Call, index: usize) -> Result<Number, Fault> {
    let bytes = call.arguments[index].as_binary().ok_or(Fault::Badarg)?;
    call.spend(bytes.len())?;
    read(&bytes).ok_or(Fault::Badarg)
}

pub fn without_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..]
}

/// Big-endian bytes without leading zeros, as `crypto` returns numbers.
pub fn trimmed(number: &BoxedUint) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(without_zeros(&Zeroizing::new(number.to_be_bytes())).to_vec())
}

/// The last `size` big-endian bytes.
pub fn padded(number: &BoxedUint, size: usize) -> Zeroizing<Vec<u8>> {
    let bytes = Zeroizing::new(number.to_be_bytes());
    let (mut padded, kept) = (Zeroizing::new(vec![0; size]), size.min(bytes.len()));
    padded[size - kept..].copy_from_slice(&bytes[bytes.len() - kept..]);
    padded
}

pub fn term<'p>(heap: Heap<'p>, number: &BoxedUint) -> Term<'p> {
    heap.binary(&trimmed(number))
}

/// A DER sequence of integers, such as a signature's `r` and `s`.
pub fn to_der<const N: usize>(numbers: [&[u8]; N]) -> Option<Zeroizing<Vec<u8>>> {
    let numbers = numbers.map(|bytes| UintRef::new(bytes).ok());
    let numbers = numbers.into_iter().collect::<Option<Vec<_>>>()?;
    numbers.to_der().ok().map(Zeroizing::new)
}

pub fn pair_from_der(encoded: &[u8]) -> Option<[&[u8]; 2]> {
    let numbers: [UintRef; 2] = Vec::from_der(encoded).ok()?.try_into().ok()?;
    Some(numbers.map(|number| number.as_bytes()))
}

/// The cost of a modular power, by the sizes in bits.
pub fn cost_of_power(modulus: u32, exponent: u32) -> usize {
    let limbs = modulus.div_ceil(64) as usize;
    limbs.saturating_mul(limbs).saturating_add(20).saturating_mul(2 * exponent as usize)
}

/// Arithmetic by a public modulus.
pub struct Modulus(NonZero<BoxedUint>);

impl Modulus {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        read_public(bytes)?.into_nz().into_option().map(Self)
    }

    pub fn argument(call: &Call, index: usize) -> Result<Self, Fault> {
        call.arguments[index].as_binary().and_then(|bytes| Self::new(&bytes)).ok_or(Fault::Badarg)
    }

    pub fn get(&self) -> &NonZero<BoxedUint> {
        &self.0
    }

    pub fn reduce(&self, call: &Call, number: &BoxedUint) -> Result<Number, Fault> {
        let (limbs, of_modulus) = (number.nlimbs(), self.0.nlimbs());
        call.spend(limbs.saturating_mul(limbs.max(of_modulus)))?;
        Ok(Zeroizing::new(number.rem(&self.0).resize(self.0.bits_precision())))
    }

    pub fn multiply(&self, call: &Call, a: &BoxedUint, b: &BoxedUint) -> Result<Number, Fault> {
        let (a, b) = (self.reduce(call, a)?, self.reduce(call, b)?);
        Ok(Zeroizing::new(a.mul_mod(&b, &self.0)))
    }

    pub fn power(
        &self,
        call: &Call,
        base: &BoxedUint,
        exponent: &BoxedUint,
    ) -> Result<Number, Fault> {
        let cost = cost_of_power(self.0.bits_precision(), exponent.bits_precision());
        let base = self.reduce(call, base)?;
        if let Some(odd) = self.0.to_odd().into_option().filter(|odd| odd.bit_width_vartime() > 1) {
            call.spend(cost)?;
            let base = BoxedMontyForm::new((*base).clone(), &BoxedMontyParams::new_vartime(odd));
            let power = Zeroizing::new(Zeroizing::new(base).pow(exponent));
            return Ok(Zeroizing::new(power.retrieve()));
        }
        // Montgomery's form needs an odd modulus, which every key has. This serves `mod_pow/3`.
        call.spend(cost.saturating_mul(10))?;
        let mut power = self.reduce(call, &BoxedUint::one())?;
        for bit in (0..exponent.bits_precision()).rev() {
            power = Zeroizing::new(power.square_mod(&self.0));
            let product = Zeroizing::new(power.mul_mod(&base, &self.0));
            power.ct_assign(&product, exponent.bit(bit));
        }
        Ok(power)
    }
}

fn modular_power<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (base, exponent) = (argument(call, 0)?, argument(call, 1)?);
    Ok(term(call.heap, &*Modulus::argument(call, 2)?.power(call, &base, &exponent)?))
}
