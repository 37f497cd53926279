/* CRC-32C, using the CPU's instructions where they exist. */
#ifndef TBDESK_CRC32C_H
#define TBDESK_CRC32C_H

#include "bytes.h"

typedef uint32_t (*Crc32c)(uint32_t crc, const uint8_t *data, size_t size);

/* Continues `crc`, which is 0 at the start. Valid after crc32c_choose. */
extern Crc32c crc32c;
uint32_t crc32c_portable(uint32_t crc, const uint8_t *data, size_t size);

/* Call once, before any thread uses the others. Returns the name of the method chosen. */
const char *crc32c_choose(void);

#endif
