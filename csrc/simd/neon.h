// AArch64 NEON: one quad per vector.
#pragma once

#include <arm_neon.h>

#define VECTOR_BYTES 16

typedef int32x4_t vi;
typedef float32x4_t vf;
typedef float64x2_t vd;
typedef uint32x4_t vm;

// Views of a vi as other lanes, and back.
#define AS(type, v) vreinterpretq_##type##_s32(v)
#define FROM(type, v) vreinterpretq_s32_##type(v)

INLINE vi vi_load(const void *p) { return FROM(u8, vld1q_u8(p)); }
INLINE void vi_store(void *p, vi v) { vst1q_u8(p, AS(u8, v)); }
// Arm cores notice runs of whole lines, and then write them without reading them first.
INLINE void vi_stream(void *p, vi v) { vi_store(p, v); }
INLINE void vi_write(void *p, vi v, bool stream) { (void)stream, vi_store(p, v); }
INLINE void stream_quad(void *dst, const void *src) { vi_store(dst, vi_load(src)); }
INLINE void stream_fence(void) {}

INLINE vi vi_repeat_quad(const void *p) { return vi_load(p); }
INLINE vi vi_load_quads(const uint8_t *const *addresses) { return vi_load(addresses[0]); }
INLINE void vi_store_quad(void *p, vi v, int quad) { (void)quad, vi_store(p, v); }
INLINE vi vi_unweave(vi v) { return v; }
INLINE vi vi_weave(vi v) { return v; }

INLINE vi vi_set32(int32_t value) { return vdupq_n_s32(value); }
INLINE vi vi_and(vi a, vi b) { return vandq_s32(a, b); }
INLINE vi vi_or(vi a, vi b) { return vorrq_s32(a, b); }

// Compilers implement these as C operators, so the wrapping ones are unsigned.
INLINE vi vi_add32(vi a, vi b) { return FROM(u32, vaddq_u32(AS(u32, a), AS(u32, b))); }
INLINE vi vi_sub32(vi a, vi b) { return FROM(u32, vsubq_u32(AS(u32, a), AS(u32, b))); }
INLINE vi vi_mul32(vi a, vi b) { return FROM(u32, vmulq_u32(AS(u32, a), AS(u32, b))); }
INLINE vi vi_min32(vi a, vi b) { return vminq_s32(a, b); }
INLINE vi vi_max32(vi a, vi b) { return vmaxq_s32(a, b); }
// The operators become shifts by an immediate wherever `bits` is constant, which the intrinsics cannot promise.
INLINE vi vi_shift_left32(vi v, int bits) { return FROM(u32, AS(u32, v) << bits); }
INLINE vi vi_shift_right32(vi v, int bits) { return FROM(u32, AS(u32, v) >> bits); }
INLINE vi vi_shift_signed32(vi v, int bits) { return v >> bits; }
INLINE vi vi_shift_right16(vi v, int bits) { return FROM(u16, AS(u16, v) >> (uint16_t)bits); }

INLINE vi vi_add16(vi a, vi b) { return FROM(u16, vaddq_u16(AS(u16, a), AS(u16, b))); }
INLINE vi vi_sub16(vi a, vi b) { return FROM(u16, vsubq_u16(AS(u16, a), AS(u16, b))); }
INLINE vi vi_sub16_saturated(vi a, vi b) { return FROM(s16, vqsubq_s16(AS(s16, a), AS(s16, b))); }
INLINE vi vi_sub8(vi a, vi b) { return FROM(u8, vsubq_u8(AS(u8, a), AS(u8, b))); }
INLINE vi vi_min_u8(vi a, vi b) { return FROM(u8, vminq_u8(AS(u8, a), AS(u8, b))); }
INLINE vi vi_max_u8(vi a, vi b) { return FROM(u8, vmaxq_u8(AS(u8, a), AS(u8, b))); }
INLINE vi vi_min16(vi a, vi b) { return FROM(s16, vminq_s16(AS(s16, a), AS(s16, b))); }
INLINE vi vi_max16(vi a, vi b) { return FROM(s16, vmaxq_s16(AS(s16, a), AS(s16, b))); }
INLINE vi vi_mul_q15(vi a, vi b) { return FROM(s16, vqrdmulhq_s16(AS(s16, a), AS(s16, b))); }
INLINE vi vi_dot16(vi a, vi b) {
    return vpaddq_s32(vmull_s16(vget_low_s16(AS(s16, a)), vget_low_s16(AS(s16, b))),
                      vmull_high_s16(AS(s16, a), AS(s16, b)));
}
INLINE vi vi_sum_pairs(vi pairs) { return FROM(u16, vpaddlq_u8(AS(u8, pairs))); }
// Two shifts, since masking with an immediate overwrites its operand and costs a copy.
INLINE vi vi_first_times64(vi pairs) { return vi_shift_right16(FROM(u16, vshlq_n_u16(AS(u16, pairs), 8)), 2); }
INLINE vi vi_rise_times64(vi pairs) {
    return vi_sub16(FROM(u16, vandq_u16(vshrq_n_u16(AS(u16, pairs), 2), vdupq_n_u16(0xFF << 6))),
                    vi_first_times64(pairs));
}
INLINE vi vi_add_carry16(vi v, vi a, vi b) {
    return vi_sub16(v, FROM(u16, vcgtq_u16(AS(u16, a), vmvnq_u16(AS(u16, b)))));
}
INLINE vi vi_join_halves(vi a, vi b) { return vbslq_s32(vdupq_n_u32(0xFFFF), a, b); }
INLINE vi vi_splat_half(vi v, int half) {
    return FROM(u16, half ? vtrn2q_u16(AS(u16, v), AS(u16, v)) : vtrn1q_u16(AS(u16, v), AS(u16, v)));
}

