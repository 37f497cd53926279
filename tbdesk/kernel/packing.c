#include "packing.h"

#include <math.h>
#include <stdlib.h>

#include "crc32c.h"

#define COLUMNS_COMPARED 8
#define MAX_EVEN_STEP ((int64_t)1 << 61) /* Differences between such steps cannot overflow. */

static const uint64_t *cells_of(const Column *column, int array) { return column->cells + array * column->capacity; }

static int is_scalar(const Column *column) { return column->form == FORM_SCALAR; }

/* Returns the index of a recent column with the same steps or times, or else `index` itself. */
static size_t find_equal(const Table *table, size_t index, int array) {
    const Column *column = &table->columns[index];
    size_t back;
    for (back = 1; back <= COLUMNS_COMPARED && back <= index; back++) {
        const Column *other = column - back;
        if (other->size == column->size && is_scalar(other) == is_scalar(column) &&
            !memcmp(cells_of(other, array), cells_of(column, array), 8 * column->size))
            return index - back;
    }
    return index;
}

static void summarise_steps(const Column *column, ChunkSummary *summary) {
    const uint64_t *steps = cells_of(column, STEPS);
    uint64_t stride = column->size > 1 ? steps[1] - steps[0] : 0, uneven = 0;
    int64_t low = (int64_t)steps[0], high = low;
    size_t i;
    for (i = 1; i < column->size; i++) {
        int64_t step = (int64_t)steps[i];
        low = step < low ? step : low;
        high = step > high ? step : high;
        uneven |= (steps[i] - steps[i - 1]) ^ stride;
    }
    summary->first_step = (int64_t)steps[0];
    summary->last_step = (int64_t)steps[column->size - 1];
    summary->low_step = low;
    summary->high_step = high;
    summary->step_width = uneven || low < -MAX_EVEN_STEP || high > MAX_EVEN_STEP ? 8 : 0;
}

static void summarise_times(const Column *column, ChunkSummary *summary) {
    const uint64_t *times = cells_of(column, TIMES);
    double low = HUGE_VAL, high = -HUGE_VAL;
    int all_finite = 1;
    size_t i;
    for (i = 0; i < column->size; i++) {
        double time = double_from_bits(times[i]);
        low = time < low ? time : low;
        high = time > high ? time : high;
        all_finite &= is_finite_bits(times[i]);
    }
    summary->first_time = double_from_bits(times[0]);
    summary->last_time = double_from_bits(times[column->size - 1]);
    summary->low_time = all_finite ? low : NAN;
    summary->high_time = all_finite ? high : NAN;
}

static void summarise_values(const Column *column, ChunkSummary *summary) {
    const uint64_t *values = cells_of(column, VALUES);
    double low = HUGE_VAL, high = -HUGE_VAL, total = 0;
    uint64_t lost_bits = 0;
    int64_t non_finite = 0;
    size_t i;
    for (i = 0; i < column->size; i++) {
        double value = double_from_bits(values[i]);
        low = value < low ? value : low;
        high = value > high ? value : high;
        lost_bits |= bits_of_double((float)value) ^ values[i];
        if (is_finite_bits(values[i])) total += value;
        else non_finite++;
    }
    summary->non_finite = non_finite;
    summary->first = double_from_bits(values[0]);
    summary->last = double_from_bits(values[column->size - 1]);
    summary->low = low <= high ? low : NAN;
    summary->high = low <= high ? high : NAN;
    summary->total = total;
    summary->value_width = lost_bits ? 8 : 4;
}

/* Fills in all but the places. `origins` gets, for each array, the column whose copy of it is stored. */
static void summarise(const Table *table, size_t index, ChunkSummary *summaries, size_t origins[3]) {
    const Column *column = &table->columns[index];
    ChunkSummary *summary = &summaries[index];
    const ChunkSummary *same_steps = &summaries[origins[STEPS] = find_equal(table, index, STEPS)];
    const ChunkSummary *same_times = &summaries[origins[TIMES] = find_equal(table, index, TIMES)];
    origins[VALUES] = index;
    summary->size = (int64_t)column->size;
    if (same_steps == summary) {
        summarise_steps(column, summary);
    } else {
        summary->first_step = same_steps->first_step;
        summary->last_step = same_steps->last_step;
        summary->low_step = same_steps->low_step;
        summary->high_step = same_steps->high_step;
        summary->step_width = same_steps->step_width;
    }
    if (same_times == summary) {
        summarise_times(column, summary);
    } else {
        summary->first_time = same_times->first_time;
        summary->last_time = same_times->last_time;
        summary->low_time = same_times->low_time;
        summary->high_time = same_times->high_time;
    }
    if (is_scalar(column)) summarise_values(column, summary);
    else summary->value_width = 8;
}

static size_t width_of(const ChunkSummary *summary, int array) {
    if (array == TIMES) return 8;
    return array == STEPS ? summary->step_width : summary->value_width;
}

static size_t padded(size_t bytes) { return (bytes + 7) / 8 * 8; }

static void write_array(const Column *column, int array, size_t width, uint8_t *to) {
    const uint64_t *cells = cells_of(column, array);
    size_t i, size = column->size;
    if (width == 8) memcpy(to, cells, 8 * size);
    if (width != 4) return;
    for (i = 0; i < size; i++) {
        float value = (float)double_from_bits(cells[i]);
        memcpy(to + 4 * i, &value, 4);
    }
    memset(to + 4 * size, 0, padded(4 * size) - 4 * size);
}

/* Appends one kind of array of the scalar columns, or of the others. Returns where the arrays end. */
static size_t write_arrays(const Table *table, Page *page, size_t (*origins)[3], int of_scalars, int array, size_t at) {
    size_t i;
    for (i = 0; i < table->count; i++) {
        const Column *column = &table->columns[i];
        Place *place = &page->summaries[i].places[array];
        size_t width = width_of(&page->summaries[i], array);
        if (!column->size || is_scalar(column) != of_scalars) continue;
        if (origins[i][array] != i) {
            *place = page->summaries[origins[i][array]].places[array];
            continue;
        }
        write_array(column, array, width, page->data + at);
        place->at = (uint32_t)at;
        place->checksum = crc32c(0, page->data + at, width * column->size);
        at += padded(width * column->size);
    }
    return at;
}

int pack_page(const Table *table, Page *page) {
    size_t (*origins)[3] = calloc(table->count + 1, sizeof *origins);
    size_t i;
    int array;
    memset(page, 0, sizeof *page);
    page->summaries = calloc(table->count + 1, sizeof *page->summaries);
    for (i = 0; origins && page->summaries && i < table->count; i++) {
        if (!table->columns[i].size) continue;
        summarise(table, i, page->summaries, origins[i]);
        for (array = STEPS; array <= VALUES; array++)
            if (origins[i][array] == i)
                page->size += padded(width_of(&page->summaries[i], array) * table->columns[i].size);
    }
    if (origins && page->summaries && page->size <= UINT32_MAX && (page->data = malloc(page->size + 1))) {
        for (array = STEPS; array <= VALUES; array++)
            page->media_end = write_arrays(table, page, origins, 0, array, page->media_end);
        page->values_end = write_arrays(table, page, origins, 1, STEPS, page->media_end);
        page->values_end = write_arrays(table, page, origins, 1, VALUES, page->values_end);
        write_arrays(table, page, origins, 1, TIMES, page->values_end);
    }
    free(origins);
    return page->data != NULL;
}
