/* Memory for columns. It uses huge pages, as faults on small pages would cost as much as all the parsing. */
#ifndef TBDESK_CELLS_H
#define TBDESK_CELLS_H

#include "bytes.h"

/* Set `is_long_lived` for memory that is expected to be filled and kept. Such allocations share a slab, which is
   freed with the last of them. Any thread may call these. */
void *cells_allocate(size_t bytes, int is_long_lived);
void cells_free(void *cells);

/* Releases the slab that is being filled. */
void cells_trim(void);

#endif
