/* Runs the cases of TrainKernelFormsTest on one form of the CRC. Each runs at every alignment, and flush
 * against inaccessible pages at both ends, so that a byte too many ends the program.
 *
 *   forms         lists this processor's forms
 *   forms FORM    reads cases from standard input, and writes what each gives */
#include "../../../../linux/src/main/c/trains.c"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __x86_64__
/* The widest form's code, with narrower multiplications, for a processor without AVX-512. */
#define NAME by_four_lanes
#define WIDTH 64
#define TARGET "pclmul"
#define NARROWER by_pclmul
#define MULTIPLY(a, b) ({                                                                                 \
        vector product = {0};                                                                             \
        for (int low = 0; low < 8; low += 2) {                                                            \
            lane one = multiply_lane((lane){(a)[low], (a)[low + 1]}, (lane){(b)[low], (b)[low + 1]});     \
            product[low] = one[0], product[low + 1] = one[1];                                             \
        }                                                                                                 \
        product; })
#include "../../../../linux/src/main/c/folding.h"
#endif

enum { ROOM = 1 << 16, ALIGNMENTS = 64, VCRC = 0, SEAL = 1, GATHER = 2 };

struct test_case {
    int32_t kind, length, count, state, id, mtu;
};

static uint8_t *guarded_room(void) {
    uint8_t *pages = mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + ROOM, ROOM, PROT_READ | PROT_WRITE) != 0) abort();
    return pages + ROOM;
}

static uint8_t *place(uint8_t *room, int alignment, size_t bytes) {
    return alignment == ALIGNMENTS ? room + ROOM - bytes : room + alignment;
}

/* Returns the VCRC, or how many packets verify before one whose last payload bit is wrong. */
static uint32_t run(const struct test_case *given, uint8_t *train, uint8_t *source) {
    size_t length = given->length, count = given->count, mtu = given->mtu;
    if (given->kind == VCRC) return verbena_vcrc(train, length);
    if (given->kind == GATHER) {
        uint8_t *payload = train + length - mtu - ICRC;
        for (size_t index = 0; index < count; index++) {
            memcpy(source + index * mtu, payload + index * length, mtu);
            memset(payload + index * length, 0, mtu);
        }
        verbena_gather(payload, source, mtu, length, count);
    }
    verbena_seal(train, length, count, given->state, given->id, given->kind == GATHER ? ~0ULL : 0);
    if (verbena_verify(train, length, count, given->state, given->id) != count) return -1;
    train[count * length - ICRC - 1] ^= 1;
    size_t right = verbena_verify(train, length, count, given->state, given->id);
    train[count * length - ICRC - 1] ^= 1;
    return right;
}

static int serve(void) {
    static uint8_t input[ROOM], first[ROOM];
    uint8_t *trains = guarded_room(), *sources = guarded_room();
    struct test_case given;
    while (fread(&given, sizeof given, 1, stdin) == 1) {
        size_t bytes = (size_t)given.length * given.count;
        uint32_t result = 0;
        if (fread(input, 1, bytes, stdin) != bytes) return 1;
        for (int alignment = 0; alignment <= ALIGNMENTS; alignment++) {
            uint8_t *train = memcpy(place(trains, alignment, bytes), input, bytes);
            int other = alignment == ALIGNMENTS ? alignment : alignment * 27 % ALIGNMENTS;
            uint32_t now = run(&given, train, place(sources, other, (size_t)given.mtu * given.count));
            if (alignment == 0) result = now, memcpy(first, train, bytes);
            if (now != result || memcmp(first, train, bytes) != 0) return 1;
        }
        fwrite(&result, sizeof result, 1, stdout);
        fwrite(first, 1, bytes, stdout);
    }
    return 0;
}

int main(int arguments, char **argument) {
    struct form forms[MOST_FORMS + 1];
    verbena_start(getauxval(AT_HWCAP));
    int count = list_forms(forms, getauxval(AT_HWCAP));
#ifdef __x86_64__
    if (count > 0) forms[count++] = (struct form){"four-lanes", by_four_lanes};
#endif
    for (int index = 0; index < count; index++) {
        continue_crc = forms[index].function;
        if (arguments == 1) puts(forms[index].name);
        else if (strcmp(argument[1], forms[index].name) == 0) return serve();
    }
    return arguments > 1;
}
