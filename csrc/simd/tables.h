// What the instruction sets' headers build on: constant tables of bytes, and unaligned reads.
#pragma once

#include "base/base.h"

// An array initialiser of rule(i, a, b) for the bytes i of a vector.
#define BYTES4(rule, i, a, b) rule((i), a, b), rule((i + 1), a, b), rule((i + 2), a, b), rule((i + 3), a, b)
#define BYTES16(rule, i, a, b)                                                                                         \
    BYTES4(rule, i, a, b), BYTES4(rule, i + 4, a, b), BYTES4(rule, i + 8, a, b), BYTES4(rule, i + 12, a, b)
#define BYTES64(rule, a, b)                                                                                            \
    BYTES16(rule, 0, a, b), BYTES16(rule, 16, a, b), BYTES16(rule, 32, a, b), BYTES16(rule, 48, a, b)

enum { ZERO_BYTE = 0x80 }; // in a shuffle control

INLINE int log2_width(int width) { return width == 8 ? 3 : width / 2; }

INLINE int32_t read32(const uint8_t *p) {
    int32_t value;
    memcpy(&value, p, sizeof value);
    return value;
}

INLINE int16_t read16(const uint8_t *p) {
    int16_t value;
    memcpy(&value, p, sizeof value);
    return value;
}
