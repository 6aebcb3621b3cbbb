// The vector primitives that every *_vector.c file is written in. CMake compiles those files once per instruction
// set, with ISA set to its name and ISA_HEADER to its header. That header must define all that is declared here, and:
//
//   vi, vf, vd          a vector of integers, floats or doubles
//   vm                  a mask over 32-bit lanes
//   VECTOR_BYTES        a macro: 16, 32 or 64
//   WINDOW_BYTES        of memory that one shuffle can pick bytes from. A vector holds one window or several
//   WORD_WINDOW_BYTES   of memory that one shuffle can pick a whole vector of 32-bit words from
//
// A quad is 16 bytes. "In each quad" means that no data crosses from one to the next, as on x86.
// Widths and counts must be constants after inlining. No pointer needs alignment unless its primitive says so.
#pragma once

#include "simd/tables.h"

#include ISA_HEADER

enum { LANES = VECTOR_BYTES / 4, QUADS = VECTOR_BYTES / 16, VECTOR_WINDOWS = VECTOR_BYTES / WINDOW_BYTES };

// ---- Loads

INLINE vi vi_load(const void *p);
INLINE vi vi_set32(int32_t value);
INLINE vi vi_repeat_quad(const void *p);                  // the 16 bytes at p, in every quad
INLINE vi vi_load_quads(const uint8_t *const *addresses); // quad q is the 16 bytes at addresses[q]
INLINE vi vi_load_u8(const uint8_t *p);                   // LANES items, into 32-bit lanes
INLINE vi vi_load_u16(const uint8_t *p);                  // likewise
INLINE vi vi_load_u8_as16(const uint8_t *p);              // 2 * LANES bytes, into 16-bit lanes
// Loads `channels` (2 to 4) vectors of interleaved items of `width` bytes, and gives each channel a vector.
INLINE void vi_load_interleaved(const uint8_t *p, int channels, int width, vi *planes);
// Lane i, of 16 or 32 bits, is at base + offsets[i]. Both may read 4 bytes there.
INLINE vi vi_gather16(const uint8_t *base, const int32_t *offsets);
INLINE vi vi_gather32(const uint8_t *base, const int32_t *offsets);
// Quad q has the 8 bytes at base + offsets[4q], then those at base + offsets[4q + 1].
INLINE vi vi_gather64(const uint8_t *base, const int32_t *offsets);

// ---- Stores

INLINE void vi_store(void *p, vi v);
INLINE void vi_store_quad(void *p, vi v, int quad);
INLINE void vi_store_low_half(uint8_t *p, vi v);
INLINE void vi_store_12_per_quad(uint8_t *p, vi v); // the first 12 bytes of each quad, packed
// These narrow lanes that already fit: 32 bits to 8, 32 to 16, and 16 to 8.
INLINE void vi_store_as_u8(uint8_t *p, vi v);
INLINE void vi_store_as_u16(uint8_t *p, vi v);
INLINE void vi_store16_as_u8(uint8_t *p, vi v);
// Word 0 of every quad and then word 2 of every quad go to `top`; words 1 and 3 likewise to `bottom`.
INLINE void vi_store_block_rows(uint8_t *top, uint8_t *bottom, vi v);
// Streams go around the cache, to an address aligned to their size. Other threads see them after stream_fence().
INLINE void vi_stream(void *p, vi v);
INLINE void vi_write(void *p, vi v, bool stream);
INLINE void stream_quad(void *dst, const void *src);
INLINE void stream_fence(void);
// The inverse of vi_load_interleaved.
INLINE void vi_write_interleaved(uint8_t *p, int channels, int width, const vi *planes, bool stream);

// ---- Integers. Sums and products wrap. Minimum and maximum are signed, unless the name says u.

INLINE vi vi_and(vi a, vi b);
INLINE vi vi_or(vi a, vi b);

INLINE vi vi_add32(vi a, vi b);
INLINE vi vi_sub32(vi a, vi b);
INLINE vi vi_mul32(vi a, vi b);
INLINE vi vi_min32(vi a, vi b);
INLINE vi vi_max32(vi a, vi b);
INLINE vi vi_shift_left32(vi v, int bits);
INLINE vi vi_shift_right32(vi v, int bits);
INLINE vi vi_shift_signed32(vi v, int bits);
// A signed shift right whose count is not a constant.
INLINE vi vi_shift_count(int bits);
INLINE vi vi_shift_signed_by(vi v, vi count);

INLINE vi vi_add16(vi a, vi b);
INLINE vi vi_sub16(vi a, vi b);
INLINE vi vi_sub16_saturated(vi a, vi b);
INLINE vi vi_min16(vi a, vi b);
INLINE vi vi_max16(vi a, vi b);
INLINE vi vi_shift_right16(vi v, int bits);
INLINE vi vi_mul_q15(vi a, vi b);           // (a * b + 2^14) >> 15; a and b are not both -32768
INLINE vi vi_add_carry16(vi v, vi a, vi b); // v + 1 where the unsigned sum a + b overflows, else v
INLINE vi vi_dot16(vi a, vi b);             // per 32-bit lane, a.low * b.low + a.high * b.high, signed
// Adds a * weights.low + b * weights.high, in 32 bits: the low half of each quad to sums[0], the high to sums[1].
INLINE void vi_add_weighted_rows(vi sums[2], vi a, vi b, vi weights);
// The smallest (or largest) low half and high half over all 32-bit lanes.
INLINE int32_t vi_reduce_halves(vi v, bool largest);

