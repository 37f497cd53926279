#include "columns.h"

#include <stdlib.h>

#define POINT_SIZE (3 * sizeof(uint64_t))
#define FIRST_CAPACITY 8
#define MAX_GROWTH_FACTOR 64

/* The hash is seeded per process, so that no file can be crafted to cause collisions. */
static size_t hash(const Table *table, Bytes tag, int form) {
    uint64_t state = table->seed + (uint64_t)form;
    size_t i;
    for (i = 0; i < tag.size; i++) {
        state = (state ^ tag.data[i]) * 0x9E3779B97F4A7C15u;
        state ^= state >> 32;
    }
    return (size_t)state;
}

static uint32_t *find_slot(const Table *table, Bytes tag, int form) {
    size_t at = hash(table, tag, form);
    for (;; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        const Column *column;
        if (!*slot) return slot;
        column = &table->columns[*slot - 1];
        if (column->form == form && column->tag.size == tag.size && same_bytes(column->tag.data, tag.data, tag.size))
            return slot;
    }
}

static int make_room(Table *table) {
    size_t capacity = table->capacity ? 2 * table->capacity : 32, i;
    Column *columns;
    uint32_t *slots;
    if (capacity > UINT32_MAX / sizeof(Column)) return 0;
    if (!(columns = realloc(table->columns, capacity * sizeof(Column)))) return 0;
    table->columns = columns;
    if (!(slots = calloc(2 * capacity, sizeof *slots))) return 0;
    free(table->slots);
    table->slots = slots;
    table->slot_count = 2 * capacity;
    table->capacity = capacity;
    for (i = 0; i < table->count; i++) *find_slot(table, columns[i].tag, columns[i].form) = (uint32_t)i + 1;
    return 1;
}

static int copy_bytes(Bytes *to, Bytes from) {
    uint8_t *data;
    if (!from.size) return 1;
    if (!(data = malloc(from.size))) return 0;
    to->data = memcpy(data, from.data, from.size);
    to->size = from.size;
    return 1;
}

Column *table_column(Table *table, Bytes tag, int form, Bytes plugin) {
    uint32_t *slot;
    Column *column;
    if (table->count == table->capacity && !make_room(table)) return NULL;
    slot = find_slot(table, tag, form);
    if (!*slot) {
        column = memset(&table->columns[table->count], 0, sizeof(Column));
        column->form = form;
        column->started_at = table->offset;
        if (!copy_bytes(&column->tag, tag)) return NULL;
        *slot = (uint32_t)++table->count;
    }
    column = &table->columns[*slot - 1];
    if (!column->plugin.size && !copy_bytes(&column->plugin, plugin)) return NULL;
    table->latest = table->columns[table->latest].successor = *slot - 1;
    return column;
}

/* A tag that began late says little about the rest of the page. */
static int is_steady(const Table *table, const Column *column) {
    return table->offset > column->started_at &&
           table->offset - column->started_at > column->started_at - table->first_offset;
}

/* Returns the column's size at the end of the page if it keeps growing at the same rate, or 0 if unknown. */
static double predicted_size(const Table *table, const Column *column) {
    uint64_t start = is_steady(table, column) ? column->started_at : table->first_offset;
    if (table->offset <= start || table->horizon <= table->offset) return 0;
    return 2 + 1.02 * (double)column->size * (double)(table->horizon - start) / (double)(table->offset - start);
}

/* Aims at the predicted size, so that most points are never copied. Growth is capped, as few points predict badly. */
static size_t next_capacity(size_t size, double predicted) {
    double smallest = 1.5 * (double)size, largest = MAX_GROWTH_FACTOR * (double)size;
    if (!size) return FIRST_CAPACITY;
    if (predicted > largest) predicted /= 0.75 * MAX_GROWTH_FACTOR; /* just enough to get there in one more step */
    if (predicted < smallest) return (size_t)smallest;
    return (size_t)(predicted > largest ? largest : predicted);
}

int column_grow(Table *table, Column *column) {
    size_t capacity = next_capacity(column->size, predicted_size(table, column)), i;
    uint64_t *cells;
    int fits;
    if (capacity > SIZE_MAX / 2 / POINT_SIZE) return 0;
    fits = table->workspace && capacity * POINT_SIZE <= WORKSPACE_SIZE - table->workspace_used;
    if (!(cells = fits ? (uint64_t *)(table->workspace + table->workspace_used) : malloc(capacity * POINT_SIZE))) return 0;
    if (fits) table->workspace_used += capacity * POINT_SIZE;
    for (i = 0; i < 3 && column->size; i++)
        memcpy(cells + i * capacity, column->cells + i * column->capacity, column->size * sizeof *cells);
    if (!column->is_in_workspace) free(column->cells);
    column->is_in_workspace = fits;
    column->cells = cells;
    column->capacity = capacity;
    return 1;
}

void table_clear(Table *table, uint64_t offset) {
    size_t i;
    for (i = 0; i < table->count; i++) {
        table->columns[i].size = 0;
        table->columns[i].started_at = offset;
    }
    table->first_offset = table->offset = offset;
}

void table_free(Table *table) {
    size_t i;
    for (i = 0; i < table->count; i++) {
        Column *column = &table->columns[i];
        if (!column->is_in_workspace) free(column->cells);
        free(column->pattern);
        free((void *)column->tag.data);
        free((void *)column->plugin.data);
    }
    free(table->columns);
    free(table->slots);
}
