#include "extremes.h"

#include <math.h>

enum { LOWEST, HIGHEST, LOWEST_POSITIVE, FIRST_NAN, FIRST_INFINITY, FIRST_NEGATIVE_INFINITY, KINDS };

static void mark_block(const uint8_t *values, size_t start, size_t stop, uint8_t *marks) {
    double low = HUGE_VAL, high = -HUGE_VAL, low_positive = HUGE_VAL;
    size_t places[KINDS], i;
    int kind;
    for (kind = 0; kind < KINDS; kind++) places[kind] = stop;
    for (i = start; i < stop; i++) {
        double value = double_from_bits(load64(values + 8 * i));
        if (value >= low && value <= high && (value >= low_positive) + (value <= 0)) continue; /* most points */
        if (!isfinite(value)) {
            kind = isnan(value) ? FIRST_NAN : value > 0 ? FIRST_INFINITY : FIRST_NEGATIVE_INFINITY;
            if (places[kind] == stop) places[kind] = i;
            continue;
        }
        if (value < low) low = value, places[LOWEST] = i;
        if (value > high) high = value, places[HIGHEST] = i;
        if (value > 0 && value < low_positive) low_positive = value, places[LOWEST_POSITIVE] = i;
    }
    marks[start] = marks[stop - 1] = 1;
    for (kind = 0; kind < KINDS; kind++)
        if (places[kind] < stop) marks[places[kind]] = 1;
}

void mark_extremes(const uint8_t *values, size_t size, const uint8_t *starts, size_t count, uint8_t *marks) {
    size_t block;
    for (block = 0; block < count; block++) {
        uint64_t start = load64(starts + 8 * block), stop = block + 1 < count ? load64(starts + 8 * block + 8) : size;
        if (start < stop && stop <= size) mark_block(values, (size_t)start, (size_t)stop, marks);
    }
}
