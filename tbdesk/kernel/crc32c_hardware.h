/* The CPU's instructions for CRC-32C. HARDWARE names them, if this build can use any. */
#ifndef TBDESK_CRC32C_HARDWARE_H
#define TBDESK_CRC32C_HARDWARE_H

#include "bytes.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <nmmintrin.h>
#define HARDWARE "SSE4.2"
#define STEP64 _mm_crc32_u64
#define STEP32 _mm_crc32_u32
#define STEP8 _mm_crc32_u8
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define TARGET
static inline int has_hardware(void) {
    int registers[4];
    __cpuid(registers, 1);
    return registers[2] >> 20 & 1;
}
#else
#include <cpuid.h>
#define TARGET __attribute__((target("sse4.2")))
static inline int has_hardware(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c >> 20 & 1;
}
#endif

#elif defined(__aarch64__) && (defined(__linux__) || defined(__APPLE__))
#define HARDWARE "ARMv8"
#ifdef __clang__
#define TARGET __attribute__((target("crc")))
#define STEP64(crc, word) __builtin_arm_crc32cd((uint32_t)(crc), word)
#define STEP32 __builtin_arm_crc32cw
#define STEP8 __builtin_arm_crc32cb
#else
#define TARGET __attribute__((target("+crc")))
#define STEP64(crc, word) __builtin_aarch64_crc32cx((uint32_t)(crc), word)
#define STEP32 __builtin_aarch64_crc32cw
#define STEP8 __builtin_aarch64_crc32cb
#endif
#ifdef __APPLE__
static inline int has_hardware(void) { return 1; }
#else
#include <asm/hwcap.h>
#include <sys/auxv.h>
static inline int has_hardware(void) { return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0; }
#endif
#endif

#ifdef HARDWARE
/* Call this only if has_hardware() is true. */
TARGET static inline uint32_t crc32c_inline(uint32_t crc, const uint8_t *data, size_t size) {
    uint64_t wide = (uint32_t)~crc;
    for (; size >= 8; data += 8, size -= 8) wide = STEP64(wide, load64(data));
    crc = (uint32_t)wide;
    if (size >= 4) crc = STEP32(crc, load32(data)), data += 4, size -= 4;
    for (; size; data++, size--) crc = STEP8(crc, *data);
    return ~crc;
}
#endif

#endif
