/* The points of the page that is being read, in a column for each tag and encoding. Nothing here touches Python. */
#ifndef TBDESK_COLUMNS_H
#define TBDESK_COLUMNS_H

#include "bytes.h"

/* The first members of kernel.interface.PointEncoding. */
enum { FORM_SCALAR, FORM_HISTOGRAM, FORM_IMAGE, FORM_AUDIO, FORM_TENSOR };

/* Columns take their memory from one workspace while it has room. It is reused, as page faults cost as much as parsing. */
#define WORKSPACE_SIZE ((size_t)24 << 20)

typedef struct {
    uint64_t *cells; /* three arrays of `capacity`: steps, wall times, and values or record offsets */
    size_t size, capacity;
    int is_in_workspace;

    /* The last record's summary. A record that differs from it only in the value needs no parsing. */
    uint8_t *pattern;
    uint16_t pattern_size, value_at, value_size;
    uint32_t successor; /* the column that was written after this one, last time */

    int form; /* the point encoding */
    Bytes tag, plugin;
    uint64_t started_at; /* the offset of its first point */
} Column;

typedef struct {
    Column *columns;
    size_t count, capacity;
    uint32_t *slots; /* open addressing: a column's index plus one */
    size_t slot_count;
    uint64_t seed;
    uint32_t latest;
    uint64_t first_offset, offset, horizon; /* progress through the page, to predict the columns' sizes */
    uint8_t *workspace; /* may be NULL; the table does not own it */
    size_t workspace_used;
} Table;

/* Finds or adds a column. The pointer is valid until the next call. Returns NULL when memory runs out. */
Column *table_column(Table *table, Bytes tag, int form, Bytes plugin);
int column_grow(Table *table, Column *column);
/* Removes the points, and keeps the columns and their memory for the page that begins at `offset`. */
void table_clear(Table *table, uint64_t offset);
void table_free(Table *table);

/* The column must have room for the point. */
static inline void column_put(Column *column, uint64_t step, uint64_t time, uint64_t value) {
    size_t capacity = column->capacity;
    uint64_t *cell = column->cells + column->size++;
    cell[0] = step;
    cell[capacity] = time;
    cell[2 * capacity] = value;
}

static inline int column_append(Table *table, Column *column, uint64_t step, uint64_t time, uint64_t value) {
    if (column->size == column->capacity && !column_grow(table, column)) return 0;
    column_put(column, step, time, value);
    return 1;
}

#endif
