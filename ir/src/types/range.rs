//! Interval arithmetic on integers.

use joist_abi::WordSize;

use crate::natives::Arithmetic;

/// Inclusive bounds. The extreme values of `i64` stand for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub minimum: i64,
    pub maximum: i64,
}

impl Range {
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(minimum: i64, maximum: i64) -> Self {
        // `i64::MAX` means no upper bound, so it cannot be a minimum, nor `i64::MIN` a maximum.
        Self {
            minimum: if minimum == i64::MAX { minimum - 1 } else { minimum },
            maximum: if maximum == i64::MIN { maximum + 1 } else { maximum },
        }
    }

    pub fn smalls(word: WordSize) -> Self {
        Self::new(word.min_small(), word.max_small())
    }

    pub fn is_empty(self) -> bool {
        self.minimum > self.maximum
    }

    pub fn is_within(self, other: Self) -> bool {
        other.minimum <= self.minimum && self.maximum <= other.maximum
    }

    pub fn contains(self, value: i64) -> bool {
        self.minimum <= value && value <= self.maximum
    }

    pub fn single(self) -> Option<i64> {
        (self.minimum == self.maximum).then_some(self.minimum)
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.minimum.min(other.minimum), self.maximum.max(other.maximum))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.minimum.max(other.minimum), self.maximum.min(other.maximum))
    }

    /// Moves each bound that has grown since `earlier` out to the next of a few likely limits.
    pub fn widen(self, earlier: Self) -> Self {
        const LOWER: [i64; 3] = [0, -1, -(1 << 32)];
        const UPPER: [i64; 3] = [0xFF, 1 << 32, 1 << 58];
        let mut widened = self;
        if self.minimum < earlier.minimum {
            widened.minimum = LOWER.into_iter().find(|&at| at <= self.minimum).unwrap_or(i64::MIN);
        }
        if self.maximum > earlier.maximum {
            widened.maximum = UPPER.into_iter().find(|&at| at >= self.maximum).unwrap_or(i64::MAX);
        }
        widened
    }

    pub fn negate(self) -> Self {
        Self::new(0, 0).apply(Arithmetic::Subtract, self)
    }

    pub fn absolute(self) -> Self {
        self.join(self.negate()).meet(Self::new(0, i64::MAX))
    }

    /// A range that contains every result of the operator on integers from the two ranges.
    pub fn apply(self, operator: Arithmetic, other: Self) -> Self {
        let natural = self.minimum >= 0 && other.minimum >= 0;
        match operator {
            Arithmetic::Add => self.corners(other, |left, right| left + right),
            Arithmetic::Subtract => self.corners(other, |left, right| left - right),
            Arithmetic::Multiply => self.corners(other, i128::saturating_mul),
            Arithmetic::Divide if other.minimum > 0 => self.shrink(|bound| bound / other.minimum),
            Arithmetic::Divide => self.join(self.negate()).join(Self::new(0, 0)),
            Arithmetic::Remainder => {
                let largest = other.absolute().maximum;
                let limit = if largest == i64::MAX { largest } else { (largest - 1).max(0) };
                let symmetric = Self::new(0, limit).join(Self::new(0, limit).negate());
                self.join(Self::new(0, 0)).meet(symmetric)
            }
            Arithmetic::And if natural => Self::new(0, self.maximum.min(other.maximum)),
            Arithmetic::And if self.minimum >= 0 => Self::new(0, self.maximum),
            Arithmetic::And if other.minimum >= 0 => Self::new(0, other.maximum),
            Arithmetic::Or | Arithmetic::Xor if natural => {
                Self::new(0, all_ones(self.maximum.max(other.maximum)))
            }
            Arithmetic::And | Arithmetic::Or | Arithmetic::Xor => {
                let both = self.join(other);
                let ones = all_ones(both.maximum.max(!both.minimum));
                Self::new(!ones, ones)
            }
            Arithmetic::ShiftLeft if other.is_within(Self::new(0, 62)) => {
                self.apply(Arithmetic::Multiply, Self::new(1 << other.minimum, 1 << other.maximum))
            }
            Arithmetic::ShiftRight if other.minimum >= 0 => {
                self.shrink(|bound| bound >> other.minimum.min(63))
            }
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight if self.minimum >= 0 => {
                Self::new(0, i64::MAX)
            }
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => Self::ALL,
        }
    }

    /// For an operator that is monotonic in each operand.
    fn corners(self, other: Self, operator: impl Fn(i128, i128) -> i128) -> Self {
        // Far enough out to stay beyond `i64` after any finite bound is added.
        let wide = |bound: i64| match bound {
            i64::MIN => -(1 << 100),
            i64::MAX => 1 << 100,
            _ => i128::from(bound),
        };
        let narrow = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let results = [self.minimum, self.maximum].map(|left| {
            [other.minimum, other.maximum].map(|right| operator(wide(left), wide(right)))
        });
        let results = results.as_flattened().iter().map(|&result| narrow(result));
        Self::new(results.clone().min().unwrap_or(i64::MIN), results.max().unwrap_or(i64::MAX))
    }

    /// For an operator that takes each value at least as far towards zero as `towards_zero` does.
    fn shrink(self, towards_zero: impl Fn(i64) -> i64) -> Self {
        let bound = |at| if at == i64::MIN || at == i64::MAX { at } else { towards_zero(at) };
        Self::new(bound(self.minimum).min(0), bound(self.maximum).max(0))
    }
}

/// The smallest number of the form 2ⁿ − 1 that is at least `value`, which is not negative.
fn all_ones(value: i64) -> i64 {
    u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(operator: Arithmetic, left: i128, right: i128) -> Option<i128> {
        let shift = |count: i128| match count {
            0..=40 => Some(left << count),
            -100..0 => Some(left >> -count),
            _ => None,
        };
        match operator {
            Arithmetic::Add => Some(left + right),
            Arithmetic::Subtract => Some(left - right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right),
            Arithmetic::Remainder => left.checked_rem(right),
            Arithmetic::And => Some(left & right),
            Arithmetic::Or => Some(left | right),
            Arithmetic::Xor => Some(left ^ right),
            Arithmetic::ShiftLeft => shift(right),
            Arithmetic::ShiftRight => shift(-right),
        }
    }

    fn holds(range: Range, value: i128) -> bool {
        range.contains(value.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    #[test]
    fn every_result_lies_in_the_computed_range() {
        use Arithmetic::*;
        let bounds = [i64::MIN, -(1 << 62), -9, -1, 0, 1, 8, 1 << 62, i64::MAX];
        let values = [-(1 << 70), -(1 << 62), -9, -2, -1, 0, 1, 3, 8, 1 << 62, 1 << 70];
        let members: Vec<(Range, i128)> = (bounds.iter())
            .flat_map(|&minimum| bounds.map(|maximum| Range::new(minimum, maximum)))
            .flat_map(|range| values.map(|value| (range, value)))
            .filter(|&(range, value)| holds(range, value))
            .collect();
        let operators =
            [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight];
        for operator in operators {
            for (&(left, x), &(right, y)) in
                members.iter().flat_map(|left| members.iter().map(move |right| (left, right)))
            {
                let range = left.apply(operator, right);
                assert!(
                    evaluate(operator, x, y).is_none_or(|result| holds(range, result)),
                    "{x} in {left:?} {operator:?} {y} in {right:?} is not in {range:?}"
                );
            }
        }
    }
}
