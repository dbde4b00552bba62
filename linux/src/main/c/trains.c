/* Copies and checksums whole trains of packets. It needs no C library, and checks no argument:
 * NativeTrainKernel.java does that, and TrainKernel.java has each function's contract. */
#include "crc.h"

#define ICRC_POLYNOMIAL 0xEDB88320
#define VCRC_POLYNOMIAL 0xD008
#define EXPORT __attribute__((visibility("default")))

enum { ICRC = 4, BTH = 12, ID_TO_BTH = 24, LEAST_MTU = 256, MTUS = 5, MOST_FORMS = 3 };

struct form {
    const char *name;
    crc_function *function;
};

#ifdef __x86_64__
#include "x86_64.h"
#else
#include "aarch64.h"
#endif

static struct crc icrc, vcrc;
static crc_function *continue_crc;

/* What each byte of the IPv4 ID adds to the register at the BTH. */
static uint32_t id_high[256], id_low[256];

/* For each MTU, tables for look_up that move a register past so many zero bytes. */
static uint32_t past_payload[MTUS][4][256];

static void make_train_tables(void) {
    static uint8_t zeros[LEAST_MTU << (MTUS - 1)];
    for (unsigned byte = 0; byte < 256; byte++) {
        id_high[byte] = by_tables(&icrc, byte, NULL, zeros, ID_TO_BTH);
        id_low[byte] = by_tables(&icrc, byte << 8, NULL, zeros, ID_TO_BTH);
    }
    for (int mtu = 0; mtu < MTUS; mtu++) {
        for (int place = 0; place < 4; place++) {
            uint32_t *table = past_payload[mtu][3 - place];
            for (unsigned byte = 1; byte < 256; byte++) {
                unsigned lowest = byte & -byte;
                table[byte] = byte == lowest ? by_tables(&icrc, byte << 8 * place, NULL, zeros, LEAST_MTU << mtu)
                                             : table[lowest] ^ table[byte ^ lowest];
            }
        }
    }
}

/* Chooses the fastest form for this processor, and returns its name; or NULL if there is none. */
EXPORT const char *verbena_start(unsigned long hwcap) {
    make_tables(&icrc, ICRC_POLYNOMIAL);
    make_tables(&vcrc, VCRC_POLYNOMIAL);
    make_train_tables();
    struct form forms[MOST_FORMS];
    if (list_forms(forms, hwcap) == 0) return NULL;
    continue_crc = forms[0].function;
    return forms[0].name;
}

EXPORT void verbena_gather(uint8_t *to, const uint8_t *from, size_t mtu, size_t stride, size_t count) {
    for (; count > 0; count--, to += stride, from += mtu) STORE(to + mtu, continue_crc(&icrc, 0, to, from, mtu));
}

/* The register after a packet's BTH, whose byte 4 counts as ones. IPv6 has a negative `id`. */
INLINE uint32_t after_bth(const uint8_t *packet, uint32_t state, long id) {
    if (id >= 0) state ^= id_high[id >> 8 & 255] ^ id_low[id & 255];
    state = after_8_bytes(&icrc, state, LOAD(uint64_t, packet) | 0xFFULL << 32);
    return after_4_bytes(&icrc, state, LOAD(uint32_t, packet + 8));
}

INLINE uint32_t icrc_of(const uint8_t *packet, size_t length, uint32_t state, long id) {
    return ~continue_crc(&icrc, after_bth(packet, state, id), NULL, packet + BTH, length - BTH - ICRC);
}

/* A CRC is linear, so the headers' share is added to the payload's, which verbena_gather left. */
INLINE uint32_t icrc_from_sum(const uint8_t *packet, size_t length, uint32_t state, long id) {
    int mtu = 31 - __builtin_clz(length / LEAST_MTU);
    state = by_tables(&icrc, after_bth(packet, state, id), NULL, packet + BTH, length - (LEAST_MTU << mtu) - BTH - ICRC);
    return ~(look_up(past_payload[mtu], state) ^ LOAD(uint32_t, packet + length - ICRC));
}

EXPORT void verbena_seal(uint8_t *packet, size_t length, size_t count, uint32_t state, long id, uint64_t summed) {
    for (; count > 0; count--, packet += length, id += id >= 0, summed >>= 1)
        STORE(packet + length - ICRC,
              summed & 1 ? icrc_from_sum(packet, length, state, id) : icrc_of(packet, length, state, id));
}

EXPORT size_t verbena_verify(const uint8_t *packet, size_t length, size_t count, uint32_t state, long id) {
    size_t right = 0;
    for (; right < count; right++, packet += length, id += id >= 0)
        if (icrc_of(packet, length, state, id) != LOAD(uint32_t, packet + length - ICRC)) break;
    return right;
}

EXPORT uint32_t verbena_vcrc(const uint8_t *bytes, size_t length) {
    return continue_crc(&vcrc, 0xFFFF, NULL, bytes, length) ^ 0xFFFF;
}
