/* Rows of decimal integers in text. */
#ifndef TBDESK_INTEGERS_H
#define TBDESK_INTEGERS_H

#include "bytes.h"

/* Takes rows of `columns` integers, each row ended by `terminator`, until one is anything else or `room` rows are
   filled. Sets `taken` to the bytes used, and returns the number of rows. */
size_t parse_rows(Bytes text, size_t columns, uint8_t terminator, uint8_t *cells, size_t room, size_t *taken);

#endif
