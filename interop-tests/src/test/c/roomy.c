/* A preload for ibdmchk, which counts equally short ways in 50 ints on the heap and runs past them
 * on a switch with more. Blocks of that size get room for any switch; nothing else changes. */
#include <stddef.h>

extern void *__libc_malloc(size_t size);
extern void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size) {
    return size == 50 * sizeof(int) ? __libc_calloc(256, sizeof(int)) : __libc_malloc(size);
}
