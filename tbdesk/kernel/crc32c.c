#include "crc32c.h"

#include "crc32c_hardware.h"

Crc32c crc32c;
static uint32_t slices[8][256];

uint32_t crc32c_portable(uint32_t crc, const uint8_t *data, size_t size) {
    crc = ~crc;
    for (; size >= 8; data += 8, size -= 8) {
        uint64_t word = load64(data) ^ crc;
        int i;
        crc = 0;
        for (i = 0; i < 8; i++) crc ^= slices[7 - i][(word >> 8 * i) & 0xFF];
    }
    for (; size; data++, size--) crc = slices[0][(crc ^ *data) & 0xFF] ^ (crc >> 8);
    return ~crc;
}

static void fill_slices(void) {
    uint32_t byte;
    int i;
    for (byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (i = 0; i < 8; i++) crc = (crc >> 1) ^ (crc & 1 ? 0x82F63B78u : 0);
        slices[0][byte] = crc;
    }
    for (i = 1; i < 8; i++)
        for (byte = 0; byte < 256; byte++)
            slices[i][byte] = slices[0][slices[i - 1][byte] & 0xFF] ^ (slices[i - 1][byte] >> 8);
}

#ifdef HARDWARE
/* Each step depends on the previous one, so a long payload is processed as three parallel lanes. */
#define LANE 1024
static uint32_t lane_shift[4][256]; /* what each byte of a state becomes after LANE zeros */

static uint32_t shifted_by_lane(uint64_t state) {
    return lane_shift[0][state & 0xFF] ^ lane_shift[1][state >> 8 & 0xFF] ^ lane_shift[2][state >> 16 & 0xFF] ^
           lane_shift[3][state >> 24 & 0xFF];
}

TARGET static void fill_lane_shift(void) {
    int bit, i;
    for (bit = 0; bit < 32; bit++) {
        uint64_t state = (uint64_t)1 << bit;
        uint32_t *table = lane_shift[bit / 8];
        for (i = 0; i < LANE; i += 8) state = STEP64(state, 0);
        for (i = 0; i < 1 << bit % 8; i++) table[i | 1 << bit % 8] = table[i] ^ (uint32_t)state;
    }
}

TARGET static uint32_t crc32c_hardware(uint32_t crc, const uint8_t *data, size_t size) {
    for (; size >= 3 * LANE; data += 3 * LANE, size -= 3 * LANE) {
        uint64_t first = (uint32_t)~crc, second = 0, third = 0;
        int i;
        for (i = 0; i < LANE; i += 8) {
            first = STEP64(first, load64(data + i));
            second = STEP64(second, load64(data + LANE + i));
            third = STEP64(third, load64(data + 2 * LANE + i));
        }
        crc = ~(shifted_by_lane(shifted_by_lane(first) ^ second) ^ (uint32_t)third);
    }
    return crc32c_inline(crc, data, size);
}
#endif

const char *crc32c_choose(void) {
    fill_slices();
#ifdef HARDWARE
    if (has_hardware()) {
        fill_lane_shift();
        crc32c = crc32c_hardware;
        return HARDWARE;
    }
#endif
    crc32c = crc32c_portable;
    return "portable";
}
