// The arithmetic of a conversion. The vector kernels give the same bytes.
#include "convert/convert.h"

INLINE void convert_from(const Conversion *c, pyacl_type type) {
    const ptrdiff_t dst_bytes = type_bytes(c->dst_type);
    for (ptrdiff_t y = 0; y < c->height; y++) {
        const uint8_t *src = c->src + y * c->src_row_stride;
        uint8_t *dst = c->dst + y * c->dst_row_stride;
        for (ptrdiff_t x = 0; x < c->width; x++) {
            const float value = (float)load_ordered(src + x * c->src_step, type, c->swapped) * c->scale + c->offset;
            if (c->dst_type == PYACL_F32)
                store_number(dst + x * 4, PYACL_F32, value);
            else
                store_number(dst + x * dst_bytes, c->dst_type, value);
        }
    }
}

void convert_scalar(const Conversion *conversion) {
    const Conversion c = *conversion;
#define CONVERT(type) convert_from(&c, type)
    SWITCH_TYPES(c.src_type, CONVERT)
}

static void convert_colours(const ColourConversion *conversion) {
    for (int c = 0; c < 3; c++)
        convert_scalar(&conversion->channels[c]);
}

ConvertKernels convert_kernels[MAX_ISAS];

INSTALLER(convert, scalar) {
    convert_kernels[isa].convert = convert_scalar;
    convert_kernels[isa].convert_colours = convert_colours;
}
