/* Reads records from standard input, runs the probe that each names on it, and writes it back. */
#include <stdint.h>
#include <stdio.h>

typedef void *(*code)(void *);
extern const code probes[];

/* More arguments than any target passes in registers. */
intptr_t weigh(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g,
               intptr_t h, intptr_t i, intptr_t j) {
    volatile double clobbered = 1.5;
    clobbered = clobbered * clobbered + 1.0;
    return (a ^ b) ^ (c + 2 * d + 3 * e + 4 * f + 5 * g + 6 * h + 7 * i + 8 * j);
}

intptr_t invert(intptr_t a) {
    return weigh(a, -1, 0, 0, 0, 0, 0, 0, 0, 0);
}

/* On x86-64 a code pointer may change any register, so this has the C compiler save them. */
static __attribute__((noinline)) code run(code probe, void *record) {
    void *next = probe(record);
#ifdef __x86_64__
    __asm__ volatile("" : "+a"(next) : : "rbx", "rbp", "r12", "r13", "r14", "r15");
#endif
    return (code)next;
}

int main(void) {
    uint64_t record[4];
    while (fread(record, sizeof record, 1, stdin) == 1) {
        for (code next = probes[record[3]]; next; next = run(next, record)) {
        }
        fwrite(record, sizeof record, 1, stdout);
    }
    return 0;
}
