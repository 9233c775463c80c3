//! joist's LLVM backend.
