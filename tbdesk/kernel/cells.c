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
#define LINE 64

typedef struct {
    atomic_size_t tenants;
    size_t size, used;
    void *mapping;
} Slab;

/* Before all cells stands their slab, or NULL if they are from malloc. */
#define HEADER (2 * sizeof(Slab *))

static Slab *filling;
static atomic_flag is_in_use = ATOMIC_FLAG_INIT; /* Never waited for, so a fork cannot hang on it. */

static Slab *new_slab(size_t size) {
    char *mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Slab *slab;
    if (mapping == MAP_FAILED) return NULL;
    slab = (Slab *)(mapping + -(uintptr_t)mapping % HUGE_PAGE);
    madvise(slab, size, MADV_HUGEPAGE);
    atomic_init(&slab->tenants, 1);
    slab->size = size, slab->used = LINE, slab->mapping = mapping;
    return slab;
}

static void leave(Slab *slab) {
    if (slab && atomic_fetch_sub(&slab->tenants, 1) == 1) munmap(slab->mapping, slab->size + HUGE_PAGE);
}

void *cells_allocate(size_t bytes, int lasts) {
    size_t needed = (HEADER + bytes + LINE - 1) / LINE * LINE;
    Slab *slab = NULL;
    char *place = NULL;
    if (needed >= 2 * HUGE_PAGE) {
        if ((slab = new_slab(LINE + needed))) place = (char *)slab + LINE;
    } else if (lasts && !atomic_flag_test_and_set(&is_in_use)) {
        if (!filling || filling->used + needed > SLAB_SIZE) leave(filling), filling = new_slab(SLAB_SIZE);
        if ((slab = filling)) {
            atomic_fetch_add(&slab->tenants, 1);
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
    if (*place) leave(*place);
    else free(place);
}

void cells_trim(void) {
    if (atomic_flag_test_and_set(&is_in_use)) return;
    leave(filling);
    filling = NULL;
    atomic_flag_clear(&is_in_use);
}

#else

void *cells_allocate(size_t bytes, int lasts) { return (void)lasts, malloc(bytes); }
void cells_free(void *cells) { free(cells); }
void cells_trim(void) {}

#endif
