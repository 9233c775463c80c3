//! A release's boot file, which says what is loaded and started, and in which order.

use std::collections::BTreeSet;
use std::path::Path;

use joist_ir::{Atom, Constant};

use crate::error::{Error, Result};
use crate::{files, terms};

#[derive(Default)]
pub(super) struct Boot {
    /// Each is a `joist_release:step()`.
    pub steps: Vec<Constant>,
    pub started: Vec<Atom>,
    pub included: Vec<(Atom, Constant)>,
    /// The applications that another one depends on or includes.
    needed: BTreeSet<Atom>,
}

impl Boot {
    pub fn read(file: &Path) -> Result<Self> {
        let malformed = || Error::in_file(file, "is not a boot file", "assemble the release again");
        let script = joist_frontend::decode_term(&files::read(file)?).map_err(|_| malformed())?;
        let Some([_, _, instructions]) = terms::parts(&script) else { return Err(malformed()) };
        let mut boot = Self::default();
        // The other instructions load code and start the kernel, as every program does anyway.
        let instructions = terms::elements(instructions).ok_or_else(malformed)?;
        for (kind, call) in instructions.iter().filter_map(terms::pair) {
            if kind.as_str() == "apply" {
                boot.add(call).ok_or_else(malformed)?;
            }
        }
        Ok(boot)
    }

    fn add(&mut self, call: &Constant) -> Option<()> {
        let [module, function, arguments] = terms::parts(call)? else { return None };
        let names = (module.as_atom()?.as_str(), function.as_atom()?.as_str());
        let step = match (names, terms::elements(arguments)?) {
            (("application", "load"), [specification]) => {
                let [_, name, keys] = terms::parts(specification)? else { return None };
                let keys = terms::elements(keys)?;
                let [needed, included] =
                    ["applications", "included_applications"].map(|key| terms::list_at(keys, key));
                let all = needed.iter().chain(included).filter_map(Constant::as_atom);
                self.needed.extend(all.cloned());
                let included = Constant::proper_list(included.iter().cloned());
                self.included.push((name.as_atom()?.clone(), included));
                vec![Constant::atom("load"), name.clone()]
            }
            (("application", "start_boot"), [name, kind]) => {
                self.started.push(name.as_atom()?.clone());
                vec![Constant::atom("start"), name.clone(), kind.clone()]
            }
            // It would evaluate the `.erlang` file of whoever runs the program.
            (("c", "erlangrc"), _) => return Some(()),
            _ => vec![Constant::atom("apply"), module.clone(), function.clone(), arguments.clone()],
        };
        self.steps.push(Constant::tuple(step));
        Some(())
    }

    /// Whether the release starts the application, and not for the sake of another.
    pub fn is_outermost(&self, application: &Atom) -> bool {
        self.started.contains(application) && !self.needed.contains(application)
    }
}
