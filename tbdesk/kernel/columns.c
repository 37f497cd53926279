#define _DEFAULT_SOURCE
#include "columns.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#define POINT_SIZE (3 * sizeof(uint64_t))
#define FIRST_CAPACITY 8
#define LARGEST_LEAP 64
#define HUGE_PAGE ((size_t)2 << 20)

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
        if (!copy_bytes(&column->tag, tag)) return NULL;
        *slot = (uint32_t)++table->count;
    }
    column = &table->columns[*slot - 1];
    if (!column->plugin.size && !copy_bytes(&column->plugin, plugin)) return NULL;
    table->latest = table->columns[table->latest].successor = *slot - 1;
    return column;
}

/* Aims at the size that the column will have at the end of the file, so that most points are never copied. */
static size_t next_capacity(const Table *table, size_t size) {
    double least = 1.5 * (double)size, most = LARGEST_LEAP * (double)size, foreseen = 0;
    if (!size) return FIRST_CAPACITY;
    if (table->offset > table->first_offset && table->file_size > table->offset)
        foreseen = 1.02 * (double)(size + 1) * (double)(table->file_size - table->first_offset) /
                   (double)(table->offset - table->first_offset);
    return (size_t)(foreseen < least ? least : foreseen > most ? most : foreseen);
}

static uint64_t *allocate_cells(size_t capacity) {
    size_t bytes = capacity * POINT_SIZE;
    if (capacity > SIZE_MAX / 2 / POINT_SIZE) return NULL;
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages would cost as much as all the parsing. */
    if (bytes >= 4 * HUGE_PAGE) {
        void *cells;
        if (posix_memalign(&cells, HUGE_PAGE, bytes)) return NULL;
        madvise(cells, bytes, MADV_HUGEPAGE);
        return cells;
    }
#endif
    return malloc(bytes);
}

int column_grow(const Table *table, Column *column) {
    size_t capacity = next_capacity(table, column->size), i;
    uint64_t *cells = allocate_cells(capacity);
    if (!cells) return 0;
    for (i = 0; i < 3 && column->size; i++)
        memcpy(cells + i * capacity, column->cells + i * column->capacity, column->size * sizeof *cells);
    if (!column->lent) free(column->cells);
    column->lent = 0;
    column->cells = cells;
    column->capacity = capacity;
    return 1;
}

void table_free(Table *table) {
    size_t i;
    for (i = 0; i < table->count; i++) {
        Column *column = &table->columns[i];
        if (!column->lent) free(column->cells);
        free(column->pattern);
        free((void *)column->tag.data);
        free((void *)column->plugin.data);
    }
    free(table->columns);
    free(table->slots);
}
