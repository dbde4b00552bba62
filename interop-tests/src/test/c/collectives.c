/* collectives WORDS: all-reduces and all-to-alls of up to WORDS words, with every word checked. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

/* Differs with each of its arguments, so that a word in the wrong place is noticed. */
static uint64_t word(int from, int to, int index, int words) {
    uint64_t mixed = ((uint64_t)from << 56 | (uint64_t)to << 48 | (uint64_t)words << 24 | index);
    mixed *= 0x9E3779B97F4A7C15u;
    return mixed ^ mixed >> 29;
}

static void expect(const char *operation, int words, int index, uint64_t found, uint64_t wanted) {
    if (found == wanted) return;
    fprintf(stderr, "rank %d: word %d of an %s of %d is wrong\n", rank, index, operation, words);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void all_reduce(uint64_t *out, uint64_t *in, int words) {
    for (int i = 0; i < words; i++) out[i] = word(rank, ranks, i, words);
    MPI_Allreduce(out, in, words, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < words; i++) {
        uint64_t sum = 0;
        for (int from = 0; from < ranks; from++) sum += word(from, ranks, i, words);
        expect("all-reduce", words, i, in[i], sum);
    }
}

static void all_to_all(uint64_t *out, uint64_t *in, int words) {
    for (int i = 0; i < ranks * words; i++) out[i] = word(rank, i / words, i % words, words);
    MPI_Alltoall(out, words, MPI_UINT64_T, in, words, MPI_UINT64_T, MPI_COMM_WORLD);
    for (int i = 0; i < ranks * words; i++)
        expect("all-to-all", words, i, in[i], word(i / words, rank, i % words, words));
}

int main(int count, char **arguments) {
    int most = count == 2 ? atoi(arguments[1]) : 0;
    if (most < 1 || most >= 1 << 24) {
        fputs("usage: collectives WORDS, from 1 to 16777215\n", stderr);
        return 2;
    }
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t *out = calloc((size_t)ranks * most, sizeof *out);
    uint64_t *in = calloc((size_t)ranks * most, sizeof *in);
    if (!out || !in) MPI_Abort(MPI_COMM_WORLD, 1);

    /* Small messages go inline, middling ones are copied, and large ones are read in place. */
    for (int words = most; words > 0; words /= 8) {
        all_reduce(out, in, words);
        all_to_all(out, in, words);
    }
    printf("rank %d of %d: all correct\n", rank, ranks);
    MPI_Finalize();
    return 0;
}
