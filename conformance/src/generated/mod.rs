//! Random Erlang programs, compared between OTP and each configuration.
//!
//! A seed stands for one program. `JOIST_SEEDS=FIRST..END` chooses them in place of the short run.
//! A program that differs is shrunk, and printed with the difference.

mod batch;
mod grammar;
mod tree;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use joist::Otp;

use self::batch::Batch;
use self::tree::Tree;
use crate::{Check, Configuration, Context, Failure, Verdict};

const SUITE: &str = "generated";
const SHORT_RUN: Range<u64> = 0..40;
const PROGRAMS_IN_A_BATCH: usize = 50;
const REDUCTIONS_AT_ONCE: usize = 24;

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let Some(seeds) = seeds() else {
        return vec![Check::new(SUITE, "seeds", None, || Err("JOIST_SEEDS is FIRST..END".into()))];
    };
    let mut checks = Vec::new();
    for seeds in seeds.collect::<Vec<_>>().chunks(PROGRAMS_IN_A_BATCH) {
        let name = format!("{}..{}", seeds[0], seeds[seeds.len() - 1] + 1);
        let recorded = Arc::new(OnceLock::new());
        for configuration in Configuration::ALL {
            let (otp, seeds, recorded) = (context.otp.clone(), seeds.to_vec(), recorded.clone());
            checks.push(Check::new(SUITE, &name, Some(configuration), move || match otp {
                Some(otp) => Trial { otp, configuration }.check(&seeds, &recorded),
                None => Ok(Verdict::Skipped("needs OTP".into())),
            }));
        }
    }
    checks
}

fn seeds() -> Option<Range<u64>> {
    let Ok(text) = std::env::var("JOIST_SEEDS") else { return Some(SHORT_RUN) };
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?)
}

struct Trial {
    otp: Otp,
    configuration: Configuration,
}

impl Trial {
    /// Counts the programs that were compared.
    fn check(
        &self,
        seeds: &[u64],
        recorded: &OnceLock<Result<Batch, Failure>>,
    ) -> Result<Verdict, Failure> {
        let programs: Vec<_> = seeds.iter().map(|&seed| Tree::program(seed)).collect();
        let batch = recorded.get_or_init(|| Batch::record(&self.otp, &programs, &[]));
        let batch = batch.as_ref().map_err(Clone::clone)?;
        if batch.expected.len() < programs.len() / 2 {
            return Err("OTP could not run most of the programs".into());
        }
        let differences = batch.differences(self.configuration);
        let failing: Vec<_> = differences.iter().map(|(number, _)| seeds[*number]).collect();
        let mut compared = batch.expected.len();
        for (number, failure) in differences {
            if !self.is_disputed(&programs[number])? {
                let (program, Failure(difference)) =
                    self.shrink(programs[number].clone(), failure)?;
                let (seed, source) = (seeds[number], program.module("shrunk"));
                let report = format!("seeds {failing:?} differ; {seed} shrinks to\n{source}");
                return Err((report + &difference).into());
            }
            compared -= 1;
        }
        Ok(Verdict::Counted(compared))
    }

    /// Whether the fault is OTP's: it does something else when `erlc` infers no types, and joist
    /// then agrees.
    fn is_disputed(&self, program: &Tree) -> Result<bool, Failure> {
        let record = |options| Batch::record(&self.otp, std::slice::from_ref(program), options);
        let (typed, untyped) = (record(&[])?, record(&["no_type_opt"])?);
        Ok(typed.expected != untyped.expected && untyped.differences(self.configuration).is_empty())
    }

    /// Takes the smallest reduction that still differs, until there is none.
    fn shrink(&self, mut program: Tree, mut failure: Failure) -> Result<(Tree, Failure), Failure> {
        'smaller: loop {
            for reductions in program.reductions().chunks(REDUCTIONS_AT_ONCE) {
                let batch = Batch::record(&self.otp, reductions, &[])?;
                if let Some(first) = batch.differences(self.configuration).into_iter().next() {
                    (program, failure) = (reductions[first.0].clone(), first.1);
                    continue 'smaller;
                }
            }
            return Ok((program, failure));
        }
    }
}
