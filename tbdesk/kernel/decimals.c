#include "decimals.h"

#include "digits.h"

/* Returns the count, or -1. */
static inline int parse_line(const uint8_t *at, const uint8_t *end, size_t columns, uint8_t *cells) {
    size_t count;
    for (count = 0;; count++) {
        double number;
        while (at < end && is_blank(*at)) at++;
        if (at == end) return (int)count;
        if (count == columns || (at = read_decimal(at, end, &number)) == NULL || (at < end && !is_blank(*at))) return -1;
        memcpy(cells + 8 * count, &number, 8);
    }
}

size_t parse_lines(Bytes text, size_t columns, uint8_t *cells, int8_t *counts, size_t room) {
    const uint8_t *at = text.data, *end = text.data + text.size, *line_end;
    size_t lines = 0;
    for (; lines < room && at < end && (line_end = memchr(at, '\n', (size_t)(end - at))) != NULL; lines++) {
        counts[lines] = (int8_t)parse_line(at, line_end, columns, cells + 8 * columns * lines);
        at = line_end + 1;
    }
    return lines;
}
