/* Plain decimal numbers in text. */
#ifndef TBDESK_DIGITS_H
#define TBDESK_DIGITS_H

#include "bytes.h"

/* With this few digits, the integer and the power of ten are both exact, so their quotient is correctly rounded. */
#define MAX_DECIMAL_DIGITS 15

static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static inline int is_blank(uint8_t byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

static inline int is_digit(uint8_t byte) { return (unsigned)(byte - '0') < 10; }

/* Reads `-?digits[.digits]`, and returns the position after it, or NULL. */
static inline const uint8_t *read_decimal(const uint8_t *at, const uint8_t *end, double *number) {
    const uint8_t *start;
    uint64_t digits = 0;
    ptrdiff_t whole, fraction = 0;
    int negative = at < end && *at == '-';
    for (start = at += negative; at < end && is_digit(*at); at++) digits = 10 * digits + (unsigned)(*at - '0');
    whole = at - start;
    if (at < end && *at == '.') {
        for (start = ++at; at < end && is_digit(*at); at++) digits = 10 * digits + (unsigned)(*at - '0');
        fraction = at - start;
    }
    if (!whole || whole + fraction > MAX_DECIMAL_DIGITS) return NULL;
    *number = (double)(int64_t)digits;
    if (fraction) *number /= powers[fraction];
    if (negative) *number = -*number;
    return at;
}

#endif
