#define _DEFAULT_SOURCE
#include "cells.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef MADV_HUGEPAGE
#include <stdatomic.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define SLAB_SIZE (8 * HUGE_PAGE)
#define CACHE_LINE 64

typedef struct {
    atomic_size_t references;
    size_t size, used;
    void *mapping;
} Slab;

/* Each allocation starts with a pointer to its slab, or NULL if it is from malloc. */
#define HEADER (2 * sizeof(Slab *))

static Slab *current_slab;
static atomic_flag is_in_use = ATOMIC_FLAG_INIT; /* No thread waits for this lock, so a fork cannot hang on it. */

static Slab *new_slab(size_t size) {
    char *mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Slab *slab;
    if (mapping == MAP_FAILED) return NULL;
    slab = (Slab *)(mapping + -(uintptr_t)mapping % HUGE_PAGE);
    madvise(slab, size, MADV_HUGEPAGE);
    atomic_init(&slab->references, 1);
    slab->size = size;
    slab->used = CACHE_LINE;
    slab->mapping = mapping;
    return slab;
}

static void release_slab(Slab *slab) {
    if (slab && atomic_fetch_sub(&slab->references, 1) == 1) munmap(slab->mapping, slab->size + HUGE_PAGE);
}

void *cells_allocate(size_t bytes, int is_long_lived) {
    size_t needed = (HEADER + bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    Slab *slab = NULL;
    char *place = NULL;
    if (needed >= 2 * HUGE_PAGE) {
        if ((slab = new_slab(CACHE_LINE + needed))) place = (char *)slab + CACHE_LINE;
    } else if (is_long_lived && !atomic_flag_test_and_set(&is_in_use)) {
        if (!current_slab || current_slab->used + needed > SLAB_SIZE) {
            release_slab(current_slab);
            current_slab = new_slab(SLAB_SIZE);
        }
        if ((slab = current_slab)) {
            atomic_fetch_add(&slab->references, 1);
            place = (char *)slab + slab->used;
            slab->used += needed;
        }
        atomic_flag_clear(&is_in_use);
    }
    if (!place && !(place = malloc(HEADER + bytes))) return NULL;
    *(Slab **)place = slab;
    return place + HEADER;
}

void cells_free(void *cells) {
    Slab **place;
    if (!cells) return;
    place = (Slab **)((char *)cells - HEADER);
    if (*place) release_slab(*place);
    else free(place);
}

void cells_trim(void) {
    if (atomic_flag_test_and_set(&is_in_use)) return;
    release_slab(current_slab);
    current_slab = NULL;
    atomic_flag_clear(&is_in_use);
}

#else

void *cells_allocate(size_t bytes, int is_long_lived) {
    (void)is_long_lived;
    return malloc(bytes);
}
void cells_free(void *cells) { free(cells); }
void cells_trim(void) {}

#endif
