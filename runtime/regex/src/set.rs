//! Sets of characters and of bytes.

pub const MAX_CHARACTER: u32 = char::MAX as u32;

/// An inclusive range of characters.
pub type Range = (u32, u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| own & other == 0)
    }

    /// The member, if there is just one.
    pub fn single(&self) -> Option<u8> {
        (self.count() == 1).then(|| (0..=u8::MAX).find(|&byte| self.contains(byte)))?
    }

    /// Whether the members are one byte, or the two cases of one ASCII letter.
    pub fn is_one_letter(&self) -> bool {
        let has_both_cases =
            |upper: u8| self.contains(upper) && self.contains(upper.to_ascii_lowercase());
        self.count() == 1 || (self.count() == 2 && (b'A'..=b'Z').any(has_both_cases))
    }

    fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

/// A bitmap of the first 256 characters, and the others as sorted, disjoint ranges.
#[derive(Clone, Default)]
pub struct CharSet {
    low: ByteSet,
    high: Vec<Range>,
}

impl CharSet {
    pub fn of(ranges: &[Range]) -> Self {
        let mut set = Self::default();
        ranges.iter().for_each(|&range| set.insert(range));
        set
    }

    #[inline]
    pub fn contains(&self, character: u32) -> bool {
        match u8::try_from(character) {
            Ok(byte) => self.low.contains(byte),
            Err(_) => {
                let index = self.high.partition_point(|&(_, last)| last < character);
                self.high.get(index).is_some_and(|&(first, _)| first <= character)
            }
        }
    }

    pub fn insert(&mut self, (first, last): Range) {
        (first..=last.min(0xFF)).for_each(|character| self.low.insert(character as u8));
        if last > 0xFF {
            let first = first.max(0x100);
            let from = self.high.partition_point(|range| range.1 + 1 < first);
            let to = self.high.partition_point(|range| range.0 <= last + 1);
            let touched = self.high.drain(from..to);
            let merged =
                touched.fold((first, last), |all, one| (all.0.min(one.0), all.1.max(one.1)));
            self.high.insert(from, merged);
        }
    }

    pub fn union(mut self, other: &Self) -> Self {
        self.low.extend(&other.low);
        other.high.iter().for_each(|&range| self.insert(range));
        self
    }

    pub fn without(self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }

    pub fn complement(self) -> Self {
        let mut high = Vec::with_capacity(self.high.len() + 1);
        let mut next = 0x100;
        for (first, last) in self.high.into_iter().chain([(MAX_CHARACTER + 1, MAX_CHARACTER)]) {
            if next < first {
                high.push((next, first - 1));
            }
            next = last + 1;
        }
        Self { low: ByteSet(self.low.0.map(|word| !word)), high }
    }

    pub fn complement_if(self, negated: bool) -> Self {
        if negated { self.complement() } else { self }
    }

    pub fn memory_size(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.high[..])
    }

    /// A superset of the bytes that a member can start with.
    pub fn first_bytes(&self, utf8: bool) -> ByteSet {
        let [digits, letters, high_controls, latin] = self.low.0;
        if !utf8 || (high_controls | latin == 0 && self.high.is_empty()) {
            return self.low;
        }
        ByteSet([digits, letters, !0, !0])
    }
}
