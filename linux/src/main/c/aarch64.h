/* The forms of the CRC for AArch64. */
#include <arm_acle.h>
#include <arm_neon.h>

enum { HAS_PMULL = 1 << 4, HAS_CRC32 = 1 << 7 };

__attribute__((target("+crypto"))) INLINE lane multiply_lane(lane a, lane b) {
    return (lane)vreinterpretq_u64_p128(vmull_p64(a[0], b[0])) ^
           (lane)vreinterpretq_u64_p128(vmull_high_p64((poly64x2_t)a, (poly64x2_t)b));
}

#define NAME by_pmull
#define WIDTH 16
#define TARGET "+crypto"
#define MULTIPLY multiply_lane
#define NARROWER by_tables
#include "folding.h"

/* The instructions know only the ICRC's polynomial. */
__attribute__((target("+crc"))) static uint32_t by_crc32(const struct crc *crc, uint32_t state, uint8_t *to,
                                                         const uint8_t *from, size_t length) {
    size_t at = 0;
    for (; crc->polynomial == ICRC_POLYNOMIAL && at + 8 <= length; at += 8) {
        uint64_t bytes = LOAD(uint64_t, from + at);
        if (to) STORE(to + at, bytes);
        state = __crc32d(state, bytes);
    }
    return by_tables(crc, state, to ? to + at : NULL, from + at, length - at);
}

/* Lists the forms that this processor has, the fastest first, and returns how many. */
static int list_forms(struct form *forms, unsigned long hwcap) {
    int count = 0;
    if (hwcap & HAS_PMULL) forms[count++] = (struct form){"PMULL", by_pmull};
    if (hwcap & HAS_CRC32) forms[count++] = (struct form){"CRC32", by_crc32};
    return count;
}
