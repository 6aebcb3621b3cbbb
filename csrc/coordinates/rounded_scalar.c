#include "coordinates/rounded.h"

RoundingKernel *rounding_kernels[MAX_ISAS];

static int rounded_cell(const uint8_t *coordinate) {
    const float value = round_to_even((float)load_number(coordinate, PYACL_F32));
    return !(value > INT16_MIN) ? INT16_MIN : value < INT16_MAX ? (int)value : INT16_MAX;
}

static Bounds round_floats(const FloatMaps *maps, Cell *cells) {
    for (int row = 0; row < maps->height; row++) {
        for (int column = 0; column < maps->width; column++) {
            const uint8_t *x = maps->x + row * maps->x_stride + column * (maps->y ? 4 : 8);
            const uint8_t *y = maps->y ? maps->y + row * maps->y_stride + column * 4 : x + 4;
            cells[row * maps->width + column] = make_cell(rounded_cell(x), rounded_cell(y));
        }
    }
    return coordinate_kernels[SCALAR_ISA].bound_cells(cells, maps->width * maps->height);
}

INSTALLER(rounded, scalar) { rounding_kernels[isa] = round_floats; }
