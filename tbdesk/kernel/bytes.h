/* Unaligned little-endian loads and bit casts. */
#ifndef TBDESK_BYTES_H
#define TBDESK_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The kernel is little-endian only; other machines use the Python reader."
#endif

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline uint32_t load32(const uint8_t *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t load64(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline double float_from_bits(uint32_t bits) {
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline double double_from_bits(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline uint64_t bits_of_double(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline int is_finite_bits(uint64_t bits) { return (bits >> 52 & 0x7FF) != 0x7FF; }

/* At these small sizes, calling memcmp costs more than the comparison. */
static inline int same_bytes(const uint8_t *a, const uint8_t *b, size_t size) {
    size_t i;
    if (size < 8) {
        for (i = 0; i < size; i++)
            if (a[i] != b[i]) return 0;
        return 1;
    }
    for (i = 0; i + 8 < size; i += 8)
        if (load64(a + i) != load64(b + i)) return 0;
    return load64(a + size - 8) == load64(b + size - 8);
}

#endif