INLINE int32_t vi_reduce_halves(vi v, bool largest) {
    UNROLL for (int step = 0; step < 2; step++) {
        vi other = step ? vrev64q_s32(v) : vextq_s32(v, v, 2);
        v = largest ? vi_max16(v, other) : vi_min16(v, other);
    }
    return vgetq_lane_s32(v, 0);
}

INLINE vm vi_greater32(vi a, vi b) { return vcgtq_s32(a, b); }
INLINE vm vi_equal32(vi a, vi b) { return vceqq_s32(a, b); }
INLINE vi vi_select(vm mask, vi yes, vi no) { return vbslq_s32(mask, yes, no); }
INLINE vi vi_if_negative8(vi v, vi yes, vi no) {
    return FROM(u8, vbslq_u8(vcltzq_s8(AS(s8, v)), AS(u8, yes), AS(u8, no)));
}
INLINE unsigned vm_bits(vm mask) { return vaddvq_u32(vandq_u32(mask, (vm){1, 2, 4, 8})); }

INLINE vi vi_shuffle(vi v, vi control) { return FROM(u8, vqtbl1q_u8(AS(u8, v), AS(u8, control))); }

#define BY_WIDTH(operation, a, b, width)                                                                               \
    (width == 1   ? FROM(u8, operation##_u8(AS(u8, a), AS(u8, b)))                                                     \
     : width == 2 ? FROM(u16, operation##_u16(AS(u16, a), AS(u16, b)))                                                 \
     : width == 4 ? operation##_s32(a, b)                                                                              \
                  : FROM(u64, operation##_u64(AS(u64, a), AS(u64, b))))
INLINE vi vi_zip_low(vi a, vi b, int width) { return BY_WIDTH(vzip1q, a, b, width); }
INLINE vi vi_zip_high(vi a, vi b, int width) { return BY_WIDTH(vzip2q, a, b, width); }
INLINE vi vi_even32(vi a, vi b) { return vuzp1q_s32(a, b); }
INLINE vi vi_odd32(vi a, vi b) { return vuzp2q_s32(a, b); }

INLINE vi vi_pack_u8(vi a, vi b) { return FROM(u8, vqmovun_high_s16(vqmovun_s16(AS(s16, a)), AS(s16, b))); }
INLINE vi vi_pack_i16(vi a, vi b) { return FROM(s16, vqmovn_high_s32(vqmovn_s32(a), b)); }
INLINE vi vi_pack_u16(vi a, vi b) { return FROM(u16, vqmovun_high_s32(vqmovun_s32(a), b)); }

INLINE void vi_transpose_quads(vi *v) { (void)v; }
INLINE void vi_store_low_half(uint8_t *p, vi v) { vst1_u8(p, vget_low_u8(AS(u8, v))); }
INLINE vi vi_shift_count(int bits) { return vi_set32(-bits); }
INLINE vi vi_shift_signed_by(vi v, vi count) { return vshlq_s32(v, count); }

INLINE void vi_add_weighted_rows(vi sums[2], vi a, vi b, vi weights) {
    const int16x4_t w = vget_low_s16(AS(s16, weights));
    sums[0] = vmlal_lane_s16(vmlal_lane_s16(sums[0], vget_low_s16(AS(s16, a)), w, 0), vget_low_s16(AS(s16, b)), w, 1);
    sums[1] = vmlal_high_lane_s16(vmlal_high_lane_s16(sums[1], AS(s16, a), w, 0), AS(s16, b), w, 1);
}

enum { WINDOW_BYTES = 16 };

INLINE vi vi_load_windows(const uint8_t *base, const ptrdiff_t *offsets) { return vi_load(base + offsets[0]); }
INLINE vi vi_pick_bytes(vi windows, vi control) { return vi_shuffle(windows, control); }

INLINE vi vi_pick_only(const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return vi_shuffle(vi_load(base + offsets[0]), control);
}

INLINE vi vi_pick(vi so_far, const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return FROM(u8, vqtbx1q_u8(AS(u8, so_far), vld1q_u8(base + offsets[0]), AS(u8, control)));
}

enum { WORD_WINDOW_BYTES = 32 };
INLINE vi vi_pick_words(const uint8_t *p, vi control) { return FROM(u8, vqtbl2q_u8(vld1q_u8_x2(p), AS(u8, control))); }

// ld2 to ld4 and st2 to st4 take any alignment.
#define LOAD_CASE(n, bits, lanes)                                                                                      \
    case n * 100 + bits: {                                                                                             \
        uint##bits##x##lanes##x##n##_t in = vld##n##q_u##bits((const void *)p);                                        \
        UNROLL for (int c = 0; c < n; c++) planes[c] = FROM(u##bits, in.val[c]);                                       \
        break;                                                                                                         \
    }
#define STORE_CASE(n, bits, lanes)                                                                                     \
    case n * 100 + bits: {                                                                                             \
        uint##bits##x##lanes##x##n##_t out;                                                                            \
        UNROLL for (int c = 0; c < n; c++) out.val[c] = AS(u##bits, planes[c]);                                        \
        vst##n##q_u##bits((void *)p, out);                                                                             \
        break;                                                                                                         \
    }
#define WIDTH_CASES(CASE, n) CASE(n, 8, 16) CASE(n, 16, 8) CASE(n, 32, 4) CASE(n, 64, 2)
#define ALL_CASES(CASE) WIDTH_CASES(CASE, 2) WIDTH_CASES(CASE, 3) WIDTH_CASES(CASE, 4)

INLINE void vi_load_interleaved(const uint8_t *p, int channels, int width, vi *planes) {
    switch (channels * 100 + 8 * width) { ALL_CASES(LOAD_CASE) }
}
INLINE void vi_write_interleaved(uint8_t *p, int channels, int width, const vi *planes, bool stream) {
    (void)stream;
    switch (channels * 100 + 8 * width) { ALL_CASES(STORE_CASE) }
}

// Each gather fills two registers and joins them, which halves the chain of dependent lane loads.
INLINE int16x8_t gather_four16(const uint8_t *base, const int32_t *offsets) {
    int16x8_t v = AS(s16, vdupq_n_s32(read32(base + offsets[0]))); // a 16-bit load would go through a general register
    v = vsetq_lane_s16(read16(base + offsets[1]), v, 1);
    v = vsetq_lane_s16(read16(base + offsets[2]), v, 2);
    return vsetq_lane_s16(read16(base + offsets[3]), v, 3);
}
INLINE vi vi_gather16(const uint8_t *base, const int32_t *offsets) {
    return vi_zip_low(FROM(s16, gather_four16(base, offsets)), FROM(s16, gather_four16(base, offsets + 4)), 8);
}
INLINE vi vi_gather32(const uint8_t *base, const int32_t *offsets) {
    vi v = vdupq_n_s32(read32(base + offsets[0]));
    v = vsetq_lane_s32(read32(base + offsets[1]), v, 1);
    v = vsetq_lane_s32(read32(base + offsets[2]), v, 2);
    return vsetq_lane_s32(read32(base + offsets[3]), v, 3);
}
INLINE vi vi_gather64(const uint8_t *base, const int32_t *offsets) {
    return FROM(u8, vcombine_u8(vld1_u8(base + offsets[0]), vld1_u8(base + offsets[1])));
}

INLINE vi vi_load_u8_as16(const uint8_t *p) { return FROM(u16, vmovl_u8(vld1_u8(p))); }
INLINE vi vi_load_u16(const uint8_t *p) { return FROM(u32, vmovl_u16(vreinterpret_u16_u8(vld1_u8(p)))); }
INLINE vi vi_load_u8(const uint8_t *p) {
    return vi_shuffle(vdupq_n_s32(read32(p)), FROM(u32, ((vm){0x80808000, 0x80808001, 0x80808002, 0x80808003})));
}

INLINE void store_lane32(uint8_t *p, int32_t lane) { memcpy(p, &lane, sizeof lane); }
INLINE void vi_store_as_u8(uint8_t *p, vi v) {
    store_lane32(p, vgetq_lane_s32(vi_shuffle(v, vi_set32(0x0C080400)), 0));
}
INLINE void vi_store_as_u16(uint8_t *p, vi v) { vst1_u8(p, vreinterpret_u8_s16(vmovn_s32(v))); }
INLINE void vi_store16_as_u8(uint8_t *p, vi v) { vst1_u8(p, vmovn_u16(AS(u16, v))); }
INLINE void vi_store_block_rows(uint8_t *top, uint8_t *bottom, vi v) {
    vi_store_low_half(top, vi_even32(v, v));
    vi_store_low_half(bottom, vi_odd32(v, v));
}
INLINE void vi_store_12_per_quad(uint8_t *p, vi v) {
    vst1_u8(p, vget_low_u8(AS(u8, v)));
    store_lane32(p + 8, vgetq_lane_s32(v, 2));
}

INLINE vi vf_bits(vf v) { return FROM(f32, v); }
INLINE vf vf_from_bits(vi v) { return AS(f32, v); }
INLINE vf vf_load(const void *p) { return vf_from_bits(vi_load(p)); }
INLINE void vf_store(void *p, vf v) { vi_store(p, vf_bits(v)); }
INLINE vf vf_set(float value) { return vdupq_n_f32(value); }
INLINE vf vf_add(vf a, vf b) { return vaddq_f32(a, b); }
INLINE vf vf_sub(vf a, vf b) { return vsubq_f32(a, b); }
INLINE vf vf_mul(vf a, vf b) { return vmulq_f32(a, b); }
INLINE vf vf_div(vf a, vf b) { return vdivq_f32(a, b); }
// fmaxnm would let a signalling NaN through.
INLINE vf vf_at_least(vf v, vf limit) { return vbslq_f32(vcgtq_f32(v, limit), v, limit); }
INLINE vf vf_at_most(vf v, vf limit) { return vbslq_f32(vcltq_f32(v, limit), v, limit); }
INLINE vf vf_floor(vf v) { return vrndmq_f32(v); }
INLINE vf vf_from_int(vi v) { return vcvtq_f32_s32(v); }
INLINE vi vf_round_to_int(vf v) { return vcvtnq_s32_f32(v); }
INLINE vi vf_truncate_to_int(vf v) { return vcvtq_s32_f32(v); }
// The conversions saturate, but turn NaN into 0.
INLINE vi vf_floor_to_int(vf v) { return vcvtmq_s32_f32(vf_at_least(v, vf_set(-0x1p31f))); }
INLINE unsigned vf_nan_bits(vf v) { return vm_bits(vmvnq_u32(vceqq_f32(v, v))); }

INLINE vi vd_bits(vd v) { return FROM(f64, v); }
INLINE vd vd_from_bits(vi v) { return AS(f64, v); }
INLINE vd vd_load(const void *p) { return AS(f64, vi_load(p)); }
INLINE void vd_store(void *p, vd v) { vi_store(p, FROM(f64, v)); }
INLINE vd vd_set(double value) { return vdupq_n_f64(value); }
INLINE vd vd_add(vd a, vd b) { return vaddq_f64(a, b); }
INLINE vd vd_sub(vd a, vd b) { return vsubq_f64(a, b); }
INLINE vd vd_mul(vd a, vd b) { return vmulq_f64(a, b); }
INLINE vd vd_div(vd a, vd b) { return vdivq_f64(a, b); }
INLINE vd vd_floor(vd v) { return vrndmq_f64(v); }
INLINE vd vd_if_greater(vd a, vd b, vd yes, vd no) { return vbslq_f64(vcgtq_f64(a, b), yes, no); }
INLINE vd vd_if_equal(vd a, vd b, vd yes, vd no) { return vbslq_f64(vceqq_f64(a, b), yes, no); }
INLINE vf vf_if_equal(vf a, vf b, vf yes, vf no) { return vbslq_f32(vceqq_f32(a, b), yes, no); }
INLINE vf vf_from_doubles(vd first, vd second) { return vcvt_high_f32_f64(vcvt_f32_f64(first), second); }
INLINE int64x2_t whole_to_int64(vd v) { return vcvtq_s64_f64(vbslq_f64(vceqq_f64(v, v), v, vd_set(-0x1p31))); }
INLINE vi vd_whole_to_int(vd first, vd second) {
    return vqmovn_high_s64(vqmovn_s64(whole_to_int64(first)), whole_to_int64(second));
}

INLINE vf vf_from_half(vi half) { return vcvt_f32_f16(vreinterpret_f16_s16(vmovn_s32(half))); }
INLINE vi vf_to_half(vf v) { return FROM(u32, vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32(v)))); }
INLINE vf vf_load_half(const uint8_t *p) { return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(p))); }
INLINE void vf_store_half(uint8_t *p, vf v) { vst1_u8(p, vreinterpret_u8_f16(vcvt_f16_f32(v))); }
