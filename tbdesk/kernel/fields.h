/* The fields of a table. interface.py says what these do. */
#ifndef TBDESK_FIELDS_H
#define TBDESK_FIELDS_H

#include "bytes.h"

enum { FIELD_DECIMAL, FIELD_WHOLE, FIELD_LOCAL_TIME, FIELD_ZONED_TIME, FIELD_LABEL, FIELD_FLOAT };

/* `ends` has room for `room` rows of `width` int32s. */
size_t find_field_ends(Bytes text, uint8_t separator, size_t width, uint8_t *ends, size_t room);

/* `cells` has `width` columns of `room` doubles each. Returns the number of rows read. */
size_t read_float_rows(Bytes text, uint8_t separator, size_t width, uint8_t *cells, size_t room);

/* `bounds` has `count` int32 pairs, and `cells` as many doubles. Returns the number read, or -1 if out of memory. */
ptrdiff_t read_fields(Bytes text, const uint8_t *bounds, size_t count, int kind, uint8_t *cells);

#endif
