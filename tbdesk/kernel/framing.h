/* TFRecord framing: a length, its checksum, the payload, its checksum. */
#ifndef TBDESK_FRAMING_H
#define TBDESK_FRAMING_H

#include "crc32c.h"

#define HEADER_SIZE 12
#define FRAME_SIZE 16
#define MAX_PAYLOAD 0x7FFFFFFFu

static inline uint32_t masked(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xA282EAD8u; }

static inline uint32_t masked_crc(const uint8_t *data, size_t size) { return masked(crc32c(0, data, size)); }

/* `at` must have HEADER_SIZE bytes. */
static inline int is_header(const uint8_t *at) {
    return load64(at) <= MAX_PAYLOAD && masked_crc(at, 8) == load32(at + 8);
}

/* Whether a complete record with a valid header starts at `at`. */
static inline int frame_record(const uint8_t *at, const uint8_t *end, Bytes *payload) {
    if (end - at < FRAME_SIZE || !is_header(at) || load32(at) > (size_t)(end - at) - FRAME_SIZE) return 0;
    payload->data = at + HEADER_SIZE;
    payload->size = load32(at);
    return 1;
}

static inline int is_intact(Bytes payload) {
    return masked_crc(payload.data, payload.size) == load32(payload.data + payload.size);
}

#endif
