//! Block ciphers behind one type for each width, so that a mode is compiled twice and not once for
//! each cipher.

use std::sync::Arc;

use cipher::array::{Array, ArraySize};
use cipher::consts::{U8, U16, U32};
use cipher::{
    BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncBackend,
    BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut, InOutBuf, KeyInit, ParBlocks,
    ParBlocksSizeUser,
};

use super::Algorithm;

/// A cipher with its key schedule, which the cipher wipes when it is dropped.
#[derive(Clone)]
pub struct Block<N: ArraySize>(Arc<dyn Permutation<N>>);

pub enum AnyBlock {
    Narrow(Block<U8>),
    Wide(Block<U16>),
}

type Blocks<'i, 'o, N> = InOutBuf<'i, 'o, Array<u8, N>>;

trait Permutation<N: ArraySize>: Send + Sync {
    fn forward(&self, blocks: Blocks<N>);
    fn backward(&self, blocks: Blocks<N>);
}

impl<C: BlockCipherEncrypt + BlockCipherDecrypt + Send + Sync> Permutation<C::BlockSize> for C {
    fn forward(&self, blocks: Blocks<C::BlockSize>) {
        self.encrypt_blocks_inout(blocks);
    }

    fn backward(&self, blocks: Blocks<C::BlockSize>) {
        self.decrypt_blocks_inout(blocks);
    }
}

impl Algorithm {
    /// `None` for a stream cipher, or a key of the wrong size.
    pub fn block_cipher(self, key: &[u8]) -> Option<AnyBlock> {
        fn keyed<C>(key: &[u8]) -> Option<Block<C::BlockSize>>
        where
            C: KeyInit + BlockCipherEncrypt + BlockCipherDecrypt + Send + Sync + 'static,
        {
            Some(Block(Arc::new(C::new_from_slice(key).ok()?)))
        }
        match (self, key.len()) {
            (Self::Aes, 16) => keyed::<aes::Aes128>(key).map(AnyBlock::Wide),
            (Self::Aes, 24) => keyed::<aes::Aes192>(key).map(AnyBlock::Wide),
            (Self::Aes, _) => keyed::<aes::Aes256>(key).map(AnyBlock::Wide),
            (Self::Sm4, _) => keyed::<sm4::Sm4>(key).map(AnyBlock::Wide),
            (Self::Des, _) => keyed::<des::Des>(key).map(AnyBlock::Narrow),
            (Self::TripleDes, _) => keyed::<des::TdesEde3>(key).map(AnyBlock::Narrow),
            // The schedule cycles through the key, and the crate wants at least four bytes of it.
            (Self::Blowfish, 1..4) => self.block_cipher(&zeroize::Zeroizing::new(key.repeat(4))),
            (Self::Blowfish, _) => keyed::<blowfish::Blowfish>(key).map(AnyBlock::Narrow),
            (Self::Rc2, size) => keyed::<rc2::Rc2>(&key[..size.min(128)]).map(AnyBlock::Narrow),
            (Self::Rc4 | Self::ChaCha20, _) => None,
        }
    }
}

impl<N: ArraySize> BlockSizeUser for Block<N> {
    type BlockSize = N;
}

impl<N: ArraySize> ParBlocksSizeUser for Block<N> {
    type ParBlocksSize = U32;
}

impl<N: ArraySize> BlockCipherEncrypt for Block<N> {
    fn encrypt_with_backend(&self, user: impl BlockCipherEncClosure<BlockSize = N>) {
        user.call(self);
    }
}

impl<N: ArraySize> BlockCipherDecrypt for Block<N> {
    fn decrypt_with_backend(&self, user: impl BlockCipherDecClosure<BlockSize = N>) {
        user.call(self);
    }
}

impl<N: ArraySize> BlockCipherEncBackend for Block<N> {
    fn encrypt_block(&self, mut block: InOut<'_, '_, Array<u8, N>>) {
        let input = block.clone_in();
        *block.get_out() = input;
        self.0.forward(InOutBuf::from_mut(block.get_out()));
    }

    fn encrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        self.0.forward(blocks.into_buf());
    }

    fn encrypt_tail_blocks(&self, blocks: Blocks<N>) {
        self.0.forward(blocks);
    }
}

impl<N: ArraySize> BlockCipherDecBackend for Block<N> {
    fn decrypt_block(&self, mut block: InOut<'_, '_, Array<u8, N>>) {
        let input = block.clone_in();
        *block.get_out() = input;
        self.0.backward(InOutBuf::from_mut(block.get_out()));
    }

    fn decrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        self.0.backward(blocks.into_buf());
    }

    fn decrypt_tail_blocks(&self, blocks: Blocks<N>) {
        self.0.backward(blocks);
    }
}
