#include "columns.h"

#include <stdlib.h>

#include "cells.h"

#define POINT_SIZE (3 * sizeof(uint64_t))
#define FIRST_CAPACITY 8
#define LARGEST_LEAP 64
#define SMALL_FILE (128 << 10)

/* Seeded per process, so that no file can be made to collide. */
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
        column->born_at = table->offset;
        if (!copy_bytes(&column->tag, tag)) return NULL;
        *slot = (uint32_t)++table->count;
    }
    column = &table->columns[*slot - 1];
    if (!column->plugin.size && !copy_bytes(&column->plugin, plugin)) return NULL;
    table->latest = table->columns[table->latest].successor = *slot - 1;
    return column;
}

/* A tag that began late says little of the rest of the file. */
static int is_steady(const Table *table, const Column *column) {
    return table->offset > column->born_at && table->offset - column->born_at > column->born_at - table->first_offset;
}

/* The size that the column will have at the end of the file, if all goes on as so far; else 0. */
static double foreseen_size(const Table *table, const Column *column) {
    uint64_t start = is_steady(table, column) ? column->born_at : table->first_offset;
    if (table->offset <= start || table->file_size <= table->offset) return 0;
    return 2 + 1.02 * (double)column->size * (double)(table->file_size - start) / (double)(table->offset - start);
}

/* Aims at that size, so that most points are never copied. A forecast from few points is trusted only so far. */
static size_t next_capacity(size_t size, double foreseen) {
    double least = 1.5 * (double)size, most = LARGEST_LEAP * (double)size;
    if (!size) return FIRST_CAPACITY;
    if (foreseen > most) foreseen /= 0.75 * LARGEST_LEAP; /* just enough to get there in one more leap */
    return (size_t)(foreseen < least ? least : foreseen > most ? most : foreseen);
}

int column_grow(Table *table, Column *column) {
    double foreseen = foreseen_size(table, column);
    size_t capacity = next_capacity(column->size, foreseen), i;
    int is_last = is_steady(table, column) && capacity + 1 > foreseen && table->file_size > table->offset + SMALL_FILE;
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
