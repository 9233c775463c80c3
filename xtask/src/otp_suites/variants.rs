//! The suites that an application's `Makefile` makes by compiling others with other options, so
//! that the VM meets code which the compiler does not give by default.

use std::fs;
use std::path::Path;

use crate::shell::Result;

/// An application, the `Makefile`'s list of suites, what their names gain, and the options.
const KINDS: [(&str, &str, &str, &str); 5] = [
    (
        "compiler",
        "NO_OPT",
        "no_opt",
        "no_copt,no_bool_opt,no_share_opt,no_bsm_opt,no_fun_opt,no_ssa_opt,no_recv_opt,no_postopt",
    ),
    ("compiler", "INLINE", "inline", "inline"),
    ("compiler", "R26", "r26", "r26"),
    ("emulator", "NO_OPT", "no_opt", "no_copt,no_postopt,no_ssa_opt,no_bsm_opt"),
    ("emulator", "STRIPPED_TYPES", "stripped_types", "strip_types"),
];

pub struct Variant {
    pub module: String,
    pub original: String,
    options: &'static str,
}

impl Variant {
    pub fn all(application: &str, sources: &Path) -> Vec<Self> {
        let makefile = fs::read_to_string(sources.join("Makefile")).unwrap_or_default();
        let makefile = makefile.replace("\\\n", " ");
        let mut variants = Vec::new();
        for (_, list, suffix, options) in KINDS.into_iter().filter(|it| it.0 == application) {
            let names = makefile.lines().find_map(|it| it.strip_prefix(list)?.strip_prefix('='));
            variants.extend(names.unwrap_or_default().split_whitespace().map(|name| Self {
                module: format!("{name}_{suffix}_SUITE"),
                original: format!("{name}_SUITE"),
                options,
            }));
        }
        variants
    }

    /// Writes its source and its options beside the original.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let Self { module, original, options } = self;
        let source = fs::read_to_string(folder.join(format!("{original}.erl")))?;
        let source = source.replace(&format!("-module({original})"), &format!("-module({module})"));
        fs::write(folder.join(format!("{module}.erl")), source)?;
        Ok(fs::write(folder.join(format!("{module}.erl.options")), format!("[{options}]."))?)
    }
}
