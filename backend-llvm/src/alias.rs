//! Tells LLVM that accesses to different regions of memory never alias, through the metadata of
//! its type-based alias analysis (TBAA).

use inkwell::context::Context;
use inkwell::values::MetadataValue;
use joist_ir::frame::Region;

/// A TBAA access tag for each region.
pub struct AliasTags<'c> {
    /// The id of the metadata kind `tbaa`.
    pub kind_id: u32,
    process: MetadataValue<'c>,
    stack: MetadataValue<'c>,
    heap: MetadataValue<'c>,
    constant: MetadataValue<'c>,
    shared: MetadataValue<'c>,
}

impl<'c> AliasTags<'c> {
    pub fn new(context: &'c Context) -> Self {
        let root = context.metadata_node(&[context.metadata_string("joist").into()]);
        let tag = |name: &str, immutable: bool| {
            let number = |number| context.i64_type().const_int(number, false).into();
            let name = context.metadata_string(name);
            let ty = context.metadata_node(&[name.into(), root.into(), number(0)]);
            context.metadata_node(&[ty.into(), ty.into(), number(0), number(immutable.into())])
        };
        Self {
            kind_id: context.get_kind_id("tbaa"),
            process: tag("process", false),
            stack: tag("stack", false),
            heap: tag("heap", false),
            constant: tag("static", true),
            shared: tag("shared", false),
        }
    }

    pub fn tag(&self, region: Region) -> MetadataValue<'c> {
        match region {
            Region::Process => self.process,
            Region::Stack => self.stack,
            Region::Heap | Region::Bytes => self.heap,
            Region::Static => self.constant,
            Region::Shared => self.shared,
        }
    }
}
