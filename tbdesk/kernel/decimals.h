/* Lines of decimal numbers in text. */
#ifndef TBDESK_DECIMALS_H
#define TBDESK_DECIMALS_H

#include "bytes.h"

/* Fills a row of `columns` doubles and one count for each line, up to `room` lines. Returns the number of lines. */
size_t parse_lines(Bytes text, size_t columns, uint8_t *cells, int8_t *counts, size_t room);

#endif
