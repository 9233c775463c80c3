//! Puts a cipher and a mode together.

use chacha20::ChaCha20LegacyCore;
use cipher::array::Array;
use cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, KeyIvInit, StreamCipher, StreamCipherCore, StreamCipherCoreWrapper,
};
use digest::block_buffer::BlockSizes;

use super::block::{AnyBlock, Block};
use super::{Algorithm, Cipher, Mode};

/// Encrypts or decrypts in place, going on from its last call. It takes whole blocks.
pub type Transform = Box<dyn FnMut(&mut [u8]) + Send>;

/// `None` if the cipher refuses the key.
pub fn transform(cipher: &Cipher, key: &[u8], iv: &[u8], encrypts: bool) -> Option<Transform> {
    match cipher.algorithm {
        Algorithm::ChaCha20 => {
            // OpenSSL's IV starts with a block counter, which carries into the next four bytes.
            let (counter, nonce) = iv.split_first_chunk()?;
            let mut core = ChaCha20LegacyCore::new_from_slices(key, nonce).ok()?;
            core.set_block_pos(u64::from_le_bytes(*counter));
            Some(keystream(core))
        }
        Algorithm::Rc4 => {
            let mut stream = rc4::Rc4::new_from_slice(&key[..key.len().min(256)]).ok()?;
            Some(Box::new(move |text| stream.apply_keystream(text)))
        }
        algorithm => match algorithm.block_cipher(key)? {
            AnyBlock::Wide(block) if cipher.mode == Mode::Ctr => {
                let core =
                    ctr::CtrCore::<_, ctr::flavors::Ctr128BE>::inner_iv_slice_init(block, iv);
                core.ok().map(keystream)
            }
            AnyBlock::Wide(block) => chain(block, cipher.mode, iv, encrypts),
            AnyBlock::Narrow(block) => chain(block, cipher.mode, iv, encrypts),
        },
    }
}

/// The counter wraps around, as OpenSSL's does.
fn keystream(core: impl StreamCipherCore<BlockSize: BlockSizes> + Send + 'static) -> Transform {
    let mut stream = StreamCipherCoreWrapper::from_core(core);
    Box::new(move |text| stream.unchecked_apply_keystream(text))
}

fn chain<N: BlockSizes>(
    block: Block<N>,
    mode: Mode,
    iv: &[u8],
    encrypts: bool,
) -> Option<Transform> {
    fn blocks<N: BlockSizes>(text: &mut [u8]) -> &mut [Array<u8, N>] {
        Array::slice_as_chunks_mut(text).0
    }
    Some(match (mode, encrypts) {
        (Mode::Ecb, true) => Box::new(move |text| block.encrypt_blocks(blocks(text))),
        (Mode::Ecb, false) => Box::new(move |text| block.decrypt_blocks(blocks(text))),
        (Mode::Cbc, true) => {
            let mut mode = cbc::Encryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.encrypt_blocks(blocks(text)))
        }
        (Mode::Cbc, false) => {
            let mut mode = cbc::Decryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.decrypt_blocks(blocks(text)))
        }
        (Mode::Cfb, true) => {
            let mut mode = cfb_mode::BufEncryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.encrypt(text))
        }
        (Mode::Cfb, false) => {
            let mut mode = cfb_mode::BufDecryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.decrypt(text))
        }
        (Mode::Cfb8, true) => {
            let mut mode = cfb8::Encryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.encrypt(text))
        }
        (Mode::Cfb8, false) => {
            let mut mode = cfb8::Decryptor::inner_iv_slice_init(block, iv).ok()?;
            Box::new(move |text| mode.decrypt(text))
        }
        (Mode::Ofb, _) => keystream(ofb::OfbCore::inner_iv_slice_init(block, iv).ok()?),
        _ => return None,
    })
}
