//! C functions with `...`, which stable Rust can call but not define.
//!
//! [`variadic!`](crate::variadic) defines one in assembly. It saves the argument registers as
//! `va_start` would, and passes a [`VaList`] of all arguments, the named ones too, to a Rust
//! function. The layouts are those of the System V AMD64 ABI and of AAPCS64. Apple's form of
//! the latter passes all but the named arguments on the stack.

/// The arguments that are left.
#[cfg(target_arch = "x86_64")]
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    word_offset: u32,
    float_offset: u32,
    stack: *const u8,
    registers: *const u8,
}

/// The arguments that are left.
#[cfg(target_arch = "aarch64")]
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    stack: *const u8,
    words_end: *const u8,
    floats_end: *const u8,
    word_offset: i32,
    float_offset: i32,
}

/// A C `va_list` parameter.
#[repr(transparent)]
pub struct VaParameter(*const u8);

impl VaParameter {
    /// # Safety
    /// A C function has passed it, and has not returned.
    pub unsafe fn list(self) -> VaList {
        #[cfg(all(target_arch = "aarch64", target_vendor = "apple"))]
        let list = {
            let none = std::ptr::null();
            VaList {
                stack: self.0,
                words_end: none,
                floats_end: none,
                word_offset: 0,
                float_offset: 0,
            }
        };
        #[cfg(not(all(target_arch = "aarch64", target_vendor = "apple")))]
        // SAFETY: the caller's promise.
        let list = unsafe { self.0.cast::<VaList>().read() };
        list
    }
}

/// How many of the argument registers a variadic function may find words in, and floats.
#[doc(hidden)]
pub const fn registers_in_use(named: i32) -> (i32, i32) {
    if cfg!(target_vendor = "apple") { (named, 0) } else { (8, 8) }
}

impl VaList {
    /// The next integer or pointer. The bits above a narrower type may be anything.
    ///
    /// # Safety
    /// The next argument is one of those.
    pub unsafe fn word(&mut self) -> usize {
        let place = self.word_register().unwrap_or_else(|| self.stack_slot());
        // SAFETY: the caller's promise; registers and stack slots are whole words.
        unsafe { place.cast::<usize>().read() }
    }

    /// # Safety
    /// The next argument is a `double`.
    pub unsafe fn float(&mut self) -> f64 {
        let place = self.float_register().unwrap_or_else(|| self.stack_slot());
        // SAFETY: the caller's promise.
        unsafe { place.cast::<f64>().read() }
    }

    fn stack_slot(&mut self) -> *const u8 {
        let next = self.stack.wrapping_add(8);
        std::mem::replace(&mut self.stack, next)
    }
}

#[cfg(target_arch = "x86_64")]
impl VaList {
    fn word_register(&mut self) -> Option<*const u8> {
        let offset = Some(self.word_offset).filter(|offset| *offset < 6 * 8)?;
        self.word_offset += 8;
        Some(self.registers.wrapping_add(offset as usize))
    }

    fn float_register(&mut self) -> Option<*const u8> {
        let offset = Some(self.float_offset).filter(|offset| *offset < 6 * 8 + 8 * 16)?;
        self.float_offset += 16;
        Some(self.registers.wrapping_add(offset as usize))
    }
}

#[cfg(target_arch = "aarch64")]
impl VaList {
    fn word_register(&mut self) -> Option<*const u8> {
        let offset = Some(self.word_offset).filter(|offset| *offset < 0)?;
        self.word_offset += 8;
        Some(self.words_end.wrapping_offset(offset as isize))
    }

    fn float_register(&mut self) -> Option<*const u8> {
        let offset = Some(self.float_offset).filter(|offset| *offset < 0)?;
        self.float_offset += 16;
        Some(self.floats_end.wrapping_offset(offset as isize))
    }
}

/// `variadic!(name(2) => body)` defines the C function `name`, with two named arguments that are
/// words. Its `body` is an `extern "C"` function of a `&mut VaList`, whose result is that of `name`.
#[macro_export]
macro_rules! variadic {
    ($name:ident($named:literal) => $body:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            // The frame has 6 words, 8 vectors and the list.
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "sub rsp, 216",
                "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                "movups [rsp + 48], xmm0; movups [rsp + 64], xmm1",
                "movups [rsp + 80], xmm2; movups [rsp + 96], xmm3",
                "movups [rsp + 112], xmm4; movups [rsp + 128], xmm5",
                "movups [rsp + 144], xmm6; movups [rsp + 160], xmm7",
                "lea rdi, [rsp + 176]",
                "mov dword ptr [rdi], 0; mov dword ptr [rdi + 4], 48",
                "lea rax, [rsp + 224]; mov [rdi + 8], rax; mov [rdi + 16], rsp",
                "call {body}",
                "add rsp, 216",
                "ret",
                body = sym $body,
            );
            // The frame has its record, the list, 8 vectors and 8 words.
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-240]!",
                "mov x29, sp",
                "stp q0, q1, [sp, #48]",
                "stp q2, q3, [sp, #80]",
                "stp q4, q5, [sp, #112]",
                "stp q6, q7, [sp, #144]",
                "stp x0, x1, [sp, #176]",
                "stp x2, x3, [sp, #192]",
                "stp x4, x5, [sp, #208]",
                "stp x6, x7, [sp, #224]",
                "add x9, sp, #240",
                "add x10, sp, #(176 + 8 * {words})",
                "stp x9, x10, [sp, #16]",
                "add x9, sp, #176",
                "str x9, [sp, #32]",
                "mov w9, #(-8 * {words})",
                "mov w10, #(-16 * {floats})",
                "stp w9, w10, [sp, #40]",
                "add x0, sp, #16",
                "bl {body}",
                "ldp x29, x30, [sp], #240",
                "ret",
                body = sym $body,
                words = const $crate::c::variadic::registers_in_use($named).0,
                floats = const $crate::c::variadic::registers_in_use($named).1,
            );
        }
    };
}
