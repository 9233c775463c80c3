//! ECDSA and ECDH on the named prime curves.

use std::marker::PhantomData;

use ecdsa::{EcdsaCurve, Signature, hazmat};
use elliptic_curve::sec1::{FromSec1Point, ModulusSize, ToSec1Point};
use elliptic_curve::{
    AffinePoint, CurveArithmetic, Field, FieldBytes, FieldBytesSize, Generate, NonZeroScalar,
    PrimeField, PublicKey, Scalar, ecdh,
};

use super::{Part, Secret, Signed};
use crate::call::name;
use crate::number::{self, without_zeros};
use crate::prelude::*;
use crate::random::{self, SysRng};

bodies! {
    task "crypto" "ec_generate_key_nif" 2 (a, b) => generate;
    task "crypto" "ecdh_compute_key_nif" 3 (a, b, c) => agree;
}

/// Private keys are big-endian bytes of the curve's size, and public ones are in SEC 1's forms.
trait Arithmetic: Sync {
    fn size(&self) -> usize;
    fn random_private(&self) -> Option<Secret>;
    /// Any number, reduced by the curve's order. `None` if that leaves zero.
    fn private(&self, number: &[u8]) -> Option<Secret>;
    fn public(&self, private: &[u8]) -> Option<Vec<u8>>;
    fn is_point(&self, public: &[u8]) -> bool;
    fn agree(&self, private: &[u8], peer: &[u8]) -> Option<Secret>;
    /// `r` and `s`, each of the curve's size.
    fn sign(&self, private: &[u8], digest: &[u8], noise: &[u8]) -> Option<Vec<u8>>;
    fn verify(&self, public: &[u8], digest: &[u8], signature: &[u8]) -> Option<()>;
}

struct Of<C>(PhantomData<C>);

fn scalar<C: CurveArithmetic>(private: &[u8]) -> Option<Zeroizing<NonZeroScalar<C>>> {
    NonZeroScalar::try_from(private).ok().map(Zeroizing::new)
}

impl<C> Arithmetic for Of<C>
where
    C: EcdsaCurve + CurveArithmetic,
    AffinePoint<C>: FromSec1Point<C> + ToSec1Point<C>,
    FieldBytesSize<C>: ModulusSize,
{
    fn size(&self) -> usize {
        size_of::<FieldBytes<C>>()
    }

    fn random_private(&self) -> Option<Secret> {
        let private = Zeroizing::new(NonZeroScalar::<C>::try_generate_from_rng(&mut SysRng).ok()?);
        Some(Zeroizing::new(private.to_repr()).to_vec().into())
    }

    fn private(&self, number: &[u8]) -> Option<Secret> {
        if number.len() == self.size() && scalar::<C>(number).is_some() {
            return Some(number.to_vec().into());
        }
        let (base, mut sum) = (Scalar::<C>::from(256), Zeroizing::new(Scalar::<C>::ZERO));
        for &byte in number {
            *sum = *sum * base + Scalar::<C>::from(u64::from(byte));
        }
        (!bool::from(sum.is_zero())).then(|| Zeroizing::new(sum.to_repr()).to_vec().into())
    }

    fn public(&self, private: &[u8]) -> Option<Vec<u8>> {
        let public = PublicKey::<C>::from_secret_scalar(&*scalar(private)?);
        Some(public.to_sec1_point(false).as_bytes().to_vec())
    }

    fn is_point(&self, public: &[u8]) -> bool {
        point::<C>(public).is_some()
    }

    fn agree(&self, private: &[u8], peer: &[u8]) -> Option<Secret> {
        let shared = ecdh::diffie_hellman(*scalar::<C>(private)?, point::<C>(peer)?.as_affine());
        Some(shared.raw_secret_bytes().to_vec().into())
    }

    fn sign(&self, private: &[u8], digest: &[u8], noise: &[u8]) -> Option<Vec<u8>> {
        let private = scalar::<C>(private)?;
        let (signature, _) =
            hazmat::sign_prehashed_rfc6979::<C, sha2::Sha512>(&private, digest, noise);
        let (r, s) = signature.split_bytes();
        Some([&r[..], &s[..]].concat())
    }

    fn verify(&self, public: &[u8], digest: &[u8], signature: &[u8]) -> Option<()> {
        let (r, s) = signature.split_at(self.size());
        let [r, s] = [r, s].map(|half| FieldBytes::<C>::try_from(half).ok());
        // Both values of `s` are valid, but the crate wants the lower one on some curves.
        let signature = Signature::<C>::from_scalars(r?, s?).ok()?.normalize_s();
        hazmat::verify_prehashed(&point::<C>(public)?.to_projective(), digest, &signature).ok()
    }
}

fn point<C>(public: &[u8]) -> Option<PublicKey<C>>
where
    C: CurveArithmetic,
    AffinePoint<C>: FromSec1Point<C> + ToSec1Point<C>,
    FieldBytesSize<C>: ModulusSize,
{
    // The crate also reads a "compact" form, which OpenSSL refuses.
    matches!(public.first(), Some(2..=4)).then(|| PublicKey::from_sec1_bytes(public).ok())?
}

struct Curve {
    name: &'static str,
    arithmetic: &'static dyn Arithmetic,
    /// Of one multiplication of a point.
    cost: usize,
}

