//! Random Erlang programs, compared between OTP and each configuration.
//!
//! Each seed generates one program. `JOIST_SEEDS=FIRST..END` chooses them in place of the short run.
//! The first program that differs is shrunk, and printed with the difference.

mod batch;
mod grammar;
mod profile;
mod tree;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use joist::Otp;

use self::batch::{Batch, Way};
use self::tree::Tree;
use crate::{Check, Configuration, Context, Failure, Outcome, Tier};

const SUITE: &str = "generated";
const SHORT_RUN: Range<u64> = 0..40;
const PROGRAMS_IN_A_BATCH: usize = 50;

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let Some(seeds) = seeds() else {
        return vec![Check::new(SUITE, "seeds", None, || Err("JOIST_SEEDS is FIRST..END".into()))];
    };
    // joist's natives are the newest release's. OTP 25's `binary_part`, for one, takes bit strings.
    let otp = context.otp.clone().filter(|otp| otp.release() == Otp::NEWEST_RELEASE);
    let mut checks = vec![Check::new(SUITE, "shrinking", None, check_shrinking)];
    for seeds in seeds.collect::<Vec<_>>().chunks(PROGRAMS_IN_A_BATCH) {
        let name = format!("{}..{}", seeds[0], seeds[seeds.len() - 1] + 1);
        let recorded = Arc::new(OnceLock::new());
        let plain = Configuration::all().map(|configuration| (configuration, false));
        let profiled = [Configuration::CRANELIFT, Configuration::MIXED].map(|it| (it, true));
        for (configuration, is_profiled) in plain.chain(profiled) {
            let (name, way) = (
                name.clone() + if is_profiled { "-pgo" } else { "" },
                Way { configuration, is_profiled },
            );
            let (otp, seeds, recorded) = (otp.clone(), seeds.to_vec(), recorded.clone());
            let check = Check::new(SUITE, &name, Some(configuration), move || match otp {
                Some(otp) => Comparison { otp, way }.check(&seeds, &recorded),
                None => Ok(Outcome::Skipped("needs the newest OTP".into())),
            });
            let is_quick =
                is_profiled || !configuration.needs_llvm() || configuration == Configuration::LLVM;
            checks.push(check.in_tier(Tier::of_configuration(is_quick)));
        }
    }
    checks
}

fn seeds() -> Option<Range<u64>> {
    let Ok(text) = std::env::var("JOIST_SEEDS") else { return Some(SHORT_RUN) };
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?)
}

struct Comparison {
    otp: Otp,
    way: Way,
}

impl Comparison {
    /// Counts the programs that were compared.
    fn check(
        &self,
        seeds: &[u64],
        recorded: &OnceLock<Result<Batch, Failure>>,
    ) -> Result<Outcome, Failure> {
        let programs: Vec<_> = seeds.iter().map(|&seed| Tree::program(seed)).collect();
        let batch = recorded.get_or_init(|| Batch::record(&self.otp, &programs, &[]));
        let batch = batch.as_ref().map_err(Clone::clone)?;
        if batch.expected.len() < programs.len() / 2 {
            return Err("OTP could not run most of the programs".into());
        }
        let differences = batch.differences(self.way);
        let failing: Vec<_> = differences.iter().map(|(number, _)| seeds[*number]).collect();
        let mut compared = batch.expected.len();
        for (number, failure) in differences {
            if !self.is_otp_bug(&programs[number])? {
                let mut report =
                    format!("seeds {failing:?} differ; {}: {}", seeds[number], failure.0);
                // Shrinking takes a minute, and one fault tends to show in many programs.
                static HAS_SHRUNK: AtomicBool = AtomicBool::new(false);
                if !HAS_SHRUNK.swap(true, Ordering::Relaxed) {
                    let (program, failure) = self.shrink(programs[number].clone(), failure)?;
                    report +=
                        &format!("\nIt shrinks to\n{}{}", program.module("shrunk"), failure.0);
                }
                return Err(report.into());
            }
            compared -= 1;
        }
        Ok(Outcome::Counted(compared))
    }

    /// Whether the fault is OTP's: it does something else when `erlc` infers no types, and joist
    /// then agrees.
    fn is_otp_bug(&self, program: &Tree) -> Result<bool, Failure> {
        let record = |options| Batch::record(&self.otp, std::slice::from_ref(program), options);
        let (typed, untyped) = (record(&[])?, record(&["no_type_opt"])?);
        Ok(typed.expected != untyped.expected && untyped.differences(self.way).is_empty())
    }

    fn shrink(&self, program: Tree, mut failure: Failure) -> Result<(Tree, Failure), Failure> {
        let program = program.shrink(|candidates| {
            let batch = Batch::record(&self.otp, candidates, &[])?;
            let first = batch.differences(self.way).into_iter().next();
            Ok::<_, Failure>(first.map(|(index, difference)| {
                failure = difference;
                index
            }))
        })?;
        Ok((program, failure))
    }
}

/// Pretends that `rem` is miscompiled. Of all the operators, only one `rem` may then be left.
fn check_shrinking() -> Result<Outcome, Failure> {
    let fails = |program: &Tree| program.module("shrunk").contains(" rem ");
    let program = SHORT_RUN.map(Tree::program).find(fails).ok_or("no program has a `rem`")?;
    let shrunk = program.shrink(|smaller| Ok::<_, Failure>(smaller.iter().position(fails)))?;
    let source = shrunk.module("shrunk");
    match [" rem ", " div ", " * ", " + ", " band "].map(|text| source.matches(text).count()) {
        [1, 0, 0, 0, 0] => Ok(Outcome::Passed),
        _ => Err(format!("it shrinks only to\n{source}").into()),
    }
}
