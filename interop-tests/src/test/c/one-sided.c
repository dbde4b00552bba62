/* one-sided: MPI's puts, gets and atomics between all ranks, with every result checked. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 1 << 15, TICKETS = 25, SWAPS = 5 };

/* Places in each rank's window, in words. A block of WORDS for each rank follows them. */
enum { NEXT_TICKET, SUM, COUNT, BLOCKS };

static int rank, ranks;
static MPI_Win window;

static uint64_t word(int from, int to, int index) {
    uint64_t mixed = ((uint64_t)from << 56 | (uint64_t)to << 48 | (index + 1)) * 0x9E3779B97F4A7C15u;
    return mixed ^ mixed >> 29;
}

static void expect(const char *what, uint64_t found, uint64_t wanted) {
    if (found == wanted) return;
    fprintf(stderr, "rank %d: %s is %ju, and should be %ju\n", rank, what, (uintmax_t)found, (uintmax_t)wanted);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static uint64_t *new_words(size_t count) {
    uint64_t *words = calloc(count, sizeof *words);
    if (!words) MPI_Abort(MPI_COMM_WORLD, 1);
    return words;
}

/* Each rank puts a block into every window, and then gets what its neighbour put. */
static void put_and_get(const uint64_t *own) {
    uint64_t *blocks = new_words((size_t)ranks * WORDS);
    int neighbour = (rank + 1) % ranks;
    for (int i = 0; i < ranks * WORDS; i++) blocks[i] = word(rank, i / WORDS, i % WORDS);
    MPI_Win_fence(0, window);
    for (int to = 0; to < ranks; to++)
        MPI_Put(blocks + to * WORDS, WORDS, MPI_UINT64_T, to, BLOCKS + rank * WORDS, WORDS, MPI_UINT64_T, window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < ranks * WORDS; i++) expect("a word put", own[BLOCKS + i], word(i / WORDS, rank, i % WORDS));
    for (int at = 0; at < ranks; at++)
        MPI_Get(blocks + at * WORDS, WORDS, MPI_UINT64_T, at, BLOCKS + neighbour * WORDS, WORDS, MPI_UINT64_T, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    for (int i = 0; i < ranks * WORDS; i++) expect("a word got", blocks[i], word(neighbour, i / WORDS, i % WORDS));
    free(blocks);
}

static uint64_t fetch_and_op(int place, MPI_Op operation, uint64_t operand) {
    uint64_t old;
    MPI_Fetch_and_op(&operand, &old, MPI_UINT64_T, 0, place, operation, window);
    MPI_Win_flush(0, window);
    return old;
}

/* All draw tickets from rank 0 at once, and each number must be drawn exactly once. */
static void draw_tickets(void) {
    uint64_t *drawn = new_words((size_t)ranks * TICKETS), share = rank + 1;
    for (int i = 0; i < TICKETS; i++) {
        uint64_t ticket = fetch_and_op(NEXT_TICKET, MPI_SUM, 1);
        drawn[ticket % (ranks * TICKETS)] += ticket + 1;
        MPI_Accumulate(&share, 1, MPI_UINT64_T, 0, SUM, 1, MPI_UINT64_T, MPI_SUM, window);
    }
    MPI_Win_flush(0, window);
    MPI_Allreduce(MPI_IN_PLACE, drawn, ranks * TICKETS, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < ranks * TICKETS; i++) expect("a ticket", drawn[i], i + 1);
    expect("the accumulated sum", fetch_and_op(SUM, MPI_NO_OP, 0), TICKETS * ranks * (ranks + 1) / 2);
    free(drawn);
}

/* A swap fails only because another rank's has succeeded, so nobody spins. None may be lost or doubled. */
static void count_by_swapping(void) {
    uint64_t known = 0, found;
    for (int done = 0; done < SWAPS;) {
        uint64_t next = known + 1;
        MPI_Compare_and_swap(&next, &known, &found, MPI_UINT64_T, 0, COUNT, window);
        MPI_Win_flush(0, window);
        done += found == known;
        known = found == known ? next : found;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    expect("the count of swaps", fetch_and_op(COUNT, MPI_NO_OP, 0), SWAPS * ranks);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t words = BLOCKS + (size_t)ranks * WORDS;
    uint64_t *own = new_words(words);
    MPI_Win_create(own, words * sizeof *own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    put_and_get(own);
    MPI_Win_lock_all(0, window);
    draw_tickets();
    count_by_swapping();
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    printf("rank %d of %d: all correct\n", rank, ranks);
    MPI_Finalize();
    return 0;
}
