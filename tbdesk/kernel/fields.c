#include "fields.h"

#include <math.h>
#include <stdlib.h>

#include "digits.h"
#include "floats.h"

size_t find_field_ends(Bytes text, uint8_t separator, size_t width, uint8_t *ends, size_t room) {
    size_t rows = 0, column = 0;
    uint32_t at;
    for (at = 0; at < text.size && rows < room; at++) {
        uint8_t byte = text.data[at];
        if (byte != separator && byte != '\n') continue;
        memcpy(ends + 4 * (rows * width + column), &at, 4);
        if ((byte == '\n') != (++column == width)) break;
        if (byte == '\n') rows++, column = 0;
    }
    return rows;
}

size_t read_float_rows(Bytes text, uint8_t separator, size_t width, uint8_t *cells, size_t room) {
    const uint8_t *at = text.data, *end = text.data + text.size;
    /* The quick way reads on through these, so it cannot be used if one of them ends a field. */
    int is_quick = !is_digit(separator) && separator != '.' && separator != '-';
    size_t row, column;
    for (row = 0; row < room; row++) {
        for (column = 0; column < width; column++) {
            double value;
            const uint8_t *stop = is_quick ? read_decimal(at, end, &value) : NULL;
            if (!stop || stop == end || (*stop != separator && *stop != '\n')) {
                const uint8_t *last;
                for (stop = at; stop < end && *stop != separator && *stop != '\n';) stop++;
                if (stop == end) return row;
                while (at < stop && is_blank(*at)) at++;
                for (last = stop; at < last && is_blank(last[-1]);) last--;
                value = at < last ? read_float(at, last) : NAN;
            }
            if ((*stop == '\n') != (column + 1 == width)) return row;
            memcpy(cells + 8 * (column * room + row), &value, 8);
            at = stop + 1;
        }
    }
    return row;
}

/* Whether the text has the digits and punctuation of `shape`, in which 0 is any digit. */
static inline int has_shape(const uint8_t *at, const uint8_t *end, const char *shape) {
    for (; *shape; shape++, at++)
        if (at == end || (*shape == '0' ? !is_digit(*at) : *at != (uint8_t)*shape)) return 0;
    return 1;
}

static inline int two_digits(const uint8_t *at) { return 10 * (at[0] - '0') + at[1] - '0'; }

/* Reads a date as days since 1970. Years are counted from March, so that the leap day comes last and the lengths of
   the other months follow a formula. */
static int read_day(const uint8_t *at, int64_t *days) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = 100 * two_digits(at) + two_digits(at + 2), month = two_digits(at + 5), day = two_digits(at + 8);
    int is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (!year || month < 1 || month > 12 || day < 1 || day > lengths[month - 1] + (month == 2 && is_leap)) return 0;
    if (month < 3) year--;
    *days = 365 * (int64_t)year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day - 719469;
    return 1;
}

static int read_time(const uint8_t *at, const uint8_t *end, int zoned, double *seconds) {
    int64_t whole;
    double second;
    if (end - at < 19 || !(has_shape(at, end, "0000-00-00") || has_shape(at, end, "0000/00/00"))) return 0;
    if ((at[10] != 'T' && at[10] != ' ') || !has_shape(at + 11, end, "00:00:00") || !read_day(at, &whole)) return 0;
    if (two_digits(at + 11) > 23 || two_digits(at + 14) > 59 || (end - at > 19 && is_digit(at[19]))) return 0;
    whole = 86400 * whole + 3600 * two_digits(at + 11) + 60 * two_digits(at + 14);
    if ((at = read_decimal(at + 17, end, &second)) == NULL || second >= 61) return 0;
    if (zoned && end - at == 6 && (*at == '+' || *at == '-') && has_shape(at + 1, end, "00:00"))
        whole -= (*at == '+' ? 1 : -1) * (3600 * two_digits(at + 1) + 60 * two_digits(at + 4));
    else if (zoned ? end - at != 1 || *at != 'Z' : at != end)
        return 0;
    *seconds = (double)whole + second;
    return 1;
}

static inline int is_word(Bytes field, const char *word) {
    return field.size == strlen(word) && !memcmp(field.data, word, field.size);
}

static int read_field(Bytes field, int kind, double *value) {
    const uint8_t *at = field.data, *end = field.data + field.size, *digit;
    if (kind == FIELD_FLOAT) {
        *value = field.size ? read_float(at, end) : NAN;
        return 1;
    }
    if (kind == FIELD_WHOLE) {
        for (digit = at; digit < end && is_digit(*digit);) digit++;
        if (digit < end || (field.size > 1 && *at == '0') || !read_decimal(at, end, value)) *value = NAN;
        return 1;
    }
    *value = NAN;
    if (!field.size || is_word(field, "Unknown") || is_word(field, "None")) return 1;
    return kind == FIELD_DECIMAL ? read_decimal(at, end, value) == end : read_time(at, end, kind == FIELD_ZONED_TIME, value);
}

/* Returns the field without the blanks around it. Its data is NULL if the bounds are not within the text. */
static inline Bytes field_at(Bytes text, const uint8_t *bounds, size_t row) {
    uint32_t start = load32(bounds + 8 * row), end = load32(bounds + 8 * row + 4);
    Bytes field = {NULL, 0};
    if (start > end || end > text.size) return field;
    while (start < end && is_blank(text.data[start])) start++;
    while (start < end && is_blank(text.data[end - 1])) end--;
    field.data = text.data + start;
    field.size = end - start;
    return field;
}

/* Returns the first row with the same text. `slots` holds row indices plus one, and is never full. */
static size_t first_equal_row(Bytes text, const uint8_t *bounds, size_t row, uint32_t *slots, size_t mask) {
    Bytes field = field_at(text, bounds, row);
    uint64_t hash = 14695981039346656037u;
    size_t i;
    for (i = 0; i < field.size; i++) hash = (hash ^ field.data[i]) * 1099511628211u;
    for (i = (size_t)(hash ^ hash >> 29) & mask; slots[i]; i = (i + 1) & mask) {
        Bytes other = field_at(text, bounds, slots[i] - 1);
        if (other.size == field.size && same_bytes(other.data, field.data, field.size)) return slots[i] - 1;
    }
    slots[i] = (uint32_t)row + 1;
    return row;
}

ptrdiff_t read_fields(Bytes text, const uint8_t *bounds, size_t count, int kind, uint8_t *cells) {
    size_t row, size = 2;
    uint32_t *slots = NULL;
    while (size < 2 * count) size *= 2;
    if (kind == FIELD_LABEL && (slots = calloc(size, sizeof *slots)) == NULL) return -1;
    for (row = 0; row < count; row++) {
        Bytes field = field_at(text, bounds, row);
        double value;
        if (!field.data) break;
        if (slots)
            value = (double)first_equal_row(text, bounds, row, slots, size - 1);
        else if (!read_field(field, kind, &value))
            break;
        memcpy(cells + 8 * row, &value, 8);
    }
    free(slots);
    return (ptrdiff_t)row;
}
