/* Numbers as programs print them: with an exponent, and with as many digits as a double needs. */
#ifndef TBDESK_FLOATS_H
#define TBDESK_FLOATS_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "digits.h"

#define MAX_FLOAT_DIGITS 19    /* So many fit in 64 bits. Leading zeros do not count. */
#define MAX_FLOAT_LENGTH 64
#define MAX_EXPONENT_DIGITS 3
#define MAX_POWER_OF_FIVE 27   /* The highest that fits in 63 bits. */

#ifdef __SIZEOF_INT128__
/* Returns digits / 10^places, correctly rounded, several times faster than strtod. `digits` must not be zero. */
static inline double divided_exactly(uint64_t digits, int places) {
    __extension__ typedef unsigned __int128 Wide;
    int shift = 64 + __builtin_clzll(digits), i;
    uint64_t divisor = 1, scale_bits = (uint64_t)(1023 - shift - places) << 52;
    Wide dividend = (Wide)digits << shift, quotient;
    double scale;
    for (i = 0; i < places; i++) divisor *= 5;
    quotient = dividend / divisor;
    /* The quotient has more than 64 bits. Its lowest bit records a remainder, so that a tie is rounded correctly. */
    if (quotient * divisor != dividend) quotient |= 1;
    memcpy(&scale, &scale_bits, 8);
    return (double)quotient * scale;
}
#endif

static inline double times_power_of_ten(uint64_t digits, int exponent) {
    char text[40];
    if (!digits) return 0;
    if (digits < (uint64_t)1 << 53 && abs(exponent) <= MAX_DECIMAL_DIGITS)
        return exponent < 0 ? (double)(int64_t)digits / powers[-exponent] : (double)(int64_t)digits * powers[exponent];
#ifdef __SIZEOF_INT128__
    if (exponent <= 0 && exponent >= -MAX_POWER_OF_FIVE) return divided_exactly(digits, -exponent);
#endif
    /* The text has no decimal point, because strtod would expect the one of the user's locale. */
    snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits, exponent);
    return strtod(text, NULL);
}

/* Reads all of the text as `-?digits[.digits][e[+-]digits]`. Returns infinity for any other text. */
static inline double read_float(const uint8_t *at, const uint8_t *end) {
    const uint8_t *start, *point = NULL;
    uint64_t digits = 0;
    int count = 0, exponent = 0, negative = at < end && *at == '-';
    double number;
    if (end - at > MAX_FLOAT_LENGTH) return INFINITY;
    at += negative;
    if (at == end || !is_digit(*at)) return INFINITY;
    for (; at < end; at++) {
        if (is_digit(*at)) {
            digits = 10 * digits + (unsigned)(*at - '0');
            if (count || digits) count++;
        } else if (*at == '.' && !point)
            point = at;
        else
            break;
    }
    if (count > MAX_FLOAT_DIGITS) return INFINITY;
    if (point) exponent = (int)(point + 1 - at);
    if (at < end) {
        int written = 0, is_small;
        if (*at != 'e' && *at != 'E') return INFINITY;
        is_small = ++at < end && *at == '-';
        if (at < end && (*at == '-' || *at == '+')) at++;
        if (at == end || end - at > MAX_EXPONENT_DIGITS) return INFINITY;
        for (start = at; start < end; start++) {
            if (!is_digit(*start)) return INFINITY;
            written = 10 * written + *start - '0';
        }
        exponent += is_small ? -written : written;
    }
    number = times_power_of_ten(digits, exponent);
    return negative ? -number : number;
}

#endif
