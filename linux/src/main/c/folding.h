/* Defines the crc_function NAME, which folds four vectors of WIDTH bytes at a time by carry-less
 * multiplication. It is included once for each instruction set, with these macros:
 *
 *   TARGET          the instructions that it may use
 *   MULTIPLY(a, b)  in each lane, the product of the low halves plus that of the high halves
 *   NARROWER        the crc_function for what is too short
 *
 * Each byte is loaded once, so the CRC is that of the copy even if the program changes the source. */
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

__attribute__((target(TARGET))) INLINE uint32_t JOIN(NAME, _inline)(const struct crc *crc, uint32_t state, uint8_t *to,
                                                                    const uint8_t *from, size_t length) {
    typedef uint64_t vector __attribute__((vector_size(WIDTH)));
    enum { LANES = WIDTH / LANE };
#define MOVE(type, at) ({ type moved = LOAD(type, from + (at)); if (to) STORE(to + (at), moved); moved; })
#define FACTORS(vectors) ({                                                                     \
        vector all = {0};                                                                       \
        _Pragma("GCC unroll 8") for (int half = 0; half < 2 * LANES; half++)                    \
            all[half] = crc->onward[(vectors) * LANES][half % 2];                               \
        all; })

    vector a = MOVE(vector, 0) ^ (vector){state}, b = MOVE(vector, WIDTH);
    vector c = MOVE(vector, 2 * WIDTH), d = MOVE(vector, 3 * WIDTH);
    vector by_one = FACTORS(1), by_two = FACTORS(2), by_four = FACTORS(4);
    size_t at = 4 * WIDTH;
    for (; at + 4 * WIDTH <= length; at += 4 * WIDTH) {
        a = MULTIPLY(a, by_four) ^ MOVE(vector, at);
        b = MULTIPLY(b, by_four) ^ MOVE(vector, at + WIDTH);
        c = MULTIPLY(c, by_four) ^ MOVE(vector, at + 2 * WIDTH);
        d = MULTIPLY(d, by_four) ^ MOVE(vector, at + 3 * WIDTH);
    }
    c ^= MULTIPLY(a, by_two);
    d ^= MULTIPLY(b, by_two) ^ MULTIPLY(c, by_one);
    for (; at + WIDTH <= length; at += WIDTH) d = MULTIPLY(d, by_one) ^ MOVE(vector, at);

    lane last = {d[2 * LANES - 2], d[2 * LANES - 1]};
#pragma GCC unroll 4
    for (int index = 0; index < LANES - 1; index++)
        last ^= multiply_lane((lane){d[2 * index], d[2 * index + 1]}, crc->onward[LANES - 1 - index]);
    state = after_8_bytes(crc, after_8_bytes(crc, 0, last[0]), last[1]);
    return by_tables(crc, state, to ? to + at : NULL, from + at, length - at);
}

__attribute__((target(TARGET))) static uint32_t NAME(const struct crc *crc, uint32_t state, uint8_t *to,
                                                     const uint8_t *from, size_t length) {
    if (length < 4 * WIDTH) return NARROWER(crc, state, to, from, length);
    return to ? JOIN(NAME, _inline)(crc, state, to, from, length) : JOIN(NAME, _inline)(crc, state, NULL, from, length);
}

#undef MOVE
#undef FACTORS
#undef NAME
#undef WIDTH
#undef TARGET
#undef MULTIPLY
#undef NARROWER
