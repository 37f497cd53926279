#include "integers.h"

#define MAX_DIGITS 18

static inline const uint8_t *skip_blanks(const uint8_t *at, const uint8_t *end, uint8_t terminator) {
    while (at < end && *at <= ' ' && *at != terminator && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
    return at;
}

/* Returns the position after the row, or NULL. */
static inline const uint8_t *parse_row(const uint8_t *at, const uint8_t *end, size_t columns, uint8_t terminator,
                                       uint8_t *cells) {
    size_t column;
    for (column = 0; column < columns; column++) {
        const uint8_t *start = skip_blanks(at, end, terminator);
        uint64_t number = 0;
        for (at = start; at < end && (unsigned)(*at - '0') < 10; at++) number = 10 * number + (unsigned)(*at - '0');
        if (at == start || at - start > MAX_DIGITS) return NULL;
        memcpy(cells + 8 * column, &number, 8);
    }
    at = skip_blanks(at, end, terminator);
    return at < end && *at == terminator ? at + 1 : NULL;
}

size_t parse_rows(Bytes text, size_t columns, uint8_t terminator, uint8_t *cells, size_t room, size_t *taken) {
    const uint8_t *at = text.data, *end = text.data + text.size, *next;
    size_t rows = 0;
    for (; rows < room && (next = parse_row(at, end, columns, terminator, cells + 8 * columns * rows)); rows++) at = next;
    *taken = (size_t)(at - text.data);
    return rows;
}
