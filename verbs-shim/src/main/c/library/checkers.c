/* Lets programs run under AddressSanitizer and under valgrind's memcheck. */
#include "verbena.h"

#include "abi.h"

/* AddressSanitizer ends a program in which a preloaded library comes before its own. The hooks pass
 * each call on to it, so that check can go. `verbena run` also says so in ASAN_OPTIONS, for a
 * program that defines this function itself; this one is for a script that sets ASAN_OPTIONS anew. */
HOOK(const char *, __asan_default_options, (void)) {
    return "verify_asan_link_order=0";
}

/* memcheck cannot see the daemon's writes. The instructions are valgrind's client request, which
 * does nothing on a real processor. */
void mark_initialised(uintptr_t start, size_t length) {
    volatile uint64_t request[6] = {MEMCHECK_DEFINE_IF_ADDRESSABLE, start, length};
#if defined(__x86_64__)
    uint64_t result = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     : "+d"(result) : "a"(request) : "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10" : : "r"(request) : "x3", "x4", "cc", "memory");
#else
    (void)request;
#endif
}
