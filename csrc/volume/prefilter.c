// From a volume's values to its B-spline's coefficients. Along each axis, one sweep goes forward and one back:
//
//     y[i] = x[i] + pole * (y[i - 1] - x[i])        c[i] = y[i] + pole * (c[i + 1] - y[i])
//
// In this form equal values stay exactly what they are. Each sweep takes a run-up through SPLINE_REACH samples of the
// border. Many lines go side by side, so the last axis is transposed into a buffer.
#include "base/memory.h"
#include "base/pool.h"
#include "volume/spline.h"
#include "volume/transfer.h"

enum {
    LINES_BYTES = 1024,           // of the lines that go side by side: enough to hide the latency of a step
    TRANSPOSED_LINES_BYTES = 256, // fewer, so that they stay in L1
    TRANSPOSED_BYTES = 512 << 10,
};

typedef struct {
    LINE_ALIGNED uint8_t before[SPLINE_REACH * LINES_BYTES], after[SPLINE_REACH * LINES_BYTES];
    LINE_ALIGNED uint8_t transposed[TRANSPOSED_BYTES];
    Transfer transfer;
} PrefilterScratch;

_Static_assert(sizeof(PrefilterScratch) <= SCRATCH_BYTES, "it lives in the pool's scratch memory");

// One pass over the volume, in blocks that hold whole lines along `axis`.
typedef struct {
    const Prefilter *prefilter;
    Isa isa;
    int axis;
    ptrdiff_t block_size[3];
} PrefilterPass;

// `lines` lie side by side, and their samples `stride` apart.
static void filter_lines(const PrefilterPass *pass, uint8_t *first, ptrdiff_t stride, ptrdiff_t lines,
                         PrefilterScratch *scratch) {
    const BorderRule *rule = &pass->prefilter->rules[pass->axis];
    const pyacl_type type = pass->prefilter->coefficients.type;
    const ptrdiff_t length = rule->length, bytes = lines * type_bytes(type);
    Number fill;
    store_number(fill.bytes, type, pass->prefilter->fill);
    for (int k = 0; k < 2 * SPLINE_REACH; k++) {
        const bool is_before = k < SPLINE_REACH;
        uint8_t *row = is_before ? scratch->before + k * bytes : scratch->after + (k - SPLINE_REACH) * bytes;
        const int64_t index = fold_index(k - SPLINE_REACH + (is_before ? 0 : length), rule);
        if (index < 0)
            repeat_item(row, fill.bytes, type_bytes(type), lines);
        else
            memcpy(row, first + index * stride, (size_t)bytes);
    }
    uint8_t *last = first + (length - 1) * stride;
    uint8_t *last_before = scratch->before + (SPLINE_REACH - 1) * bytes,
            *last_after = scratch->after + (SPLINE_REACH - 1) * bytes;
    const Sweep sweeps[] = {
        {.before = scratch->before, .first = scratch->before + bytes, .rows = SPLINE_REACH - 1, .stride = bytes},
        {.before = last_before, .first = first, .rows = length, .stride = stride},
        {.before = last, .first = scratch->after, .rows = SPLINE_REACH, .stride = bytes},
        {.before = last_after, .first = last_after - bytes, .rows = SPLINE_REACH - 1, .stride = -bytes},
        {.before = scratch->after, .first = last, .rows = length, .stride = -stride},
    };
    for (size_t i = 0; i < sizeof sweeps / sizeof *sweeps; i++) {
        Sweep sweep = sweeps[i];
        sweep.values = lines;
        sweep.pole = SPLINE_POLE;
        sweep.single = type == PYACL_F32;
        volume_kernels[pass->isa].sweep(&sweep);
    }
}