impl Curve {
    /// From `{Parameters, Name}`, in the argument `index`. `None` if OTP has no such curve either.
    /// The override of `crypto:nif_curve_params/1` has named the parameters that it knows.
    fn new(definition: Term, index: usize) -> Result<Option<Self>, Fault> {
        let Some([parameters, curve]) = definition.as_array() else { return Ok(None) };
        let name = match name(curve) {
            "prime256v1" => "secp256r1",
            "prime192v1" => "secp192r1",
            name => name,
        };
        let (arithmetic, microseconds): (&dyn Arithmetic, _) = match name {
            "secp256r1" => (&Of::<p256::NistP256>(PhantomData), 100),
            "secp384r1" => (&Of::<p384::NistP384>(PhantomData), 300),
            "secp521r1" => (&Of::<p521::NistP521>(PhantomData), 600),
            "secp256k1" => (&Of::<k256::Secp256k1>(PhantomData), 50),
            "secp224r1" => (&Of::<p224::NistP224>(PhantomData), 150),
            "secp192r1" => (&Of::<p192::NistP192>(PhantomData), 100),
            "brainpoolP256r1" => (&Of::<bp256::BrainpoolP256r1>(PhantomData), 200),
            "brainpoolP256t1" => (&Of::<bp256::BrainpoolP256t1>(PhantomData), 200),
            "brainpoolP384r1" => (&Of::<bp384::BrainpoolP384r1>(PhantomData), 600),
            "brainpoolP384t1" => (&Of::<bp384::BrainpoolP384t1>(PhantomData), 600),
            _ if !parameters.is_tuple() => return Ok(None),
            "undefined" => return Err(Fault::unsupported(index, "a curve of these parameters")),
            _ => return Err(Fault::unsupported(index, &format!("the curve {name}"))),
        };
        Ok(Some(Self { name, arithmetic, cost: 1000 * microseconds }))
    }

    /// From a signature's `{Curve, Key}`.
    fn with_key<'p>(call: &Call<'_, 'p>, index: usize) -> Result<Option<(Self, Part<'p>)>, Fault> {
        let Some([definition, key]) = call.arguments[index].as_array() else { return Ok(None) };
        Ok(Self::new(definition, index)?.zip(key.as_binary()))
    }

    fn private(&self, number: &[u8]) -> Option<Secret> {
        const MAX_BYTES: usize = 1024;
        (number.len() <= MAX_BYTES).then(|| self.arithmetic.private(number))?
    }
}

fn generate<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let curve = Curve::new(call.arguments[0], 0)?;
    let curve = curve.ok_or(Fault::bad(0, "Couldn't get Curve definition"))?;
    call.spend(curve.cost)?;
    let (private, returned) = if call.name(1) == "undefined" {
        let private = curve.arithmetic.random_private();
        (private.clone(), private)
    } else {
        // It comes back as it was given, even if it is more than the order.
        let given = call.binary(1, "Bad private key")?;
        let size = curve.arithmetic.size();
        let returned = number::read(&given).filter(|_| without_zeros(&given).len() <= size);
        let returned = returned.map(|number| number::padded(&number, size));
        (curve.private(&given), returned)
    };
    let public = private.and_then(|private| {
        accelerated!(ec_public(curve.name, &private)).or_else(|| curve.arithmetic.public(&private))
    });
    let (public, private) =
        public.zip(returned).ok_or(Fault::bad(1, "Couldn't get peer priv key bytes"))?;
    Ok(call.pair(&public, &private))
}

fn agree<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let peer = call.binary(0, "Bad peer public key; binary expected")?;
    let curve = Curve::new(call.arguments[1], 1)?;
    let curve = curve.ok_or(Fault::error_in(1, "Bad curve def. Expect 5-tuple."))?;
    let private = curve.private(&call.binary(2, "Bad private key; binary expected")?);
    let private = private.ok_or(Fault::error("Can't get result"))?;
    call.spend(curve.cost)?;
    let shared = accelerated!(ec_agree(curve.name, &private, &peer))
        .or_else(|| curve.arithmetic.agree(&private, &peer));
    Ok(call.heap.binary(&shared.ok_or(Fault::error("Can't do fromdata"))?))
}

pub fn sign(call: &Call, signed: &Signed) -> Result<Vec<u8>, Fault> {
    let key = Curve::with_key(call, 3)?;
    let (curve, private) = key.ok_or(Fault::bad(3, "Couldn't get ECDSA private key"))?;
    let private = curve.private(&private).ok_or(Fault::error("Can't EVP_PKEY_sign"))?;
    call.spend(curve.cost)?;
    if let Some((hash, message)) = signed.short_message()
        && let Some(signature) = accelerated!(ec_sign(curve.name, &private, hash, &message))
    {
        return Ok(signature);
    }
    let signature = curve.arithmetic.sign(&private, &signed.digest(call)?, &random::secret(32)?);
    let encoded = signature.and_then(|it| number::to_der(it.split_at(it.len() / 2).into()));
    Ok(encoded.ok_or(Fault::error("Can't EVP_PKEY_sign"))?.to_vec())
}

pub fn verify(call: &Call, signed: &Signed, signature: &[u8]) -> Result<bool, Fault> {
    let key = Curve::with_key(call, 4)?.filter(|(curve, public)| curve.arithmetic.is_point(public));
    let (curve, public) = key.ok_or(Fault::bad(4, "Couldn't get ECDSA public key"))?;
    call.spend(2 * curve.cost)?;
    let size = curve.arithmetic.size();
    let halves = number::pair_from_der(signature).filter(|it| it.iter().all(|it| it.len() <= size));
    let Some(halves) = halves else { return Ok(false) };
    let signature = halves.map(|half| [&vec![0; size - half.len()], half].concat()).concat();
    if let Some((hash, message)) = signed.short_message()
        && let Some(is) = accelerated!(ec_verify(curve.name, &public, hash, &message, &signature))
    {
        return Ok(is);
    }
    Ok(curve.arithmetic.verify(&public, &signed.digest(call)?, &signature).is_some())
}
