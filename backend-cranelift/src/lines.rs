//! DWARF line tables, which let a debugger or a profiler show Erlang source.

use std::collections::BTreeMap;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::gimli::write::{
    self as dwarf, Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString,
    RangeList, RelocateWriter, RelocationTarget, Sections,
};
use cranelift_codegen::gimli::{self, Encoding, Format, LineEncoding, LittleEndian, SectionId};
use cranelift_module::FuncId;
use cranelift_object::ObjectProduct;
use cranelift_object::object::write::{Relocation, StandardSegment};
use cranelift_object::object::{
    BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind, SectionKind,
};
use joist_ir::BackendError;
use joist_ir::frame::{BlockData, Body, SourceLine};

use crate::body::block_offsets;
use crate::bug;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The lines of one module. It stays empty, and writes nothing, unless blocks have lines.
#[derive(Default)]
pub struct LineTable {
    lines: Vec<SourceLine>,
    bodies: Vec<BodyLines>,
}

struct BodyLines {
    id: FuncId,
    name: String,
    length: u64,
    /// Code offsets, each with the index of the line that starts there.
    rows: Vec<(u64, usize)>,
}

impl LineTable {
    fn index_of(&mut self, line: &SourceLine) -> Option<usize> {
        // DWARF cannot hold such a name: a zero byte ends a name, and an empty name ends the list.
        if line.file.is_empty() || line.file.contains('\0') {
            return None;
        }
        if self.lines.last() != Some(line) {
            self.lines.push(line.clone());
        }
        Some(self.lines.len() - 1)
    }

    /// Records the code offset of each line of a body.
    pub fn add_body(&mut self, id: FuncId, name: &str, body: &Body, code: &CompiledCode) {
        let row = |(offset, block): (u64, &BlockData)| {
            Some((offset, self.index_of(block.line.as_ref()?)?))
        };
        let mut rows: Vec<_> = block_offsets(body, code).filter_map(row).collect();
        rows.dedup_by_key(|row| row.1);
        if let Some(first) = rows.first_mut() {
            // The prologue counts as the first line.
            first.0 = 0;
            let length = code.buffer.total_size().into();
            self.bodies.push(BodyLines { id, name: name.into(), length, rows });
        }
    }

    pub fn write(&self, product: &mut ObjectProduct) -> Result<(), BackendError> {
        if self.bodies.is_empty() {
            return Ok(());
        }
        let mut sections = Sections::new(Section::default());
        self.compilation_unit().write(&mut sections).map_err(bug)?;
        let mut written = Vec::new();
        sections.for_each(|id, section| {
            if !section.bytes.slice().is_empty() {
                written.push((id, section));
            }
            Ok::<_, BackendError>(())
        })?;
        self.add_sections(product, &written)
    }

    fn compilation_unit(&self) -> DwarfUnit {
        let text = |text: &str| LineString::String(text.into());
        let main_file = &*self.lines[0].file;
        let mut program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            text("."),
            None,
            text(main_file),
            None,
        );
        let mut dwarf = DwarfUnit::new(ENCODING);
        let root = dwarf.unit.root();
        let mut ranges = Vec::new();
        for (symbol, body) in self.bodies.iter().enumerate() {
            let begin = Address::Symbol { symbol, addend: 0 };
            program.begin_sequence(Some(begin));
            for &(offset, line) in &body.rows {
                let SourceLine { file, line } = &self.lines[line];
                let file = program.add_file(text(file), program.default_directory(), None);
                let row = program.row();
                (row.address_offset, row.file, row.line) = (offset, file, (*line).into());
                program.generate_row();
            }
            program.end_sequence(body.length);
            ranges.push(dwarf::Range::StartLength { begin, length: body.length });
            let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
            let entry = dwarf.unit.get_mut(entry);
            entry.set(gimli::DW_AT_name, AttributeValue::String(body.name.clone().into()));
            entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
            entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(body.length));
        }
        dwarf.unit.line_program = program;
        let ranges = dwarf.unit.ranges.add(RangeList(ranges));
        let entry = dwarf.unit.get_mut(root);
        entry.set(gimli::DW_AT_producer, AttributeValue::String("joist".into()));
        entry.set(gimli::DW_AT_name, AttributeValue::String(main_file.into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        dwarf
    }

    fn add_sections(
        &self,
        product: &mut ObjectProduct,
        sections: &[(SectionId, &Section)],
    ) -> Result<(), BackendError> {
        let format = product.object.format();
        let segment = product.object.segment_name(StandardSegment::Debug);
        let mut section_ids = BTreeMap::new();
        for &(id, section) in sections {
            let name = match format {
                BinaryFormat::MachO => id.name().replace('.', "__"),
                _ => id.name().into(),
            };
            let section_id =
                product.object.add_section(segment.into(), name.into(), SectionKind::Debug);
            product.object.set_section_data(section_id, section.bytes.slice().to_vec(), 1);
            section_ids.insert(id, section_id);
        }
        for &(id, section) in sections {
            for relocation in &section.relocations {
                let (symbol, kind) = match (relocation.target, format) {
                    (RelocationTarget::Symbol(body), _) => {
                        (product.function_symbol(self.bodies[body].id), RelocationKind::Absolute)
                    }
                    // A Mach-O linker leaves these sections in the object, so offsets are final.
                    (RelocationTarget::Section(_), BinaryFormat::MachO) => {
                        let field =
                            relocation.offset..relocation.offset + usize::from(relocation.size);
                        let offset = &relocation.addend.to_le_bytes()[..field.len()];
                        product.object.section_mut(section_ids[&id]).data_mut()[field]
                            .copy_from_slice(offset);
                        continue;
                    }
                    (RelocationTarget::Section(target), _) => {
                        let kind = match format {
                            BinaryFormat::Coff => RelocationKind::SectionOffset,
                            _ => RelocationKind::Absolute,
                        };
                        (product.object.section_symbol(section_ids[&target]), kind)
                    }
                };
                let encoding = RelocationEncoding::Generic;
                let flags = RelocationFlags::Generic { kind, encoding, size: relocation.size * 8 };
                let (offset, addend) = (relocation.offset as u64, relocation.addend);
                let relocation = Relocation { offset, symbol, addend, flags };
                product.object.add_relocation(section_ids[&id], relocation).map_err(bug)?;
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<dwarf::Relocation>,
}

impl Default for Section {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: dwarf::Relocation) {
        self.relocations.push(relocation);
    }
}
