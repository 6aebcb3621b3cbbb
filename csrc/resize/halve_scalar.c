// Both passes at once, for an exact half.
#include "resize/sums_scalar.h"

static double halfway(double first, double second) {
    ScalarSum sum = begin_scalar_sum(first, 0.5, true);
    add_scalar_tap(&sum, second, 0.5);
    return scalar_sum_result(&sum);
}

void halve_scalar(const Halving *halving) {
    const pyacl_type type = halving->type;
    const ptrdiff_t size = type_bytes(type), pixel_bytes = halving->channels * size;
    for (ptrdiff_t i = 0; i < halving->pixels; i++) {
        for (ptrdiff_t item = 0; item < pixel_bytes; item += size) {
            const ptrdiff_t left = 2 * i * pixel_bytes + item, right = left + pixel_bytes;
            const uint8_t *top = halving->top, *bottom = halving->bottom;
            uint8_t *dst = halving->dst + i * pixel_bytes + item;
            if (type == PYACL_U8) {
                *dst = (uint8_t)((top[left] + top[right] + bottom[left] + bottom[right] + 2) >> 2);
                continue;
            }
            const double first = halfway(load_number(top + left, type), load_number(bottom + left, type));
            const double second = halfway(load_number(top + right, type), load_number(bottom + right, type));
            store_number(dst, type, halfway(first, second));
        }
    }
}

INSTALLER(halve, scalar) { resize_kernels[isa].halve = halve_scalar; }
