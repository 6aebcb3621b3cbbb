#include "convert/convert.h"
#include "simd/numbers.h"

// LANES values as float64. Compilers turn these two short loops into their conversion instructions.
INLINE void widen_lanes(const uint8_t *src, uint8_t *dst, pyacl_type type) {
    double wide[LANES];
    if (is_single(type)) {
        float floats[LANES];
        vf_store(floats, vf_load_as(src, type));
        NO_UNROLL for (int i = 0; i < LANES; i++) wide[i] = floats[i];
    } else { // uint32 is moved by 2^31, since only signed integers convert
        int32_t integers[LANES];
        vi_store(integers, vi_add32(vi_load(src), vi_set32(type == PYACL_U32 ? INT32_MIN : 0)));
        NO_UNROLL for (int i = 0; i < LANES; i++) wide[i] = type == PYACL_U32 ? integers[i] + 0x1p31 : integers[i];
    }
    UNROLL for (int k = 0; k < 2; k++) vd_store(dst + k * VECTOR_BYTES, vd_load(wide + k * LANES / 2));
}

// Adding 1.5 * 2^52 rounds to a whole number, and leaves its two's complement in the low bits.
INLINE vi integer_bits(vd v, pyacl_type type) {
    const vd low = vd_set(lowest_value(type)), high = vd_set(highest_value(type));
    const vd limited = vd_if_greater(v, high, high, vd_if_greater(v, low, v, low));
    return vd_bits(vd_add(limited, vd_set(0x1.8p52)));
}

INLINE void narrow_lanes(const uint8_t *src, uint8_t *dst, pyacl_type type) {
    const vd first = vd_load(src), second = vd_load(src + VECTOR_BYTES);
    if (is_float(type)) {
        vf_store_as(dst, vf_from_doubles(first, second), type);
        return;
    }
    const int size = type_bytes(type);
    const vi words = vi_unweave(vi_even32(integer_bits(first, type), integer_bits(second, type)));
    vi_store_low_bytes(dst, size == 4 ? words : vi_and(words, vi_set32((1 << 8 * size) - 1)), size);
}

// The two halves of a uint32 convert exactly, so that only their sum is rounded.
INLINE vf load_as_floats(const uint8_t *src, pyacl_type type) {
    if (is_single(type))
        return vf_load_as(src, type);
    const vi words = vi_load(src);
    if (type == PYACL_I32)
        return vf_from_int(words);
    return vf_add(vf_mul(vf_decode(words, 1, PYACL_U16), vf_set(0x1p16f)), vf_decode(words, 0, PYACL_U16));
}

INLINE void cast_row(Cast c, pyacl_type from, pyacl_type to) {
    for (ptrdiff_t i = 0; i < c.values; i = next_block(i, LANES, c.values)) {
        const uint8_t *src = c.src + i * type_bytes(from);
        uint8_t *dst = c.dst + i * type_bytes(to);
        if (from == PYACL_F64)
            narrow_lanes(src, dst, to);
        else if (to == PYACL_F64)
            widen_lanes(src, dst, from);
        else
            vf_store(dst, load_as_floats(src, from));
    }
}

static void cast(const Cast *c) {
    UNROLL for (int type = 0; type < PYACL_F64; type++) {
        if (c->values >= LANES && c->src_type == (pyacl_type)type && c->dst_type == PYACL_F32) {
            cast_row(*c, type, PYACL_F32);
            return;
        }
        if (c->values >= LANES && c->src_type == (pyacl_type)type && c->dst_type == PYACL_F64) {
            cast_row(*c, type, PYACL_F64);
            return;
        }
        if (c->values >= LANES && c->src_type == PYACL_F64 && c->dst_type == (pyacl_type)type) {
            cast_row(*c, PYACL_F64, type);
            return;
        }
    }
    cast_scalar(c);
}

INSTALLER(cast, ISA) { convert_kernels[isa].cast = cast; }
