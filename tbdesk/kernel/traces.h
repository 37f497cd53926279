/* The records of a debugger dump's graph execution traces. interface.py says what this does. */
#ifndef TBDESK_TRACES_H
#define TBDESK_TRACES_H

#include "bytes.h"

/* `rows` has room for `room` rows of six int32s, a double and a uint64. Sets `taken` to the bytes used, and
   returns the number of rows. */
size_t find_traces(Bytes chunk, uint8_t *rows, size_t room, size_t *taken);

#endif
