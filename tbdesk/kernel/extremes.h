/* Marks the points of a line that a chart needs. interface.py says which. Nothing here touches Python. */
#ifndef TBDESK_EXTREMES_H
#define TBDESK_EXTREMES_H

#include "bytes.h"

/* `values` are `size` doubles, `starts` are `count` 64-bit indices, and `marks` has `size` bytes. */
void mark_extremes(const uint8_t *values, size_t size, const uint8_t *starts, size_t count, uint8_t *marks);

#endif
