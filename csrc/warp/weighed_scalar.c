// The weighed samplers, in plain C.
#include "warp/kernels.h"
#include "warp/weighed.h"

// One channel of one pixel.
typedef struct {
    int taps;
    double across[MAX_LANCZOS_TAPS], down[MAX_LANCZOS_TAPS]; // the weights
    double columns[MAX_LANCZOS_TAPS][MAX_LANCZOS_TAPS];
} Square;

INLINE void weights_for(double fraction, const Filter *filter, bool single, double *w) {
    if (filter->kind != LANCZOS_FILTER)
        real_weights(fraction, filter, filter->taps, single, w);
    else if (filter->taps == 6)
        lanczos_weights(fraction, 3, single, w);
    else
        lanczos_weights(fraction, 4, single, w);
}

// blend_reals for any number of taps. Even and odd taps are summed apart, which halves the chain of sums.
INLINE double blend_line(const double *v, const double *w, int taps, double scale, bool single) {
    const int own = taps_before(taps);
    const double anchor = product_of(v[own], scale, single);
    double changes[2] = {-0.0, -0.0}, sum = 0;
    for (int k = 0; k < taps; k++) {
        const double rise = sum_of(product_of(v[k], scale, single), -anchor, single);
        if (k != own)
            changes[k % 2] = sum_of(changes[k % 2], product_of(w[k], rise, single), single);
    }
    const double value = sum_of(anchor, sum_of(changes[0], changes[1], single), single);
    if (isfinite(value))
        return value;
    for (int k = 0; k < taps; k++)
        sum = sum_of(sum, w[k] == 0 ? 0 : product_of(w[k], product_of(v[k], scale, single), single), single);
    return sum;
}

INLINE double blend_all(const Square *square, double scale, bool single) {
    double columns[MAX_LANCZOS_TAPS];
    for (int j = 0; j < square->taps; j++)
        columns[j] = blend_line(square->columns[j], square->down, square->taps, scale, single);
    return blend_line(columns, square->across, square->taps, 1, single) / scale;
}

// A `careful` mean has a tap that is not finite in its change, and only if that tap has a weight.
INLINE Mean mean_of_tap(double tap, double weight, double nodata, double scale, bool careful) {
    if (isnan(nodata) ? isnan(tap) : tap == nodata)
        return (Mean){.change = -0.0};
    if (careful && !isfinite(tap))
        return (Mean){.change = weight == 0 ? 0 : weight * tap, .weight = weight};
    return (Mean){.anchor = tap * scale, .change = -0.0, .weight = weight};
}

INLINE Mean mean_of_present(const Square *square, double nodata, double scale, bool careful, bool single) {
    Mean all = {0};
    for (int j = 0; j < square->taps; j++) {
        Mean column = mean_of_tap(square->columns[j][0], square->down[0], nodata, scale, careful);
        for (int k = 1; k < square->taps; k++)
            column = joined_means(column, mean_of_tap(square->columns[j][k], square->down[k], nodata, scale, careful),
                                  single);
        const double w = square->across[j];
        column.change = careful && w == 0 ? 0 : product_of(w, column.change, single);
        column.weight = product_of(w, column.weight, single);
        all = j ? joined_means(all, column, single) : column;
    }
    return all;
}

INLINE double value_of(Mean mean, bool single) {
    return sum_of(mean.anchor, quotient_of(mean.change, mean.weight, single), single);
}

static double carefully(const Square *square, double nodata, double scale, bool single) {
    return value_of(mean_of_present(square, nodata, scale, true, single), single) / scale;
}

INLINE double blend_present(const Square *square, double nodata, bool single) {
    const Mean mean = mean_of_present(square, nodata, 1, false, single);
    if (mean.weight < least_weight(square->taps, single))
        return nodata;
    double value = value_of(mean, single);
    if (!isfinite(value))
        value = carefully(square, nodata, 1, single);
    return isfinite(value) ? value : carefully(square, nodata, 1.0 / WEIGHING_ROOM, single);
}

INLINE double blend_square(const Square *square, bool single) {
    const double value = blend_all(square, 1, single);
    return isfinite(value) ? value : blend_all(square, 1.0 / OVERSHOOT_ROOM, single);
}

INLINE void load_square(const Footprint *footprint, const uint8_t *first, pyacl_type type, Square *square) {
    for (int k = 0; k < square->taps; k++)
        for (int j = 0; j < square->taps; j++)
            square->columns[j][k] = load_number(first + k * footprint->row_stride + j * footprint->pixel_stride, type);
}

INLINE void weigh_pixel_as(const Taps *t, ptrdiff_t pixel, bool single, uint8_t *dst) {
    const pyacl_type type = t->pixel.type;
    Square square;
    square.taps = t->filter->taps;
    weights_for(single ? t->fractions.float_x[pixel] : t->fractions.double_x[pixel], t->filter, single, square.across);
    weights_for(single ? t->fractions.float_y[pixel] : t->fractions.double_y[pixel], t->filter, single, square.down);
    for (int k = 0; k < square.taps && type == PYACL_U8 && !t->nodata; k++)
        square.down[k] = (double)lrint(square.down[k] * BYTE_WEIGHT_ONE) / BYTE_WEIGHT_ONE;
    for (ptrdiff_t at = 0; at < bytes_of(t->pixel); at += t->pixel.item_bytes) {
        const uint8_t *first = t->footprint.base + t->addresses.offsets[pixel] + at;
#define LOAD_SQUARE(type) load_square(&t->footprint, first, type, &square)
        SWITCH_TYPES(type, LOAD_SQUARE)
        store_number(dst + at, type,
                     t->nodata ? blend_present(&square, load_number(t->nodata, type), single)
                               : blend_square(&square, single));
    }
}

void weigh_pixel(const Taps *taps, ptrdiff_t pixel, uint8_t *dst) {
    if (is_single(taps->pixel.type))
        weigh_pixel_as(taps, pixel, true, dst);
    else
        weigh_pixel_as(taps, pixel, false, dst);
}

static void weighed(const Taps *taps) {
    const Results *results = &taps->results;
    assert(!taps->addresses.places);
    for (int row = 0; row < results->height; row++)
        for (int column = 0; column < results->width; column++)
            weigh_pixel(taps, row * results->width + column,
                        results->first + row * results->row_stride + column * results->pixel_stride);
}

INSTALLER(weighed, scalar) { warp_kernels[isa].weighed_packed = warp_kernels[isa].weighed_deep = weighed; }
