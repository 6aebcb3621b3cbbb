#include "convert/convert.h"

void cast_scalar(const Cast *cast) {
    const Cast c = *cast;
    const ptrdiff_t src_size = type_bytes(c.src_type), dst_size = type_bytes(c.dst_type);
    for (ptrdiff_t i = 0; i < c.values; i++)
        store_number(c.dst + i * dst_size, c.dst_type, load_number(c.src + i * src_size, c.src_type));
}

INSTALLER(cast, scalar) { convert_kernels[isa].cast = cast_scalar; }
