//! Dates and times of day, to and from seconds since 1970, in UTC and in the local zone.

use joist_sys::local_time;

const SECONDS_A_DAY: i64 = 86_400;
/// The Gregorian calendar repeats after 400 years, which have this many days.
const DAYS_A_CYCLE: i64 = 146_097;
/// From 1 March of the year 0. Years that start in March have their leap day last.
const DAYS_BEFORE_1970: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    /// The year, the month and the day.
    pub date: [i64; 3],
    /// The hour, the minute and the second.
    pub time: [i64; 3],
}

impl DateTime {
    pub fn is_valid(self) -> bool {
        let ([year, month, day], [hour, minute, second]) = (self.date, self.time);
        i32::try_from(year).is_ok()
            && (1..=12).contains(&month)
            && (1..=31).contains(&day)
            && (0..24).contains(&hour)
            && (0..60).contains(&minute)
            && (0..60).contains(&second)
            && Self::universal(self.universal_seconds()) == self
    }

    pub fn universal(seconds: i64) -> Self {
        let days = seconds.div_euclid(SECONDS_A_DAY) + DAYS_BEFORE_1970;
        let (cycle, day_of_cycle) = (days.div_euclid(DAYS_A_CYCLE), days.rem_euclid(DAYS_A_CYCLE));
        let mut year = day_of_cycle / 365;
        if days_before_year(year) > day_of_cycle {
            year -= 1;
        }
        let day_of_year = day_of_cycle - days_before_year(year);
        let month = (5 * day_of_year + 2) / 153;
        let day = day_of_year - days_before_month(month) + 1;
        let second = seconds.rem_euclid(SECONDS_A_DAY);
        Self {
            date: [cycle * 400 + year + i64::from(month >= 10), (month + 2) % 12 + 1, day],
            time: [second / 3600, second / 60 % 60, second % 60],
        }
    }

    pub fn universal_seconds(self) -> i64 {
        let ([year, month, day], [hour, minute, second]) = (self.date, self.time);
        let year = year - i64::from(month <= 2);
        let days = year.div_euclid(400) * DAYS_A_CYCLE
            + days_before_year(year.rem_euclid(400))
            + days_before_month((month + 9) % 12)
            + (day - 1);
        (days - DAYS_BEFORE_1970) * SECONDS_A_DAY + hour * 3600 + minute * 60 + second
    }

    pub fn local(seconds: i64) -> Option<Self> {
        local_time::from_seconds(seconds).map(|(date, time)| Self { date, time })
    }

    /// If `daylight_saving` is `None`, the zone's rules decide.
    pub fn local_seconds(self, daylight_saving: Option<bool>) -> Option<i64> {
        local_time::to_seconds(self.date, self.time, daylight_saving)
    }
}

fn days_before_year(year_of_cycle: i64) -> i64 {
    year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100 + year_of_cycle / 400
}

fn days_before_month(months_since_march: i64) -> i64 {
    (153 * months_since_march + 2) / 5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_otp_far_from_the_epoch() {
        for (seconds, date, time) in [
            (-100_000_000_000, [-1199, 2, 15], [14, 13, 20]),
            (-2_206_137_600, [1900, 2, 3], [0, 0, 0]),
            (1 << 50, [35_680_317, 9, 25], [18, 57, 4]),
        ] {
            assert_eq!(DateTime::universal(seconds), DateTime { date, time });
            assert_eq!(DateTime { date, time }.universal_seconds(), seconds);
        }
    }

    #[test]
    fn every_day_of_a_cycle_converts_back() {
        for seconds in (0..=DAYS_A_CYCLE).map(|day| day * SECONDS_A_DAY) {
            assert_eq!(DateTime::universal(seconds).universal_seconds(), seconds);
        }
        let leap_day = |year| DateTime { date: [year, 2, 29], time: [0; 3] }.is_valid();
        assert_eq!([1900, 2000, 2023, 2024].map(leap_day), [false, true, false, true]);
    }
}
