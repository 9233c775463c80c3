//! Line tables, which let a debugger or a profiler show Erlang source.

use inkwell::context::Context;
use inkwell::debug_info::{
    AsDIScope, DICompileUnit, DIFlags, DIFlagsConstants, DILocation, DIScope, DWARFEmissionKind,
    DWARFSourceLanguage, DebugInfoBuilder, debug_metadata_version,
};
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::FunctionValue;
use joist_ir::Level;
use joist_ir::frame::{self, Body, SourceLine};

/// The debug information of one module. Dropping it finalizes the metadata.
pub struct LineTable<'c> {
    builder: DebugInfoBuilder<'c>,
    unit: DICompileUnit<'c>,
    optimized: bool,
}

pub struct BodyLines<'t, 'c> {
    builder: &'t DebugInfoBuilder<'c>,
    scope: DIScope<'c>,
    first: &'t SourceLine,
}

fn first_line(body: &Body) -> Option<&SourceLine> {
    body.blocks.values().find_map(|block| block.line.as_ref())
}

impl<'c> LineTable<'c> {
    /// Returns `None` if no block has a source line.
    pub fn new(module: &Module<'c>, source: &frame::Module, level: Level) -> Option<Self> {
        let first = source.bodies.iter().find_map(first_line)?;
        let optimized = level == Level::O2;
        let version = debug_metadata_version().into();
        let version = module.get_context().i32_type().const_int(version, false);
        module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
        // DWARF has no language code for Erlang. With C's, a debugger does not demangle names.
        let (language, kind) = (DWARFSourceLanguage::C, DWARFEmissionKind::Full);
        let (builder, unit) = module.create_debug_info_builder(
            true,
            language,
            &first.file,
            "",
            "joist",
            optimized,
            "",
            0,
            "",
            kind,
            0,
            false,
            false,
            "",
            "",
        );
        Some(Self { builder, unit, optimized })
    }

    pub fn for_body<'t>(
        &'t self,
        function: FunctionValue<'c>,
        body: &'t Body,
    ) -> Option<BodyLines<'t, 'c>> {
        let first = first_line(body)?;
        let file = self.builder.create_file(&first.file, "");
        let subprogram = self.builder.create_function(
            self.unit.as_debug_info_scope(),
            &function.get_name().to_string_lossy(),
            None,
            file,
            first.line,
            self.builder.create_subroutine_type(file, None, &[], DIFlags::ZERO),
            false,
            true,
            first.line,
            DIFlags::ZERO,
            self.optimized,
        );
        function.set_subprogram(subprogram);
        Some(BodyLines { builder: &self.builder, scope: subprogram.as_debug_info_scope(), first })
    }
}

impl<'c> BodyLines<'_, 'c> {
    pub fn location(&self, context: &'c Context, line: Option<&SourceLine>) -> DILocation<'c> {
        let line = line.unwrap_or(self.first);
        let scope = if line.file == self.first.file {
            self.scope
        } else {
            let file = self.builder.create_file(&line.file, "");
            self.builder.create_lexical_block(self.scope, file, line.line, 0).as_debug_info_scope()
        };
        self.builder.create_debug_location(context, line.line, 0, scope, None)
    }
}
