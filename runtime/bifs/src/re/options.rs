//! Reads the option lists of `re:compile/2` and `re:run/3`.

use joist_regex::{Newline, SearchOptions, Settings};

use crate::prelude::*;

pub const BAD_OPTION: Failure<'static> = Failure::BadargBecause(atom!("badopt"));

/// The options of one call.
pub struct Request<'p> {
    pub settings: Settings,
    pub search: SearchOptions,
    pub global: bool,
    pub report_errors: bool,
    pub export: bool,
    /// Which groups to capture, and in what form. Both are checked later.
    pub capture: (Term<'p>, Term<'p>),
    pub has_run_options: bool,
    /// Whether there are options that cannot apply to a pattern that is compiled already.
    pub has_compile_options: bool,
    pub has_newline: bool,
    /// Whether `bsr_anycrlf` or `bsr_unicode` was given.
    pub has_bsr: bool,
}

impl<'p> Request<'p> {
    pub fn new(list: Term<'p>) -> Option<Self> {
        let mut request = Self {
            settings: Settings::default(),
            search: SearchOptions::default(),
            global: false,
            report_errors: false,
            export: false,
            capture: (atom!("all"), atom!("index")),
            has_run_options: false,
            has_compile_options: false,
            has_newline: false,
            has_bsr: false,
        };
        let mut options = list.iter();
        for option in options.by_ref() {
            if let Some(flag) = compile_flag(&mut request.settings, option) {
                (*flag, request.has_compile_options) = (true, true);
            } else if request.general_option(option).is_none() {
                request.run_option(option)?;
                request.has_run_options = true;
            }
        }
        options.rest().is_nil().then_some(request)
    }

    fn general_option(&mut self, option: Term<'p>) -> Option<()> {
        match option {
            atom!("anchored") => (self.settings.anchored, self.search.anchored) = (true, true),
            atom!("export") => self.export = true,
            atom!("bsr_anycrlf") | atom!("bsr_unicode") => {
                self.settings.only_crlf_breaks = option == atom!("bsr_anycrlf");
                self.has_bsr = true;
            }
            _ => {
                let [atom!("newline"), name] = option.as_array()? else { return None };
                (self.settings.newline, self.has_newline) = (newline(name)?, true);
            }
        }
        Some(())
    }

    fn run_option(&mut self, option: Term<'p>) -> Option<()> {
        let count = |term: Term<'p>| usize::try_from(term.as_integer::<i32>()?).ok();
        let search = &mut self.search;
        match option {
            atom!("global") => self.global = true,
            atom!("report_errors") => self.report_errors = true,
            atom!("notbol") => search.not_line_start = true,
            atom!("noteol") => search.not_line_end = true,
            atom!("notempty") => search.not_empty = true,
            atom!("notempty_atstart") => search.not_empty_at_start = true,
            _ => match *option.as_tuple()? {
                [atom!("offset"), offset] => search.offset = count(offset)?,
                [atom!("match_limit"), limit] => search.match_limit = count(limit)?,
                [atom!("match_limit_recursion"), limit] => search.depth_limit = count(limit)?,
                [atom!("capture"), groups] => self.capture = (groups, atom!("index")),
                [atom!("capture"), groups, form] => self.capture = (groups, form),
                _ => return None,
            },
        }
        Some(())
    }

    /// Whether the options agree with what a pattern was compiled with.
    pub fn is_compatible_with(&self, compiled: &Settings) -> bool {
        !self.has_compile_options
            && (!self.has_newline || self.settings.newline == compiled.newline)
            && (!self.has_bsr || self.settings.only_crlf_breaks == compiled.only_crlf_breaks)
    }
}

fn compile_flag<'a>(settings: &'a mut Settings, option: Term<'_>) -> Option<&'a mut bool> {
    Some(match option {
        atom!("caseless") => &mut settings.flags.caseless,
        atom!("dotall") => &mut settings.flags.dotall,
        atom!("dupnames") => &mut settings.flags.duplicate_names,
        atom!("extended") => &mut settings.flags.extended,
        atom!("multiline") => &mut settings.flags.multiline,
        atom!("no_auto_capture") => &mut settings.flags.no_auto_capture,
        atom!("ungreedy") => &mut settings.flags.ungreedy,
        atom!("dollar_endonly") => &mut settings.dollar_end_only,
        atom!("firstline") => &mut settings.first_line,
        atom!("never_utf") => &mut settings.never_utf8,
        atom!("no_start_optimize") => &mut settings.no_start_optimize,
        atom!("ucp") => &mut settings.unicode_properties,
        atom!("unicode") => &mut settings.utf8,
        _ => return None,
    })
}

fn newline(name: Term<'_>) -> Option<Newline> {
    Some(match name {
        atom!("cr") => Newline::Cr,
        atom!("lf") => Newline::Lf,
        atom!("crlf") => Newline::CrLf,
        atom!("nul") => Newline::Nul,
        atom!("anycrlf") => Newline::AnyCrLf,
        atom!("any") => Newline::Any,
        _ => return None,
    })
}
