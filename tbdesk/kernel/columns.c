#include "columns.h"

#include <stdlib.h>

#include "cells.h"

#define POINT_SIZE (3 * sizeof(uint64_t))
#define FIRST_CAPACITY 8
#define MAX_GROWTH_FACTOR 64
#define SMALL_FILE (128 << 10)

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

/* A tag that began late says little about the rest of the file. */
static int is_steady(const Table *table, const Column *column) {
    return table->offset > column->started_at &&
           table->offset - column->started_at > column->started_at - table->first_offset;
}

/* Returns the column's size at the end of the file if it keeps growing at the same rate, or 0 if unknown. */
static double predicted_size(const Table *table, const Column *column) {
    uint64_t start = is_steady(table, column) ? column->started_at : table->first_offset;
    if (table->offset <= start || table->file_size <= table->offset) return 0;
    return 2 + 1.02 * (double)column->size * (double)(table->file_size - start) / (double)(table->offset - start);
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
    double predicted = predicted_size(table, column);
    size_t capacity = next_capacity(column->size, predicted), i;
    int is_last = is_steady(table, column) && capacity + 1 > predicted && table->file_size > table->offset + SMALL_FILE;
    uint64_t *cells;
    if (capacity > SIZE_MAX / 2 / POINT_SIZE || column->size * POINT_SIZE > table->room) return 0;
    if (!(cells = cells_allocate(capacity * POINT_SIZE, is_last))) return 0;
    table->room -= column->size * POINT_SIZE;
    for (i = 0; i < 3 && column->size; i++)
        memcpy(cells + i * capacity, column->cells + i * column->capacity, column->size * sizeof *cells);
    if (!column->lent) cells_free(column->cells);
    column->lent = 0;
    column->cells = cells;
    column->capacity = capacity;
    return 1;
}

void table_free(Table *table) {
    size_t i;
    for (i = 0; i < table->count; i++) {
        Column *column = &table->columns[i];
        if (!column->lent) cells_free(column->cells);
        free(column->pattern);
        free((void *)column->tag.data);
        free((void *)column->plugin.data);
    }
    free(table->columns);
    free(table->slots);
}
