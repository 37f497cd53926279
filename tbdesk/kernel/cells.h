/* Memory for columns. Faulting in small pages would cost as much as all the parsing, so it asks for huge ones. */
#ifndef TBDESK_CELLS_H
#define TBDESK_CELLS_H

#include "bytes.h"

/* What `lasts` is expected to be filled and kept. It shares a slab, which is freed with its last tenant.
   Any thread may call these. */
void *cells_allocate(size_t bytes, int lasts);
void cells_free(void *cells);

/* Lets go of the slab that is being filled. */
void cells_trim(void);

#endif
