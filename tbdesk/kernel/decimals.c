#include "decimals.h"

/* So few that the digits and the power of ten are both exact, and their quotient is correctly rounded. */
#define MAX_DIGITS 15

static const double powers[MAX_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                              1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static inline int is_blank(uint8_t byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

/* `end` points at the line's end, which stops every loop. Returns the count, or -1. */
static inline int parse_line(const uint8_t *at, const uint8_t *end, size_t columns, uint8_t *cells) {
    size_t count;
    for (count = 0;; count++) {
        const uint8_t *start;
        uint64_t digits = 0;
        ptrdiff_t whole, fraction = 0;
        int negative;
        double number;
        while (is_blank(*at)) at++;
        if (at == end) return (int)count;
        negative = *at == '-';
        start = at += negative;
        for (; (unsigned)(*at - '0') < 10; at++) digits = 10 * digits + (unsigned)(*at - '0');
        whole = at - start;
        if (*at == '.') {
            for (start = ++at; (unsigned)(*at - '0') < 10; at++) digits = 10 * digits + (unsigned)(*at - '0');
            fraction = at - start;
        }
        if (count == columns || !whole || whole + fraction > MAX_DIGITS || (at != end && !is_blank(*at))) return -1;
        number = (double)(int64_t)digits;
        if (fraction) number /= powers[fraction];
        if (negative) number = -number;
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
