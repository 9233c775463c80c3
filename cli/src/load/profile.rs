//! The profiles that `--pgo` names, and the one of OTP that serves where there are none.

use std::path::PathBuf;
use std::sync::LazyLock;

use joist_abi::profile::{BadLine, Profile};
use joist_ir::ssa::Program;

use crate::build::Build;
use crate::error::{Error, Result};
use crate::files;

const REMEDY: &str = "build with --instrument and run the program, which writes joist.pgo";

/// `cargo xtask train` writes it.
static OTP: LazyLock<Profile> = LazyLock::new(|| {
    let mut profile = Profile::default();
    profile.read(include_str!("../../profile/otp.pgo")).expect("a test builds with it");
    profile
});

/// The sum of the files, if there are any.
pub(super) fn read(paths: &[PathBuf]) -> Result<Option<Profile>> {
    let mut profile = Profile::default();
    for path in paths {
        let text = String::from_utf8(files::read(path)?)
            .map_err(|_| Error::in_text(path, "is not a profile, which is UTF-8 text", REMEDY))?;
        profile.read(&text).map_err(|BadLine(number)| {
            Error::in_text(path, &format!("is not a profile: see line {number}"), REMEDY)
        })?;
        if profile.counts().next().is_none() {
            return Err(Error::in_file(path, "has no counts", REMEDY));
        }
    }
    Ok((!paths.is_empty()).then_some(profile))
}

impl Build {
    pub(super) fn apply_profile(&self, program: &mut Program, profile: Option<&Profile>) {
        let Some(profile) = profile else { return program.apply_library_profile(&OTP) };
        let (mut all, mut changed) = (0, 0);
        for function in &program.functions {
            let counts = profile.get(function.name.in_profile());
            if let Some(counts) = counts.filter(|counts| !counts.blocks.is_empty()) {
                all += 1;
                changed += usize::from(!function.has_shape_of(counts));
            }
        }
        self.reporter.detail(format!("{changed} of the profile's {all} functions have changed"));
        program.apply_profile(profile);
    }
}