INLINE vi vi_sub8(vi a, vi b);
INLINE vi vi_min_u8(vi a, vi b);
INLINE vi vi_max_u8(vi a, vi b);
// For the bytes (p, q) of each 16-bit lane: p + q, 64 * p, and 64 * (q - p).
INLINE vi vi_sum_pairs(vi pairs);
INLINE vi vi_first_times64(vi pairs);
INLINE vi vi_rise_times64(vi pairs);

// ---- Masks

INLINE vm vi_greater32(vi a, vi b);
INLINE vm vi_equal32(vi a, vi b);
INLINE vi vi_select(vm mask, vi yes, vi no);
INLINE unsigned vm_bits(vm mask);               // bit i is set for lane i
INLINE vi vi_if_negative8(vi v, vi yes, vi no); // byte by byte

// ---- Shuffles

// In each quad:
INLINE vi vi_shuffle(vi v, vi control);       // byte i is v[control[i]], or 0 for ZERO_BYTE
INLINE vi vi_zip_low(vi a, vi b, int width);  // a0 b0 a1 b1 ... from the low halves, in items of `width` bytes
INLINE vi vi_zip_high(vi a, vi b, int width); // the same from the high halves
INLINE vi vi_even32(vi a, vi b);              // a0 a2 b0 b2
INLINE vi vi_odd32(vi a, vi b);               // a1 a3 b1 b3
// In each quad, the signed lanes of a and then of b, saturated to half their width.
INLINE vi vi_pack_u8(vi a, vi b);
INLINE vi vi_pack_i16(vi a, vi b);
INLINE vi vi_pack_u16(vi a, vi b);
// Per 32-bit lane:
INLINE vi vi_join_halves(vi a, vi b);    // the low half of a and the high half of b
INLINE vi vi_splat_half(vi v, int half); // its low half twice, or its high half twice
// After an operation that takes half of each quad from a and half from b, puts all of a's lanes before b's.
INLINE vi vi_unweave(vi v);
INLINE vi vi_weave(vi v);              // the inverse
INLINE void vi_transpose_quads(vi *v); // quad q of v[k] changes places with quad k of v[q]

// ---- Windows

INLINE vi vi_load_windows(const uint8_t *base, const ptrdiff_t *offsets); // window w is at base + offsets[w]
INLINE vi vi_pick_bytes(vi windows, vi control);                          // in each window, byte control[i]
// Both at once, where ZERO_BYTE gives 0.
INLINE vi vi_pick_only(const uint8_t *base, const ptrdiff_t *offsets, vi control);
// The same, laid over `so_far`, which is zero wherever `control` picks.
INLINE vi vi_pick(vi so_far, const uint8_t *base, const ptrdiff_t *offsets, vi control);
// Each lane is the word of the WORD_WINDOW_BYTES at p whose four byte indices are in that lane of `control`.
INLINE vi vi_pick_words(const uint8_t *p, vi control);

// ---- Floats. Nothing may fuse a product with a sum.

INLINE vi vf_bits(vf v);
INLINE vf vf_from_bits(vi v);
INLINE vf vf_load(const void *p);
INLINE void vf_store(void *p, vf v);
INLINE vf vf_set(float value);
INLINE vf vf_add(vf a, vf b);
INLINE vf vf_sub(vf a, vf b);
INLINE vf vf_mul(vf a, vf b);
INLINE vf vf_div(vf a, vf b);
INLINE vf vf_floor(vf v);
INLINE vf vf_at_least(vf v, vf limit); // a NaN in v gives `limit`
INLINE vf vf_at_most(vf v, vf limit);  // likewise
INLINE vf vf_if_equal(vf a, vf b, vf yes, vf no);
INLINE unsigned vf_nan_bits(vf v); // bit i is set where lane i is NaN
INLINE vf vf_from_int(vi v);
// For values that fit int32. Halves round to even. Truncating any other gives 0, INT32_MIN or INT32_MAX.
INLINE vi vf_round_to_int(vf v);
INLINE vi vf_truncate_to_int(vf v);
INLINE vi vf_floor_to_int(vf v); // NaN and what int32 cannot hold give INT32_MIN or INT32_MAX
// A float16 lies in the low half of a lane, whose high half is zero. It is rounded to even.
INLINE vf vf_from_half(vi half);
INLINE vi vf_to_half(vf v);
INLINE vf vf_load_half(const uint8_t *p);
INLINE void vf_store_half(uint8_t *p, vf v);

// ---- Doubles

INLINE vi vd_bits(vd v);
INLINE vd vd_from_bits(vi v);
INLINE vd vd_load(const void *p);
INLINE void vd_store(void *p, vd v);
INLINE vd vd_set(double value);
INLINE vd vd_add(vd a, vd b);
INLINE vd vd_sub(vd a, vd b);
INLINE vd vd_mul(vd a, vd b);
INLINE vd vd_div(vd a, vd b);
INLINE vd vd_floor(vd v);
INLINE vd vd_if_greater(vd a, vd b, vd yes, vd no);
INLINE vd vd_if_equal(vd a, vd b, vd yes, vd no);
INLINE vf vf_from_doubles(vd first, vd second);
INLINE vi vd_whole_to_int(vd first, vd second); // for whole numbers; others as in vf_floor_to_int

#include "simd/composed.h"
