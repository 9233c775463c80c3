//! Translates BEAM functions to SSA, one at a time.
//!
//! The result depends only on the function's module and on which natives there are, never on the
//! program, so that its hash can key the cache of compiled libraries.

mod bits;
mod builder;
mod calls;
mod control;
mod data;
mod nifs;
mod operands;
mod records;
mod registers;

use joist_ir::FunctionName;
use joist_ir::ssa::{Callee, Function, Operation, Terminator};

use builder::{Builder, Result};
pub use calls::native_wrapper;
pub use nifs::uses_nifs;

use crate::Natives;
use crate::beam::{Beam, FunctionCode, Opcode, Operand};

/// Every function of a module, as its bytecode has it, whether or not a native replaces it.
pub fn translate_module(beam: &Beam, natives: &Natives) -> Result<Vec<Function>> {
    beam.functions()?.all.iter().map(|code| translate(beam, code, natives)).collect()
}

/// As [`translate_module`], for one function if the module has it.
pub fn translate_function(
    beam: &Beam,
    name: &FunctionName,
    natives: &Natives,
) -> Result<Option<Function>> {
    beam.functions()?.named(name).map(|code| translate(beam, code, natives)).transpose()
}

/// Whether the function only stands in for a native: it never returns, and calls `nif_error`.
pub fn is_stub(function: &Function) -> bool {
    let blocks = function.blocks.values();
    let returns =
        |end: &Terminator| matches!(end, Terminator::Return(_) | Terminator::TailCall { .. });
    let is_nif_error = |operation: &Operation| match operation {
        Operation::Native(name) | Operation::Call(Callee::Function(name)) => {
            matches!(name.parts(), ("erlang", "nif_error", _))
        }
        _ => false,
    };
    function.lambda.is_none()
        && !blocks.clone().any(|block| returns(&block.terminator))
        && blocks.flat_map(|block| &block.instructions).any(|it| is_nif_error(&it.operation))
}

pub(crate) fn translate(beam: &Beam, code: &FunctionCode, natives: &Natives) -> Result<Function> {
    Builder::translate(beam, code, natives)
}

impl Builder<'_> {
    fn instruction(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        use Opcode::*;
        match opcode {
            // Frames and heap need are worked out anew after optimizing.
            Allocate | AllocateHeap | Deallocate | TestHeap | InitYregs => Ok(()),
            Label | Line | ExecutableLine | DebugLine | NifStart | OnLoad | IntCodeEnd => Ok(()),
            Move | Swap | Trim | GetList | GetHd | GetTl | PutList | GetTupleElement
            | PutTuple2 | SetTupleElement | UpdateRecord => self.plain_data(opcode, operands),
            PutMapAssoc | PutMapExact | HasMapFields | GetMapElements => self.map(opcode, operands),
            Fmove | Fconv | Fadd | Fsub | Fmul | Fdiv | Fnegate => self.float(opcode, operands),
            IsLt | IsGe | IsEq | IsNe | IsEqExact | IsNeExact => self.comparison(opcode, operands),
            IsInteger | IsFloat | IsNumber | IsAtom | IsBoolean | IsPid | IsReference | IsPort
            | IsNil | IsList | IsNonemptyList | IsTuple | IsMap | IsBinary | IsBitstr
            | IsFunction | IsAnyNativeRecord => self.type_test(opcode, operands),
            Jump | Return | TestArity | IsTaggedTuple | IsFunction2 | SelectVal
            | SelectTupleArity => self.branch(opcode, operands),
            Try | TryEnd | TryCase | Catch | CatchEnd | Raise | RawRaise | BuildStacktrace
            | FuncInfo | Badmatch | CaseEnd | IfEnd | TryCaseEnd | Badrecord => {
                self.exception(opcode, operands)
            }
            LoopRec | LoopRecEnd | RemoveMessage | Wait | WaitTimeout | Timeout
            | RecvMarkerReserve | RecvMarkerBind | RecvMarkerUse | RecvMarkerClear => {
                self.receive(opcode, operands)
            }
            Call | CallLast | CallOnly | CallExt | CallExtLast | CallExtOnly | CallFun
            | CallFun2 | Apply | ApplyLast | MakeFun3 | Send => self.call(opcode, operands),
            Bif0 | Bif1 | Bif2 | Bif3 | GcBif1 | GcBif2 | GcBif3 => self.bif(opcode, operands),
            BsStartMatch3 | BsStartMatch4 | BsGetPosition | BsSetPosition | BsGetTail
            | BsTestTail2 | BsTestUnit | BsMatchString | BsMatch => {
                self.match_step(opcode, operands)
            }
            BsGetInteger2 | BsGetFloat2 | BsGetBinary2 | BsSkipBits2 | BsGetUtf8 | BsSkipUtf8
            | BsGetUtf16 | BsSkipUtf16 | BsGetUtf32 | BsSkipUtf32 => {
                self.match_field(opcode, operands)
            }
            BsCreateBin | BsInitWritable => self.build_bits(opcode, operands),
            IsNativeRecord | IsRecordAccessible | GetRecordElements | GetRecordField
            | PutRecord => self.record(opcode, operands),
        }
    }
}
