//! Speed over OTP's JIT: OTP's time, less that of its start, over joist's whole time.

use super::program::Program;
use super::{Bench, median};
use crate::shell::Result;

/// The characters of the chart that stand for OTP's speed.
const CHART_UNIT: usize = 10;
const CHART_WIDTH: usize = 5 * CHART_UNIT;

impl Bench {
    pub(super) fn speed(&self, set: &str, programs: &[Program]) -> Result<()> {
        println!("\n{set:20} {:14} {:>8} {:>8} {:>7}", "", "seconds", "peak MB", "speed");
        let mut ratios = vec![Vec::new(); self.builds.len()];
        for program in programs {
            let row = self.compare(program)?;
            ratios.iter_mut().zip(row).for_each(|(column, ratio)| column.push(ratio));
        }
        for (build, ratios) in self.builds.iter().zip(ratios) {
            let logarithms = ratios.iter().map(|ratio| ratio.ln());
            let mean = (logarithms.sum::<f64>() / ratios.len() as f64).exp();
            let lowest = ratios.into_iter().fold(f64::INFINITY, f64::min);
            println!("{set}, {build}: geometric mean {mean:.2}x, lowest {lowest:.2}x");
        }
        Ok(())
    }

    /// Prints one program's lines, and gives its ratio for each build.
    fn compare(&self, program: &Program) -> Result<Vec<f64>> {
        let idle = program.idle();
        let (on_otp, idle_on_otp) = (self.for_otp(program)?, self.for_otp(&idle)?);
        let built = self.builds.iter().map(|build| self.for_joist(program, build));
        let commands = built.collect::<Result<Vec<_>>>()?;
        let mut rounds = Vec::new();
        for _ in 0..self.runs {
            let start_up = idle.run(&idle_on_otp)?.seconds * program.starts();
            let mut otp = program.run(&on_otp)?;
            otp.seconds = (otp.seconds - start_up).max(0.001);
            let ours = commands.iter().map(|command| program.run(command));
            rounds.push([Ok(otp)].into_iter().chain(ours).collect::<Result<Vec<_>>>()?);
        }

        let mut ratios = Vec::new();
        let systems = ["OTP".into()].into_iter().chain(self.builds.iter().map(ToString::to_string));
        for (at, system) in systems.enumerate() {
            let seconds = median(rounds.iter().map(|round| round[at].seconds));
            let megabytes = median(rounds.iter().map(|round| round[at].megabytes));
            let ratio = median(rounds.iter().map(|round| round[0].seconds / round[at].seconds));
            let name = if at == 0 { &program.name } else { "" };
            let length = ((ratio * CHART_UNIT as f64).round() as usize).min(CHART_WIDTH);
            let bar = if at == 0 { "░" } else { "█" }.repeat(length);
            println!("{name:20} {system:14} {seconds:8.3} {megabytes:8.1} {ratio:6.2}x {bar}");
            ratios.push(ratio);
        }
        Ok(ratios.split_off(1))
    }
}
