// Reading and writing single numbers of every type.
#pragma once

#include "api/images.h"
#include "base/base.h"

#include <math.h>

// The types that can be interpolated and that float32 holds exactly. Vector kernels compute with these.
enum { SINGLE_TYPES = PYACL_F32 + 1 };

INLINE bool is_single(pyacl_type type) { return type <= PYACL_F32; }
INLINE bool is_float(pyacl_type type) {
    return type == PYACL_F16 || type == PYACL_F32 || type == PYACL_F64 || type == PYACL_BF16;
}
INLINE bool is_signed(pyacl_type type) {
    return type == PYACL_I8 || type == PYACL_I16 || type == PYACL_I32 || type == PYACL_I64;
}
INLINE int type_bytes(pyacl_type type) {
    return type <= PYACL_I8 ? 1 : type <= PYACL_F16 || type == PYACL_BF16 ? 2 : type <= PYACL_I32 ? 4 : 8;
}

// The range of an integer type, as far as a double holds it exactly.
INLINE double lowest_value(pyacl_type type) {
    return is_signed(type) ? -(double)(1ull << (8 * type_bytes(type) - 1)) : 0;
}
INLINE double highest_value(pyacl_type type) {
    const uint64_t highest = UINT64_MAX >> (64 - 8 * type_bytes(type) + is_signed(type));
    return (double)(type_bytes(type) == 8 ? highest & ~(highest >> 53) : highest);
}

// Expands `action(type)` into a switch over the types that can be interpolated, so that `type` is a constant in it.
#define SWITCH_SINGLE_TYPES(type, action, otherwise)                                                                   \
    switch (type) {                                                                                                    \
    case PYACL_U8: action(PYACL_U8); break;                                                                            \
    case PYACL_I8: action(PYACL_I8); break;                                                                            \
    case PYACL_U16: action(PYACL_U16); break;                                                                          \
    case PYACL_I16: action(PYACL_I16); break;                                                                          \
    case PYACL_F16: action(PYACL_F16); break;                                                                          \
    case PYACL_F32: action(PYACL_F32); break;                                                                          \
    default: otherwise;                                                                                                \
    }
#define SWITCH_TYPES(type, action)                                                                                     \
    SWITCH_SINGLE_TYPES(type, action, if (type == PYACL_F64) action(PYACL_F64); else action(type))

// Expands `action(bytes)` with a constant for the usual sizes of a pixel.
#define SWITCH_PIXEL_BYTES(bytes, action)                                                                              \
    switch (bytes) {                                                                                                   \
    case 1: action(1); break;                                                                                          \
    case 2: action(2); break;                                                                                          \
    case 3: action(3); break;                                                                                          \
    case 4: action(4); break;                                                                                          \
    case 6: action(6); break;                                                                                          \
    case 8: action(8); break;                                                                                          \
    case 12: action(12); break;                                                                                        \
    case 16: action(16); break;                                                                                        \
    default: action(bytes);                                                                                            \
    }

typedef union {
    uint8_t bytes[8];
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} Number;

INLINE float from_half(uint16_t half) {
    const uint32_t size = half & 0x7FFF;
    Number number = {.u32 = size << 13};
    if (size >= 0x7C00)
        number.u32 |= 0x7F800000;
    else
        number.f32 *= 0x1p112f; // moves the exponent's bias, subnormals included
    return half >> 15 ? -number.f32 : number.f32;
}

// Rounds to even.
INLINE uint16_t to_half(float value) {
    const Number number = {.f32 = value};
    const uint32_t sign = number.u32 >> 16 & 0x8000, size = number.u32 & 0x7FFFFFFF;
    if (size >= 0x47800000) // 65536
        return (uint16_t)(sign | (size > 0x7F800000 ? 0x7E00 : 0x7C00));
    if (size < 0x38800000) // subnormal: a multiple of 2^-24
        return (uint16_t)(sign | (uint32_t)lrintf(fabsf(value) * 0x1p24f));
    return (uint16_t)(sign | (size - (112u << 23) + 0xFFF + (size >> 13 & 1)) >> 13);
}

// A bfloat16 is the high half of a float32.
enum { BFLOAT_NAN = 0x7FC0 };

INLINE float from_bfloat(uint16_t bfloat) { return (Number){.u32 = (uint32_t)bfloat << 16}.f32; }

// Rounds to even. The carry would turn some NaNs into an infinity or a zero.
INLINE uint16_t to_bfloat(float value) {
    const uint32_t bits = (Number){.f32 = value}.u32;
    return (uint16_t)(isnan(value) ? BFLOAT_NAN : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

INLINE double load_number(const uint8_t *p, pyacl_type type) {
    Number number;
    memcpy(&number, p, (size_t)type_bytes(type));
    switch (type) {
    case PYACL_U8: return number.u8;
    case PYACL_I8: return number.i8;
    case PYACL_U16: return number.u16;
    case PYACL_I16: return number.i16;
    case PYACL_F16: return from_half(number.u16);
    case PYACL_F32: return number.f32;
    case PYACL_U32: return number.u32;
    case PYACL_I32: return number.i32;
    case PYACL_U64: return (double)number.u64;
    case PYACL_I64: return (double)number.i64;
    case PYACL_BF16: return from_bfloat(number.u16);
    default: return number.f64;
    }
}

// Integers round half to even and saturate, and NaN gives 0.
INLINE void store_number(uint8_t *p, pyacl_type type, double value) {
    Number number;
    if (type == PYACL_F64) {
        number.f64 = value;
    } else if (type == PYACL_F32) {
        number.f32 = (float)value;
    } else if (type == PYACL_F16) {
        number.u16 = to_half((float)value);
    } else if (type == PYACL_BF16) {
        number.u16 = to_bfloat((float)value);
    } else {
        const double low = lowest_value(type), high = highest_value(type);
        const double limited = value >= high ? high : value > low ? value : value <= low ? low : 0;
        number.u64 = type == PYACL_U64 && limited >= 0x1p63 ? (uint64_t)limited : (uint64_t)llrint(limited);
        if (type_bytes(type) == 8 && value > high)
            number.u64 = UINT64_MAX >> is_signed(type);
    }
    memcpy(p, &number, (size_t)type_bytes(type)); // the low bytes come first
}

// Rounds to float32 if `single`. A sum or product of floats, rounded so, is what float32 arithmetic gives.
INLINE double rounded(double value, bool single) { return single ? (double)(float)value : value; }

INLINE void reverse_bytes(uint8_t *p, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count / 2; i++) {
        const uint8_t byte = p[i];
        p[i] = p[count - 1 - i], p[count - 1 - i] = byte;
    }
}

INLINE double load_ordered(const uint8_t *p, pyacl_type type, bool swapped) {
    if (!swapped)
        return load_number(p, type);
    uint8_t native[8];
    memcpy(native, p, (size_t)type_bytes(type));
    reverse_bytes(native, type_bytes(type));
    return load_number(native, type);
}
