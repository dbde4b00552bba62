/* CRCs of up to 32 bits in the reflected bit order of the wire, and their tables. A register is never
 * inverted here. Feeding it a zero bit multiplies it by x, modulo the polynomial. */
#ifndef VERBENA_CRC_H
#define VERBENA_CRC_H

#include <stddef.h>
#include <stdint.h>

enum { LANE = 16, MOST_LANES = 16 };

typedef uint64_t lane __attribute__((vector_size(LANE)));

struct crc {
    uint32_t polynomial;
    uint32_t table[8][256];      /* Entry [k][b] is the register after byte b and k zero bytes. */
    lane onward[MOST_LANES + 1]; /* Entry k has the two factors that move a lane k lanes onward. */
};

/* Continues a CRC over `length` bytes, and copies them unless `to` is NULL. */
typedef uint32_t crc_function(const struct crc *crc, uint32_t state, uint8_t *to, const uint8_t *from,
                              size_t length);

#define INLINE static inline __attribute__((always_inline))
#define LOAD(type, from) ({ type loaded_; __builtin_memcpy(&loaded_, from, sizeof loaded_); loaded_; })
#define STORE(to, value) ({ __auto_type stored_ = value; __builtin_memcpy(to, &stored_, sizeof stored_); })

static uint32_t after_zero_bits(const struct crc *crc, uint32_t state, unsigned bits) {
    while (bits--) state = state >> 1 ^ (crc->polynomial & -(state & 1));
    return state;
}

static void make_tables(struct crc *crc, uint32_t polynomial) {
    crc->polynomial = polynomial;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint32_t state = byte;
        for (int zeros = 0; zeros < 8; zeros++) crc->table[zeros][byte] = state = after_zero_bits(crc, state, 8);
    }
    /* A carry-less product of reflected numbers comes out one bit low, so each factor is shifted. */
    for (unsigned lanes = 1; lanes <= MOST_LANES; lanes++) {
        uint32_t second = after_zero_bits(crc, 1U << 31, 8 * LANE * lanes - 32);
        crc->onward[lanes] = (lane){(uint64_t)after_zero_bits(crc, second, 64) << 1, (uint64_t)second << 1};
    }
}

/* Adds up one entry of each of four tables. The word's first byte picks from the last of them. */
INLINE uint32_t look_up(const uint32_t table[4][256], uint32_t word) {
    return table[3][word & 255] ^ table[2][word >> 8 & 255] ^ table[1][word >> 16 & 255] ^ table[0][word >> 24];
}

INLINE uint32_t after_4_bytes(const struct crc *crc, uint32_t state, uint32_t bytes) {
    return look_up(crc->table, state ^ bytes);
}

INLINE uint32_t after_8_bytes(const struct crc *crc, uint32_t state, uint64_t bytes) {
    return look_up(crc->table + 4, state ^ (uint32_t)bytes) ^ look_up(crc->table, bytes >> 32);
}

INLINE uint32_t by_tables(const struct crc *crc, uint32_t state, uint8_t *to, const uint8_t *from, size_t length) {
    size_t at = 0;
    for (; at + 8 <= length; at += 8) {
        uint64_t bytes = LOAD(uint64_t, from + at);
        if (to) STORE(to + at, bytes);
        state = after_8_bytes(crc, state, bytes);
    }
    for (; at < length; at++) {
        uint8_t byte = from[at];
        if (to) to[at] = byte;
        state = state >> 8 ^ crc->table[0][(state ^ byte) & 255];
    }
    return state;
}

#endif
