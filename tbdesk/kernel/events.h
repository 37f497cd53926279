/* The hot loop: verified Event records go into columns. */
#ifndef TBDESK_EVENTS_H
#define TBDESK_EVENTS_H

#include "columns.h"

/* Takes records from the start of `chunk`, which is at `offset` in its file, and stops before the first one
   that is incomplete, damaged or unusual. Sets `taken` to the bytes used. Returns 0 when memory runs out. */
int scan_events(Table *table, Bytes chunk, uint64_t offset, int mindspore, int ends_step, size_t *taken);

#endif
