#include "convert/convert.h"
#include "simd/numbers.h"

enum { WINDOWS = VECTOR_BYTES / WINDOW_BYTES, LANES_PER_WINDOW = WINDOW_BYTES / 4 };

// Picks every step-th byte into a lane of its own:   r g b r g b ...  ->  r 0 0 0 r 0 0 0 ...
typedef struct {
    ptrdiff_t windows[WINDOWS];
    vi control;
} Spread;

INLINE Spread spread_for(ptrdiff_t step) {
    Spread spread;
    UNROLL for (int i = 0; i < WINDOWS; i++) spread.windows[i] = i * LANES_PER_WINDOW * step;
    const vi lanes = vi_and(vi_lane_numbers(), vi_set32(LANES_PER_WINDOW - 1));
    spread.control = vi_or(vi_mul32(lanes, vi_set32((int32_t)step)), vi_set32((int32_t)0x80808000));
    return spread;
}

INLINE void convert_lanes(const uint8_t *src, uint8_t *dst, pyacl_type from, pyacl_type to, const Spread *spread,
                          vf scale, vf offset) {
    const vf v = spread ? vf_from_int(vi_pick_only(src, spread->windows, spread->control)) : vf_load_as(src, from);
    vf_store_as(dst, vf_add(vf_mul(v, scale), offset), to);
}

INLINE void convert_rows(const Conversion *conversion, pyacl_type from, pyacl_type to, bool stepped) {
    const Conversion c = *conversion;
    const ptrdiff_t step = stepped ? c.src_step : type_bytes(from), size = type_bytes(to);
    const Spread picks = spread_for(step), *spread = stepped ? &picks : NULL;
    const vf scale = vf_set(c.scale), offset = vf_set(c.offset);
    // A stepped load reads a whole vector, which must end inside the row. The rest goes through a buffer.
    const ptrdiff_t reach = stepped && !c.padded ? ceil_div(VECTOR_BYTES - 1, step) + 1 : LANES;
    const ptrdiff_t direct = c.width < reach ? 0 : c.width - reach + LANES, rest = c.width - direct;
    for (ptrdiff_t y = 0; y < c.height; y++) {
        const uint8_t *src = c.src + y * c.src_row_stride;
        uint8_t *dst = c.dst + y * c.dst_row_stride;
        ptrdiff_t x = 0;
        if (direct >= 8 * LANES) { // one step to bring the stores into line
            convert_lanes(src, dst, from, to, spread, scale, offset);
            x = (ptrdiff_t)(-(uintptr_t)dst % (uintptr_t)(LANES * size)) / size;
        }
        for (; x + LANES <= direct; x += LANES)
            convert_lanes(src + x * step, dst + x * size, from, to, spread, scale, offset);
        if (x < direct)
            convert_lanes(src + (direct - LANES) * step, dst + (direct - LANES) * size, from, to, spread, scale,
                          offset);
        if (rest) {
            uint8_t in[3 * VECTOR_BYTES] = {0}, out[3 * VECTOR_BYTES];
            memcpy(in, src + direct * step, (size_t)((rest - 1) * step + type_bytes(from)));
            for (x = 0; x < rest; x += LANES)
                convert_lanes(in + x * step, out + x * size, from, to, spread, scale, offset);
            memcpy(dst + direct * size, out, (size_t)(rest * size));
        }
    }
}

INLINE void convert_to(const Conversion *c, pyacl_type to) {
#define FROM_TYPE(from) convert_rows(c, from, to, false)
    if (c->src_step != type_bytes(c->src_type))
        convert_rows(c, PYACL_U8, to, true);
    else
        SWITCH_SINGLE_TYPES(c->src_type, FROM_TYPE, convert_scalar(c))
}

static void convert(const Conversion *c) {
#define TO_TYPE(to) convert_to(c, to)
    if (c->swapped)
        convert_scalar(c);
    else
        SWITCH_SINGLE_TYPES(c->dst_type, TO_TYPE, convert_scalar(c))
}

INSTALLER(convert, ISA) { convert_kernels[isa].convert = convert; }
