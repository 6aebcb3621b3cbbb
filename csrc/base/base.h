// Compiler spellings and small helpers that every file uses.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define ARCH_X86 1
#include <xmmintrin.h>
#endif

#if defined(__GNUC__) || defined(__clang__)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
// Short loops over arrays of vectors must unroll for the arrays to live in registers.
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_BY_4 _Pragma("GCC unroll 4")
#define NO_UNROLL _Pragma("GCC unroll 1")
#define PREFETCH(address) __builtin_prefetch((const void *)(address))
#else
#define INLINE static __forceinline
#define NOINLINE __declspec(noinline)
#define UNROLL
#define UNROLL_BY_4
#define NO_UNROLL
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif

enum { CACHE_LINE = 64 };
#define LINE_ALIGNED _Alignas(CACHE_LINE)

INLINE int64_t min_of(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t max_of(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int64_t clamp(int64_t value, int64_t low, int64_t high) { return min_of(max_of(value, low), high); }
INLINE int64_t magnitude(int64_t value) { return value < 0 ? -value : value; }
INLINE int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
INLINE int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

// The first line boundary in a block that has CACHE_LINE bytes to spare.
INLINE void *line_aligned(void *block) { return (uint8_t *)block + (-(uintptr_t)block & (CACHE_LINE - 1)); }

// Keeps a compiler from turning one walking pointer into many, which it would then have to spill.
INLINE const uint8_t *unforeseen(const uint8_t *pointer) {
#if defined(__GNUC__) || defined(__clang__)
    __asm__("" : "+r"(pointer));
#endif
    return pointer;
}

// Steps through [0, length) in blocks, where the last block moves back to end at `length`. Needs block <= length.
// Returns `length` after the last block.
INLINE ptrdiff_t next_block(ptrdiff_t at, ptrdiff_t block, ptrdiff_t length) {
    return at + block >= length ? length : min_of(at + block, length - block);
}

// Copies from `size` to twice `size` bytes, as two moves that overlap.
INLINE void copy_ends(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes, ptrdiff_t size) {
    memcpy(dst, src, (size_t)size);
    if (bytes != size)
        memcpy(dst + bytes - size, src + bytes - size, (size_t)size);
}

// memcpy for a few bytes whose count is not a constant, without a call.
INLINE void copy_small(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    if (bytes >= 16)
        bytes > 64    ? (void)memcpy(dst, src, (size_t)bytes)
        : bytes >= 32 ? copy_ends(dst, src, bytes, 32)
                      : copy_ends(dst, src, bytes, 16);
    else if (bytes >= 4)
        bytes >= 8 ? copy_ends(dst, src, bytes, 8) : copy_ends(dst, src, bytes, 4);
    else if (bytes >= 1)
        bytes >= 2 ? copy_ends(dst, src, bytes, 2) : (void)(*dst = *src);
}

// The position of the lowest set bit of a word that has one.
INLINE int lowest_bit(uint32_t word) {
#ifdef _MSC_VER
    unsigned long position;
    _BitScanForward(&position, word);
    return (int)position;
#else
    return __builtin_ctz(word);
#endif
}