// The block's lines along the last axis, as many at a time as the buffer holds.
static void filter_rows(const PrefilterPass *pass, View block, PrefilterScratch *scratch) {
    const ptrdiff_t size = block.item_bytes, length = block.shape[2];
    const ptrdiff_t most = min_of(TRANSPOSED_LINES_BYTES, TRANSPOSED_BYTES / length) / size;
    for (ptrdiff_t z = 0; z < block.shape[0]; z++) {
        for (ptrdiff_t y = 0; y < block.shape[1]; y += max_of(most, 1)) {
            const View rows = slice_of(slice_of(block, 0, z, 1), 1, y, min_of(max_of(most, 1), block.shape[1] - y));
            if (rows.shape[1] == 1) {
                filter_lines(pass, rows.data, size, 1, scratch);
                continue;
            }
            const Order columns_first = {.slow = 0, .middle = 2, .fast = 1};
            const View transposed = packed_view(scratch->transposed, rows.shape, columns_first, rows.type, size);
            transfer(&scratch->transfer, rows, transposed);
            filter_lines(pass, transposed.data, transposed.strides[2], rows.shape[1], scratch);
            transfer(&scratch->transfer, transposed, rows);
        }
    }
}

// The first pass also copies the source, a block at a time.
static void filter_blocks(const void *shared, ptrdiff_t begin, ptrdiff_t end, void *room) {
    const PrefilterPass *pass = shared;
    const Prefilter *prefilter = pass->prefilter;
    const ptrdiff_t most_lines = LINES_BYTES / prefilter->coefficients.item_bytes;
    PrefilterScratch *scratch = room;
    scratch->transfer.isa = pass->isa;
    for (ptrdiff_t i = begin; i < end; i++) {
        const Block place = tile_at(prefilter->coefficients.shape, pass->block_size, C_ORDER, i);
        const View block = block_of(prefilter->coefficients, place);
        if (pass->axis == 2) {
            transfer(&scratch->transfer, block_of(prefilter->source, place), block);
            if (prefilter->filters[2])
                filter_rows(pass, block, scratch);
            continue;
        }
        // Lines along the first axis lie side by side over whole planes.
        const ptrdiff_t lines = pass->axis == 0 ? block.shape[1] * block.shape[2] : block.shape[2];
        for (ptrdiff_t line = 0; line < lines; line += most_lines)
            filter_lines(pass, block.data + line * block.item_bytes, block.strides[pass->axis],
                         min_of(most_lines, lines - line), scratch);
    }
}

bool run_prefilter(const Prefilter *prefilter) {
    enum { SIDE = 64 }; // rows of a block: whole vectors of lines, and whole cache lines of a transposed source
    const ptrdiff_t *shape = prefilter->coefficients.shape;
    const ptrdiff_t planes = memory_order(&prefilter->source).fast == 0 ? SIDE / 4 : 1;
    const ptrdiff_t block_sizes[3][3] = {
        {shape[0], SIDE / 4, shape[2]}, {1, shape[1], shape[2]}, {planes, SIDE, shape[2]}};
    PrefilterPass pass = {.prefilter = prefilter, .isa = active_isa()};
    for (pass.axis = 2; pass.axis >= 0; pass.axis--) {
        memcpy(pass.block_size, block_sizes[pass.axis], sizeof pass.block_size);
        const bool has_work = pass.axis == 2 || prefilter->filters[pass.axis];
        if (has_work && !parallel_for(filter_blocks, &pass, tiles_over(shape, pass.block_size), voxels_in(shape) / 2))
            return false;
    }
    return true;
}

uint8_t *allocate_coefficients(const View *source, ptrdiff_t count, bool single, View *coefficients) {
    const ptrdiff_t size = type_bytes(real_type(single));
    if (voxels_in(source->shape) * (double)(count * size) > (double)(PTRDIFF_MAX / 2))
        return NULL;
    uint8_t *block = allocate_large((size_t)(product_of(source->shape) * count * size + CACHE_LINE));
    if (block)
        *coefficients = packed_reals(line_aligned(block), source->shape, C_ORDER, single);
    return block;
}
