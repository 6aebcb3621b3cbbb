// Scales numbers and changes their type, a vector of float32 at a time.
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

// The values of a row that vectors can take where they lie. A stepped load reads a whole vector, which must end inside
// the row unless that is padded.
INLINE ptrdiff_t direct_values(const Conversion *c, bool stepped) {
    const ptrdiff_t reach = stepped && !c->padded ? ceil_div(VECTOR_BYTES - 1, c->src_step) + 1 : LANES;
    return c->width < reach ? 0 : c->width - reach + LANES;
}

// After a row's first step, where to go on so that the stores are aligned.
INLINE ptrdiff_t second_step(const uint8_t *dst, ptrdiff_t size) {
    return LANES - (ptrdiff_t)((uintptr_t)dst % (uintptr_t)(LANES * size)) / size;
}

INLINE void convert_rows(const Conversion *conversion, pyacl_type from, pyacl_type to, bool stepped) {
    const Conversion c = *conversion;
    const ptrdiff_t step = stepped ? c.src_step : type_bytes(from), size = type_bytes(to);
    const Spread picks = spread_for(step), *spread = stepped ? &picks : NULL;
    const vf scale = vf_set(c.scale), offset = vf_set(c.offset);
    const ptrdiff_t direct = direct_values(&c, stepped), last = direct - LANES, rest = c.width - direct;
    for (ptrdiff_t y = 0; y < c.height; y++) {
        const uint8_t *src = c.src + y * c.src_row_stride;
        uint8_t *dst = c.dst + y * c.dst_row_stride;
        if (direct) {
            convert_lanes(src, dst, from, to, spread, scale, offset);
            UNROLL_BY_4 for (ptrdiff_t x = second_step(dst, size); x < last; x += LANES)
                convert_lanes(src + x * step, dst + x * size, from, to, spread, scale, offset);
            convert_lanes(src + last * step, dst + last * size, from, to, spread, scale, offset);
        }
        if (rest) { // the same kernel, through buffers
            uint8_t in[3 * VECTOR_BYTES] = {0}, out[3 * VECTOR_BYTES];
            memcpy(in, src + direct * step, (size_t)((rest - 1) * step + type_bytes(from)));
            for (ptrdiff_t x = 0; x < rest; x += LANES)
                convert_lanes(in + x * step, out + x * size, from, to, spread, scale, offset);
            memcpy(dst + direct * size, out, (size_t)(rest * size));
        }
    }
}

INLINE void convert_to(const Conversion *c, pyacl_type to) {
#define FROM_TYPE(from) convert_rows(c, from, to, false)
    if (c->src_step != type_bytes(c->src_type))
        convert_rows(c, PYACL_U8, to, true);
    else if (c->src_type == PYACL_BF16)
        FROM_TYPE(PYACL_BF16);
    else
        SWITCH_SINGLE_TYPES(c->src_type, FROM_TYPE, convert_scalar(c))
}

static void convert(const Conversion *c) {
#define TO_TYPE(to) convert_to(c, to)
    if (c->swapped)
        convert_scalar(c);
    else if (c->dst_type == PYACL_BF16)
        TO_TYPE(PYACL_BF16);
    else
        SWITCH_SINGLE_TYPES(c->dst_type, TO_TYPE, convert_scalar(c))
}

// ---- Three channels at once

typedef struct {
    Spread spreads[3]; // which differ only in their controls
    vf scales[3], offsets[3];
} Colours;

INLINE void convert_pixels(const uint8_t *src, uint8_t *const dst[3], ptrdiff_t x, const Colours *colours,
                           pyacl_type to) {
    vi values[3];
    UNROLL for (int c = 0; c < 3; c++) values[c] =
        vi_pick_only(src, colours->spreads[0].windows, colours->spreads[c].control);
    UNROLL for (int c = 0; c < 3; c++) {
        const vf scaled = vf_mul(vf_from_int(values[c]), colours->scales[c]);
        vf_store_as(dst[c] + x * type_bytes(to), vf_add(scaled, colours->offsets[c]), to);
    }
}

INLINE void convert_colours_to(const ColourConversion *conversion, ptrdiff_t width, pyacl_type to) {
    const Conversion first = conversion->channels[0];
    const ptrdiff_t step = first.src_step, last = width - LANES;
    Colours colours;
    UNROLL for (int c = 0; c < 3; c++) {
        const Conversion *channel = &conversion->channels[c];
        assert(channel->src >= conversion->pixels && channel->src < conversion->pixels + step);
        colours.spreads[c] = spread_for(step);
        colours.spreads[c].control =
            vi_add32(colours.spreads[c].control, vi_set32((int32_t)(channel->src - conversion->pixels)));
        colours.scales[c] = vf_set(channel->scale);
        colours.offsets[c] = vf_set(channel->offset);
    }
    for (ptrdiff_t y = 0; y < first.height; y++) {
        const uint8_t *src = conversion->pixels + y * first.src_row_stride;
        uint8_t *dst[3];
        UNROLL for (int c = 0; c < 3; c++) dst[c] = conversion->channels[c].dst + y * first.dst_row_stride;
        convert_pixels(src, dst, 0, &colours, to);
        for (ptrdiff_t x = second_step(dst[0], type_bytes(to)); x < last; x += LANES)
            convert_pixels(src + x * step, dst, x, &colours, to);
        convert_pixels(src + last * step, dst, last, &colours, to);
    }
}

static void convert_colours(const ColourConversion *conversion) {
    const Conversion *first = &conversion->channels[0];
    assert(first->src_type == PYACL_U8 && first->src_step >= 1 && first->src_step <= 4);
    const bool is_usual = is_float(first->dst_type) && first->dst_type != PYACL_F64;
    const ptrdiff_t together = is_usual ? direct_values(first, true) : 0;
    if (together && first->dst_type == PYACL_F32)
        convert_colours_to(conversion, together, PYACL_F32);
    else if (together && first->dst_type == PYACL_F16)
        convert_colours_to(conversion, together, PYACL_F16);
    else if (together)
        convert_colours_to(conversion, together, PYACL_BF16);
    for (int c = 0; c < 3 && together < first->width; c++) {
        Conversion rest = conversion->channels[c];
        rest.src += together * rest.src_step;
        rest.dst += together * type_bytes(rest.dst_type);
        rest.width -= together;
        convert(&rest);
    }
}

INSTALLER(convert, ISA) {
    convert_kernels[isa].convert = convert;
    convert_kernels[isa].convert_colours = convert_colours;
}
