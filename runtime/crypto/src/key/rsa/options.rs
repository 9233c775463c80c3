//! The options of RSA's operations.

use crate::call::name;
use crate::hash::Hash;
use crate::key::Part;
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Padding {
    #[default]
    Pkcs1,
    Pss,
    Oaep,
    X931,
    None,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Salt {
    /// As long as the digest if that fits, or whatever a signature has.
    #[default]
    Any,
    OfDigest,
    Size(usize),
}

#[derive(Default)]
pub struct Options<'p> {
    pub padding: Padding,
    pub salt: Salt,
    pub mask_hash: Option<&'static Hash>,
    pub oaep_hash: Option<&'static Hash>,
    pub signature_hash: Option<&'static Hash>,
    pub label: Part<'p>,
}

impl<'p> Options<'p> {
    pub fn new(call: &Call<'_, 'p>, index: usize, is_signature: bool) -> Result<Self, Fault> {
        let bad = |message: &'static str| Fault::bad(index, message);
        let hash = |value| match name(value) {
            "none" => Ok(None),
            name => Hash::named(name).map(Some).ok_or(bad("Bad digest type")),
        };
        if !call.arguments[index].is_list() {
            return Err(bad("Expected a list"));
        }
        let mut options = Self::default();
        for option in call.arguments[index].iter() {
            let [key, value] =
                option.as_array().ok_or(bad("Expects only two-tuples in the list"))?;
            match (name(key), is_signature) {
                ("rsa_padding", _) | ("rsa_pad", false) => {
                    options.padding = match (name(value), is_signature) {
                        ("rsa_pkcs1_padding", _) => Padding::Pkcs1,
                        ("rsa_pkcs1_pss_padding", true) => Padding::Pss,
                        ("rsa_pkcs1_oaep_padding", false) => Padding::Oaep,
                        ("rsa_x931_padding", _) => Padding::X931,
                        ("rsa_no_padding", _) => Padding::None,
                        (_, true) => return Err(bad("Bad value in option rsa_padding")),
                        (_, false) => return Err(bad("Bad padding type in option rsa_padding")),
                    };
                }
                ("rsa_pss_saltlen", true) => {
                    options.salt = match value.as_integer::<i32>() {
                        Some(-2) => Salt::Any,
                        Some(-1) => Salt::OfDigest,
                        Some(size @ 0..) => Salt::Size(size as usize),
                        _ => return Err(bad("Bad value in option rsa_pss_saltlen")),
                    };
                }
                ("rsa_mgf1_md", _) => options.mask_hash = hash(value)?,
                ("rsa_oaep_md", false) => options.oaep_hash = hash(value)?,
                ("signature_md", false) => options.signature_hash = hash(value)?,
                ("rsa_oaep_label", false) => {
                    let label = value.as_binary();
                    options.label =
                        label.ok_or(bad("Binary expected for option rsa_oaep_label"))?;
                }
                (_, true) => return Err(bad("Bad option")),
                (_, false) => return Err(bad("Unknown option")),
            }
        }
        Ok(options)
    }
}
