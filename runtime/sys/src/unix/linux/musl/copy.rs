//! `memcpy`, `memmove` and `memset` with SSE2. musl's use string instructions at every length, and
//! those take dozens of cycles to start.
//!
//! They are assembly, since the compiler may turn Rust's own loops and moves into calls of them.
//! A short range is done as two parts that overlap, one at each end. All loads come before the
//! stores that could change them.

use std::arch::naked_asm;
use std::ffi::c_int;

/// From this length on, a string instruction is the faster.
const LONG: usize = 2048;

/// # Safety
/// As for C's function.
#[cfg_attr(target_env = "musl", unsafe(no_mangle))]
#[unsafe(naked)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    naked_asm!("jmp {}", sym memmove)
}

/// # Safety
/// As for C's function.
#[cfg_attr(target_env = "musl", unsafe(no_mangle))]
#[unsafe(naked)]
unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    naked_asm!(
        "mov rax, rdi; cmp rdx, 16; jae 4f; cmp edx, 8; jae 3f; cmp edx, 4; jae 2f",
        // Up to 3 bytes: the first, the middle and the last.
        "test edx, edx; jz 20f; mov ecx, edx; shr ecx, 1",
        "movzx r8d, byte ptr [rsi]; movzx r9d, byte ptr [rsi + rcx]",
        "movzx esi, byte ptr [rsi + rdx - 1]",
        "mov [rdi], r8b; mov [rdi + rcx], r9b; mov [rdi + rdx - 1], sil",
        "20: ret",
        "2: mov ecx, [rsi]; mov esi, [rsi + rdx - 4]; mov [rdi], ecx; mov [rdi + rdx - 4], esi; ret",
        "3: mov rcx, [rsi]; mov rsi, [rsi + rdx - 8]; mov [rdi], rcx; mov [rdi + rdx - 8], rsi; ret",
        // From 16 bytes on, the two ends are loaded first and stored last.
        "4: movups xmm0, [rsi]; movups xmm1, [rsi + rdx - 16]; cmp rdx, 32; ja 5f",
        "movups [rdi], xmm0; movups [rdi + rdx - 16], xmm1; ret",
        "5: movups xmm2, [rsi + 16]; movups xmm3, [rsi + rdx - 32]; cmp rdx, 64; ja 7f",
        "6: movups [rdi], xmm0; movups [rdi + 16], xmm2",
        "movups [rdi + rdx - 32], xmm3; movups [rdi + rdx - 16], xmm1; ret",
        // A target that starts within the source is written from its end.
        "7: mov rcx, rdi; sub rcx, rsi; cmp rcx, rdx; jb 22f",
        "neg rcx; cmp rcx, 64; jb 8f; cmp rdx, {long}; jb 8f; mov rcx, rdx; rep movsb; ret",
        "8: mov ecx, 32; lea r8, [rdx - 32]",
        "9: movups xmm4, [rsi + rcx]; movups xmm5, [rsi + rcx + 16]",
        "movups [rdi + rcx], xmm4; movups [rdi + rcx + 16], xmm5",
        "add rcx, 32; cmp rcx, r8; jb 9b; jmp 6b",
        "22: lea rcx, [rdx - 64]",
        "23: movups xmm4, [rsi + rcx]; movups xmm5, [rsi + rcx + 16]",
        "movups [rdi + rcx], xmm4; movups [rdi + rcx + 16], xmm5",
        "sub rcx, 32; jg 23b; jmp 6b",
        long = const LONG,
    )
}

/// # Safety
/// As for C's function.
#[cfg_attr(target_env = "musl", unsafe(no_mangle))]
#[unsafe(naked)]
unsafe extern "C" fn memset(to: *mut u8, byte: c_int, length: usize) -> *mut u8 {
    naked_asm!(
        "movzx esi, sil; mov rax, 0x0101010101010101; imul rsi, rax; mov rax, rdi",
        "cmp rdx, 16; jae 4f; cmp edx, 8; jae 3f; cmp edx, 4; jae 2f; test edx, edx; jz 20f",
        "mov [rdi], sil; mov [rdi + rdx - 1], sil; shr edx, 1; mov [rdi + rdx], sil",
        "20: ret",
        "2: mov [rdi], esi; mov [rdi + rdx - 4], esi; ret",
        "3: mov [rdi], rsi; mov [rdi + rdx - 8], rsi; ret",
        "4: cmp rdx, {long}; jae 7f; movq xmm0, rsi; punpcklqdq xmm0, xmm0",
        "movups [rdi], xmm0; movups [rdi + rdx - 16], xmm0; sub rdx, 32; jbe 20b",
        "5: movups [rdi + rdx], xmm0; movups [rdi + rdx + 16], xmm0; sub rdx, 32; ja 5b",
        "movups [rdi + 16], xmm0; ret",
        "7: mov r8, rdi; mov eax, esi; mov rcx, rdx; rep stosb; mov rax, r8; ret",
        long = const LONG,
    )
}

#[test]
fn every_length_and_overlap_changes_the_target_alone() {
    for length in (0..200).chain([LONG - 1, LONG, LONG + 77]) {
        let before = Vec::from_iter((0..2 * length + 200).map(|at| (at * 7 + at / 251) as u8));
        for distance in (0..100).chain([length]) {
            for (from, to) in [(3, 3 + distance), (3 + distance, 3)] {
                let (mut ours, mut wanted) = (before.clone(), before.clone());
                let start = ours.as_mut_ptr();
                wanted.copy_within(from..from + length, to);
                // SAFETY: both ranges lie in the vector, and this `memcpy` allows an overlap.
                unsafe {
                    assert_eq!(memcpy(start.add(to), start.add(from), length), start.add(to))
                };
                assert_eq!(ours, wanted, "{length} from {from} to {to}");
                wanted[from..from + length].fill(0xA5);
                // SAFETY: as above.
                unsafe { assert_eq!(memset(start.add(from), 0x3A5, length), start.add(from)) };
                assert_eq!(ours, wanted, "{length} at {from}");
            }
        }
    }
}
