//! Hash functions.

use digest::{Digest, ExtendableOutput, Update};

use crate::prelude::*;

bodies! {
    leaf "crypto" "hash_info_nif" 1 (a) => info;
    // It only calls the one above, but `crypto` declares it as a NIF too.
    leaf "crypto" "hash_info" 1 (a) => info;
    // `crypto` feeds these at most 20,000 bytes at a time.
    leaf "crypto" "hash_nif" 2 (a, b) => hash;
    leaf "crypto" "hash_init_nif" 1 (a) => init;
    leaf "crypto" "hash_update_nif" 2 (a, b) => update;
    leaf "crypto" "hash_final_nif" 1 (a) => finish;
    task "crypto" "hash_final_xof_nif" 2 (a, b) => finish_extendable;
}

pub struct Hash {
    pub name: &'static str,
    /// OpenSSL's number for it.
    id: usize,
    /// For an extendable output, the default.
    pub size: usize,
    block_size: usize,
    pub cost_per_byte: usize,
    pub is_extendable: bool,
    start: fn() -> Box<dyn Hasher>,
}

trait Hasher: Send + Sync {
    fn update(&mut self, bytes: &[u8]);
    fn finish(&self, digest: &mut [u8]);
    fn fork(&self) -> Box<dyn Hasher>;
}

struct Fixed<D>(D);

impl<D: Digest + Clone + Send + Sync + 'static> Hasher for Fixed<D> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self, digest: &mut [u8]) {
        digest.copy_from_slice(&self.0.clone().finalize());
    }

    fn fork(&self) -> Box<dyn Hasher> {
        Box::new(Self(self.0.clone()))
    }
}

struct Extendable<D>(D);

impl<D: ExtendableOutput + Update + Clone + Send + Sync + 'static> Hasher for Extendable<D> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self, digest: &mut [u8]) {
        self.0.clone().finalize_xof_into(digest);
    }

    fn fork(&self) -> Box<dyn Hasher> {
        Box::new(Self(self.0.clone()))
    }
}

const fn fixed<D>(name: &'static str, id: usize, block_size: usize, cost_per_byte: usize) -> Hash
where
    D: Digest + Clone + Send + Sync + 'static,
{
    let size = size_of::<digest::Output<D>>();
    let start = || Box::new(Fixed(D::new())) as _;
    Hash { name, id, size, block_size, cost_per_byte, is_extendable: false, start }
}

const fn extendable<D>(name: &'static str, id: usize, block_size: usize, size: usize) -> Hash
where
    D: ExtendableOutput + Update + Default + Clone + Send + Sync + 'static,
{
    let start = || Box::new(Extendable(D::default())) as _;
    Hash { name, id, size, block_size, cost_per_byte: 3, is_extendable: true, start }
}

pub static HASHES: [Hash; 19] = [
    fixed::<sha2::Sha256>("sha256", 672, 64, 1),
    fixed::<sha2::Sha384>("sha384", 673, 128, 2),
    fixed::<sha2::Sha512>("sha512", 674, 128, 2),
    fixed::<sha1::Sha1>("sha", 64, 64, 1),
    fixed::<md5::Md5>("md5", 4, 64, 2),
    fixed::<sha2::Sha224>("sha224", 675, 64, 1),
    fixed::<sha2::Sha512_224>("sha512_224", 1094, 128, 2),
    fixed::<sha2::Sha512_256>("sha512_256", 1095, 128, 2),
    fixed::<sha3::Sha3_224>("sha3_224", 1096, 144, 3),
    fixed::<sha3::Sha3_256>("sha3_256", 1097, 136, 3),
    fixed::<sha3::Sha3_384>("sha3_384", 1098, 104, 4),
    fixed::<sha3::Sha3_512>("sha3_512", 1099, 72, 5),
    extendable::<shake::Shake128>("shake128", 1100, 168, 16),
    extendable::<shake::Shake256>("shake256", 1101, 136, 32),
    fixed::<blake2::Blake2b512>("blake2b", 1056, 128, 2),
    fixed::<blake2::Blake2s256>("blake2s", 1057, 64, 2),
    fixed::<ripemd::Ripemd160>("ripemd160", 117, 64, 3),
    fixed::<md4::Md4>("md4", 257, 64, 1),
    fixed::<sm3::Sm3>("sm3", 1143, 64, 4),
];

impl Hash {
    pub fn named(name: &str) -> Option<&'static Self> {
        HASHES.iter().find(|hash| hash.name == name)
    }

    #[track_caller]
    pub fn of_argument(call: &Call, index: usize) -> Result<&'static Self, Fault> {
        Self::named(call.name(index)).ok_or(Fault::bad(index, "Bad digest type"))
    }

    /// Fills `digest`, which has this hash's size.
    pub fn compute(&self, call: &Call, text: Text, digest: &mut [u8]) -> Result<(), Fault> {
        call.spend(text.size.saturating_mul(self.cost_per_byte))?;
        let mut hasher = (self.start)();
        text.for_each(|piece| hasher.update(piece));
        hasher.finish(digest);
        Ok(())
    }
}

/// It never changes: an update makes a new state.
struct State {
    hash: &'static Hash,
    hasher: Box<dyn Hasher>,
}

impl State {
    const BYTES: usize = 256;

    #[track_caller]
    fn of<'p>(call: &Call<'_, 'p>) -> Result<&'p Self, Fault> {
        call.arguments[0].as_resource().ok_or(Fault::bad(0, "Bad state"))
    }
}

fn info<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let hash = Hash::named(call.name(0)).ok_or(Fault::Badarg)?;
    call.map(&[
        ("type", Term::count(hash.id)),
        ("size", Term::count(if hash.is_extendable { 0 } else { hash.size })),
        ("block_size", Term::count(hash.block_size)),
    ])
}

fn hash<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (hash, text) = (Hash::of_argument(call, 0)?, call.text(1, "Not iolist")?);
    let (digest, done) = call.filled(hash.size, |digest| hash.compute(call, text, digest));
    done.map(|()| digest)
}

fn init<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let hash = Hash::of_argument(call, 0)?;
    Ok(call.heap.new_resource(State { hash, hasher: (hash.start)() }, State::BYTES))
}

fn update<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (State { hash, hasher }, text) = (State::of(call)?, call.text(1, "Not iolist")?);
    call.spend(text.size * hash.cost_per_byte)?;
    let mut hasher = hasher.fork();
    text.for_each(|piece| hasher.update(piece));
    Ok(call.heap.new_resource(State { hash, hasher }, State::BYTES))
}

fn finish<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let State { hash, hasher } = State::of(call)?;
    Ok(call.filled(hash.size, |digest| hasher.finish(digest)).0)
}

fn finish_extendable<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let State { hash, hasher } = State::of(call)?;
    let bits = call.arguments[1].as_integer::<u32>().ok_or(Fault::bad(1, "Bad len"))?;
    if !hash.is_extendable {
        return Err(Fault::error("Low-level call EVP_DigestFinalXOF failed"));
    }
    let size = bits as usize / 8;
    call.spend(size * hash.cost_per_byte)?;
    Ok(call.filled(size, |digest| hasher.finish(digest)).0)
}
