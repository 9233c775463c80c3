//! Size, start-up and build times with the default flags, beside `escript` and `erlc`.

use std::fs;

use super::measure::measure;
use super::program::Program;
use super::{Bench, median};
use crate::shell::Result;

/// A start takes so little time that it needs more runs than the other figures.
const STARTS_PER_RUN: usize = 5;

impl Bench {
    pub(super) fn footprint(&self, program: &Program) -> Result<()> {
        let folder = self.scratch.0.join(&program.name);
        fs::create_dir(&folder)?;
        let (source, executable) =
            (folder.join(format!("{}.erl", program.name)), folder.join("exe"));
        let text = fs::read_to_string(&program.source)?;
        let mut builds = Vec::new();
        for run in 0..self.runs {
            let build = || {
                let mut command = self.joist(&source, &executable);
                // An OTP that joist installed is in the cache that this one replaces.
                command.env("JOIST_CACHE", folder.join(format!("cache-{run}")));
                measure(command.env("JOIST_OTP", &self.otp)).map(|build| build.seconds)
            };
            fs::write(&source, text.replace("main(_) ->", "main(_) -> put(edited, true),"))?;
            let first = build()?;
            fs::write(&source, &text)?;
            builds.push([first, build()?, measure(&mut self.erlc(&source))?.seconds]);
        }
        let [first, again, erlc] = [0, 1, 2].map(|at| median(builds.iter().map(|it| it[at])));

        let commands = [vec![executable.clone()], self.for_otp(program)?];
        let mut starts = Vec::new();
        for _ in 0..self.runs * STARTS_PER_RUN {
            starts.push([program.run(&commands[0])?, program.run(&commands[1])?]);
        }
        let [ours, theirs] = [0, 1].map(|at| median(starts.iter().map(|it| it[at].seconds * 1e3)));
        let [memory, their_memory] =
            [0, 1].map(|at| median(starts.iter().map(|it| it[at].megabytes)));

        println!("\nfootprint of {}", program.name);
        println!("  executable     {:7.2} MB", fs::metadata(&executable)?.len() as f64 / 1e6);
        println!(
            "  start to exit  {ours:7.2} ms  1/{:.0} of escript's {theirs:.0} ms",
            theirs / ours
        );
        println!("  peak memory    {memory:7.2} MB  escript has {their_memory:.1} MB");
        println!("  rebuild        {again:7.2} s   {:.1} times erlc's {erlc:.2} s", again / erlc);
        println!("  first build    {first:7.2} s   {:.1} times erlc's", first / erlc);
        Ok(())
    }
}
