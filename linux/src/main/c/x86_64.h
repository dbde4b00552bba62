/* The forms of the CRC for x86-64. */
#include <immintrin.h>

#define PRODUCTS(function, type, a, b) \
    ((__typeof__(a))(function((type)(a), (type)(b), 0x00) ^ function((type)(a), (type)(b), 0x11)))

__attribute__((target("pclmul"))) INLINE lane multiply_lane(lane a, lane b) {
    return PRODUCTS(_mm_clmulepi64_si128, __m128i, a, b);
}

#define NAME by_pclmul
#define WIDTH 16
#define TARGET "pclmul"
#define MULTIPLY multiply_lane
#define NARROWER by_tables
#include "folding.h"

#define NAME by_avx2
#define WIDTH 32
#define TARGET "pclmul,vpclmulqdq,avx2"
#define MULTIPLY(a, b) PRODUCTS(_mm256_clmulepi64_epi128, __m256i, a, b)
#define NARROWER by_pclmul
#include "folding.h"

#define NAME by_avx512
#define WIDTH 64
#define TARGET "pclmul,vpclmulqdq,avx512f"
#define MULTIPLY(a, b) PRODUCTS(_mm512_clmulepi64_epi128, __m512i, a, b)
#define NARROWER by_avx2
#include "folding.h"

/* Lists the forms that this processor has, the fastest first, and returns how many. */
static int list_forms(struct form *forms, __attribute__((unused)) unsigned long hwcap) {
    int count = 0;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("pclmul")) return 0;
    if (__builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("avx2")) {
        if (__builtin_cpu_supports("avx512f")) forms[count++] = (struct form){"AVX-512", by_avx512};
        forms[count++] = (struct form){"AVX2", by_avx2};
    }
    forms[count++] = (struct form){"PCLMUL", by_pclmul};
    return count;
}
