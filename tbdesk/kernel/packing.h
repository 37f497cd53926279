/* Packs the points of a table into a page. kernel/pages.py describes the layout. Nothing here touches Python. */
#ifndef TBDESK_PACKING_H
#define TBDESK_PACKING_H

#include "columns.h"

enum { STEPS, TIMES, VALUES };

typedef struct {
    uint32_t at, checksum;
} Place;

typedef struct {
    int64_t size, non_finite;
    int64_t first_step, last_step, low_step, high_step;
    double first_time, last_time, low_time, high_time;
    double first, last, low, high, total;
    Place places[3];
    uint32_t step_width, value_width;
} ChunkSummary;

typedef struct {
    ChunkSummary *summaries; /* one for each column */
    uint8_t *data;
    size_t size, media_end, values_end;
} Page;

/* Returns 0 when memory runs out. In either case, the caller frees `summaries` and `data`. */
int pack_page(const Table *table, Page *page);

#endif
