/* The records of a W&B log. interface.py says what this does. */
#ifndef TBDESK_WANDB_H
#define TBDESK_WANDB_H

#include "bytes.h"

typedef struct {
    int32_t start, kind, cells;
} WandbRecord;

typedef struct {
    uint32_t start, size;
} WandbName;

typedef struct {
    size_t taken, record_count, cell_count, name_count;
    WandbRecord *records;
    int32_t *codes;
    double *values;
    WandbName *names; /* where each name is in `text` */
    uint8_t *text;
    size_t text_size, slot_count;
    uint32_t *slots; /* a hash table of each name's index plus one */
    uint8_t *joined; /* the parts of a record that spans blocks */
} WandbScan;

void wandb_prepare(void);
/* `offset` is the position of `chunk` in its file. Returns 0 without memory. Call wandb_free in either case. */
int wandb_scan(Bytes chunk, uint64_t offset, WandbScan *scan);
void wandb_free(WandbScan *scan);

#endif
