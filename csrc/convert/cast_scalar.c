#include "convert/convert.h"

// By way of a double, a 64-bit integer would be rounded twice.
static void cast_long_integers(Cast c) {
    for (ptrdiff_t i = 0; i < c.values; i++) {
        Number number;
        memcpy(&number, c.src + i * sizeof number, sizeof number);
        const float value = c.src_type == PYACL_I64 ? (float)number.i64 : (float)number.u64;
        memcpy(c.dst + i * sizeof value, &value, sizeof value);
    }
}

void cast_scalar(const Cast *cast) {
    const Cast c = *cast;
    if (c.dst_type == PYACL_F32 && (c.src_type == PYACL_I64 || c.src_type == PYACL_U64)) {
        cast_long_integers(c);
        return;
    }
    const ptrdiff_t src_size = type_bytes(c.src_type), dst_size = type_bytes(c.dst_type);
    for (ptrdiff_t i = 0; i < c.values; i++)
        store_number(c.dst + i * dst_size, c.dst_type, load_number(c.src + i * src_size, c.src_type));
}

INSTALLER(cast, scalar) { convert_kernels[isa].cast = cast_scalar; }
