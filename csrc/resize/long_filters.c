// Filters with too many taps for a table, up to a whole side of any length. They sum in float64, a batch at a time,
// compute each batch's weights as they go, and divide by the total of those at the end.
#include "base/routes.h"
#include "resize/tile.h"

// A sum whose error does not grow with the number of its terms (Kahan's).
typedef struct {
    double sum, excess;
} SteadySum;

static void add_steadily(SteadySum *steady, double term) {
    const double corrected = term - steady->excess, sum = steady->sum + corrected;
    steady->excess = sum - steady->sum - corrected;
    steady->sum = sum;
}

static void add_weights(SteadySum *total, const double *weights, ptrdiff_t count) {
    double sum = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        sum += weights[i];
    add_steadily(total, sum);
}

// Raw weights are at most about one, and sum to about the stretch. With these, no sum overflows before its result does.
static void batch_weights(const ResizeAxis *axis, ptrdiff_t output, TapRange batch, double *weights) {
    const double share = 0.5 / axis->stretch;
    long_weights(axis, output, batch, weights);
    for (ptrdiff_t i = 0; i < batch.count; i++)
        weights[i] *= share;
}

INLINE double long_result(double anchor, double change, double plain, double inverse_total) {
    const double result = anchor + change * inverse_total;
    return isfinite(result) ? result : plain * inverse_total;
}

void long_down(ResizeTile *tile, ptrdiff_t y, ptrdiff_t values, double *dst) {
    const ResizeAxis *axis = &tile->job->y;
    const TapRange range = long_range(axis, y);
    const size_t bytes = (size_t)values * sizeof(double);
    const LongSums sums = {
        .anchors = tile->long_room[0], .changes = tile->long_room[1], .excess = tile->long_room[2], .plain = dst};
    assert(bytes <= sizeof tile->long_room[0]);
    note_route("resize.long_down");
    memset(sums.changes, 0, bytes);
    memset(sums.excess, 0, bytes);
    memset(sums.plain, 0, bytes);
    SteadySum total = {0};
    for (ptrdiff_t done = 0; done < range.count; done += LONG_BATCH_ROWS) {
        const TapRange batch = {.first = range.first + done, .count = min_of(LONG_BATCH_ROWS, range.count - done)};
        const uint8_t *rows[LONG_BATCH_ROWS];
        double weights[LONG_BATCH_ROWS];
        rows_for_sum(tile, batch.first, batch.count, rows);
        if (done == 0)
            memcpy(tile->long_room[0], rows[0], bytes);
        batch_weights(axis, y, batch, weights);
        add_weights(&total, weights, batch.count);
        int count = 0; // of the rows that have a weight
        for (ptrdiff_t i = 0; i < batch.count; i++) {
            rows[count] = rows[i];
            weights[count] = weights[i];
            count += weights[i] != 0;
        }
        tile->kernels->long_down(&(RowSum){.rows = rows, .count = count, .values = values}, weights, &sums);
    }
    const double inverse_total = 1 / total.sum;
    for (ptrdiff_t i = 0; i < values; i++)
        dst[i] = long_result(sums.anchors[i], sums.changes[i], sums.plain[i], inverse_total);
}

// One value of each of the rows that go across together, whose sums are independent and so overlap in time.
typedef struct {
    double anchors[ROWS_TOGETHER], plain[ROWS_TOGETHER];
    SteadySum changes[ROWS_TOGETHER];
} ValueSums;

static void add_batch(ValueSums *sums, const uint8_t *const *taps, ptrdiff_t stride, const double *weights,
                      ptrdiff_t count) {
    double changes[ROWS_TOGETHER] = {0}, plain[ROWS_TOGETHER] = {0};
    for (ptrdiff_t i = 0; i < count; i++) {
        if (weights[i] == 0)
            continue;
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) {
            const double tap = load_number(taps[row] + i * stride, PYACL_F64);
            changes[row] += weights[i] * (tap - sums->anchors[row]);
            plain[row] += weights[i] * tap;
        }
    }
    for (int row = 0; row < ROWS_TOGETHER; row++) {
        add_steadily(&sums->changes[row], changes[row]);
        sums->plain[row] += plain[row];
    }
}

static void long_pixel(ResizeTile *tile, const ptrdiff_t rows[ROWS_TOGETHER], ptrdiff_t x, uint8_t *const *dst) {
    const ResizeAxis *axis = &tile->job->x;
    const ptrdiff_t channels = pass_channels(tile), size = sizeof(double);
    const TapRange range = long_range(axis, tile->left + x);
    ValueSums sums[MOST_LONG_CHANNELS] = {0};
    SteadySum total = {0};
    for (ptrdiff_t done = 0; done < range.count; done += MOST_TABLE_TAPS) {
        const TapRange batch = {.first = range.first + done, .count = min_of(MOST_TABLE_TAPS, range.count - done)};
        double weights[MOST_TABLE_TAPS];
        batch_weights(axis, tile->left + x, batch, weights);
        add_weights(&total, weights, batch.count);
        open_source_rows(&tile->source, &tile->pass.source, tile->image, batch, 0);
        const uint8_t *taps[ROWS_TOGETHER];
        for (int row = 0; row < ROWS_TOGETHER; row++)
            taps[row] = source_row(&tile->source, rows[row]);
        for (ptrdiff_t c = 0; c < channels; c++) {
            for (int row = 0; row < ROWS_TOGETHER && done == 0; row++)
                sums[c].anchors[row] = load_number(taps[row], PYACL_F64);
            add_batch(&sums[c], taps, channels * size, weights, batch.count);
            for (int row = 0; row < ROWS_TOGETHER; row++)
                taps[row] += size;
        }
    }
    for (int row = 0; row < ROWS_TOGETHER; row++) {
        for (ptrdiff_t c = 0; c < channels; c++)
            store_number(
                dst[row] + (x * channels + c) * size, PYACL_F64,
                long_result(sums[c].anchors[row], sums[c].changes[row].sum, sums[c].plain[row], 1 / total.sum));
    }
}

void long_across(ResizeTile *tile, const ptrdiff_t rows[ROWS_TOGETHER], uint8_t *const *dst) {
    assert(pass_channels(tile) <= MOST_LONG_CHANNELS);
    note_route("resize.long_across");
    for (ptrdiff_t x = 0; x < tile->width; x++)
        long_pixel(tile, rows, x, dst);
}
