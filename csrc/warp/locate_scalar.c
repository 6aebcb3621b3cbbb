#include "warp/locate.h"
#include "warp/sampling.h"
#include "warp/unpack.h"

static double snap(double x, Precision precision) {
    if (precision == NO_FRACTION || precision == FIXED_FRACTION)
        return precision == NO_FRACTION ? x + SNAP_DISTANCE : x;
    const double whole = floor(x + 0.5), distance = x - whole;
    return distance * distance > SNAP_DISTANCE * SNAP_DISTANCE ? x : whole;
}

static void project(const double m[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y) {
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const double across = u + column, down = v + row;
            const double scale = 1 / (m[6] * across + (m[7] * down + m[8]));
            *x++ = snap((m[0] * across + (m[1] * down + m[2])) * scale, precision);
            *y++ = snap((m[3] * across + (m[4] * down + m[5])) * scale, precision);
        }
    }
}

static void locate_rays(const Ray *rays, int width, int height, Positions *positions) {
    for (int i = 0, row = 0; row < height; row++) {
        for (int column = 0; column < width; column++, i++) {
            const float reach = (float)column / (1 + rays[row].tilt * (float)column);
            const int32_t x = rays[row].x + (int32_t)lrintf(rays[row].slope_x * reach),
                          y = rays[row].y + (int32_t)lrintf(rays[row].slope_y * reach);
            positions->wide_x[i] = x >> 16, positions->wide_y[i] = y >> 16,
            positions->own_fractions.fixed[i] = (uint32_t)make_cell(x, y);
        }
    }
    narrow_cells(positions);
}

static void unpack(const PackedTile *tile, Precision precision, Positions *positions) {
    unpack_fractions(*tile, positions->count, precision, &positions->own_fractions);
}

static void widen_cells(const uint8_t *bytes, int count, Cell *cells) {
    for (int i = 0; i < count; i++)
        cells[i] = make_cell(bytes[2 * i], bytes[2 * i + 1]);
}

static void offsets_of(const Cell *cells, int count, Cell low, Cell high, int32_t pixel_stride, int32_t row_stride,
                       int32_t *offsets) {
    for (int i = 0; i < count; i++)
        offsets[i] = (int32_t)((clamp(cell_x(cells[i]), cell_x(low), cell_x(high)) - cell_x(low)) * pixel_stride +
                               (clamp(cell_y(cells[i]), cell_y(low), cell_y(high)) - cell_y(low)) * row_stride);
}

INSTALLER(locate, scalar) {
    sampling_kernels[isa].project = project;
    sampling_kernels[isa].locate_rays = locate_rays;
    sampling_kernels[isa].unpack = unpack, sampling_kernels[isa].widen_cells = widen_cells;
    sampling_kernels[isa].offsets = offsets_of;
}
