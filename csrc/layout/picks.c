// Compiles a short stretch of any permutation into byte shuffles: flips, steps, channel swaps, small blocks.
#include "layout/layout.h"

enum { MAX_STRETCH = 1024, NOT_PICKED = 0x80 };

// Covers `count` bytes of one output window with source windows, lowest address first, none beyond `end`.
// Returns how many it took, or max_picks + 1. The spare ones pick nothing.
static int cover(const ptrdiff_t *sources, int count, int width, ptrdiff_t end, int max_picks, ptrdiff_t *windows,
                 ptrdiff_t window_step, uint8_t *controls, ptrdiff_t control_step) {
    ptrdiff_t covered = PTRDIFF_MIN; // every source below this has been picked
    int picks = 0;
    for (;; picks++) {
        ptrdiff_t lowest = PTRDIFF_MAX;
        for (int i = 0; i < count; i++)
            lowest = min_of(lowest, sources[i] >= covered ? sources[i] : PTRDIFF_MAX);
        if (lowest == PTRDIFF_MAX)
            break;
        if (picks == max_picks)
            return picks + 1;
        const ptrdiff_t start = min_of(lowest, end - width);
        if (controls) {
            windows[picks * window_step] = start;
            for (int i = 0; i < width; i++)
                controls[picks * control_step + i] = i < count && sources[i] >= lowest && sources[i] < start + width
                                                         ? (uint8_t)(sources[i] - start)
                                                         : NOT_PICKED;
        }
        covered = start + width;
    }
    for (int spare = picks; controls && spare < max_picks; spare++) {
        windows[spare * window_step] = windows[0];
        memset(controls + spare * control_step, NOT_PICKED, (size_t)width);
    }
    return picks;
}

// The rows of a stretch: all if they are few, else enough for a few whole vectors, else the fewest that fill one.
static ptrdiff_t rows_per_stretch(ptrdiff_t length, ptrdiff_t row_bytes, ptrdiff_t vector) {
    if (length * row_bytes <= 4 * vector)
        return length;
    const ptrdiff_t whole = vector / min_of(row_bytes & -row_bytes, vector);
    if (whole > length || whole * row_bytes > MAX_STRETCH)
        return ceil_div(vector, row_bytes);
    return whole * max_of(4 * vector / (whole * row_bytes), 1);
}

// The whole rows that one vector gets from one window, given a row's bytes in the output and its extent in the source.
static ptrdiff_t rows_per_window(const pyacl_axis *axis, ptrdiff_t row_bytes, ptrdiff_t extent, ptrdiff_t vector) {
    const ptrdiff_t step = magnitude(axis->src_stride);
    return extent > vector ? 0 : min_of(vector / row_bytes, step ? 1 + (vector - extent) / step : vector);
}

int compile_picks(PickProgram *program, const pyacl_axis *axes, int rank, ptrdiff_t item_bytes, int max_picks,
                  bool overlapping, const LayoutKernels *kernels) {
    const int vector = kernels->vector_bytes, width = kernels->window_bytes, side_by_side = vector / width;
    ptrdiff_t sources[MAX_STRETCH], bytes = item_bytes, low = 0, end = item_bytes;
    for (ptrdiff_t i = 0; i < item_bytes; i++)
        sources[i] = i;
    int inner = -1;
    while (bytes < vector) {
        if (++inner == rank || axes[inner].dst_stride != bytes)
            return -1;
        const ptrdiff_t length = axes[inner].length;
        program->advance = vector;
        if (overlapping && length * bytes >= 4 * vector) {
            program->rows = rows_per_window(&axes[inner], bytes, end - low, vector);
            program->advance = (int)(program->rows * bytes), program->rows *= FEW_STEPS;
            if (2 * program->advance <= vector || program->advance == vector || length < 3 * program->rows)
                return -1;
        } else {
            program->rows = rows_per_stretch(length, bytes, vector);
        }
        for (ptrdiff_t i = bytes; i < bytes * program->rows; i++)
            sources[i] = sources[i - bytes] + axes[inner].src_stride;
        bytes *= program->rows;
        *(axes[inner].src_stride < 0 ? &low : &end) += (program->rows - 1) * axes[inner].src_stride;
    }
    const int advance = program->advance, settled = (int)min_of(advance, width);
    if (end - low < width || overlapping != (advance < vector))
        return -1;
    program->bytes = bytes;
    program->steps = (int)ceil_div(bytes, advance);
    program->picks = 0;
    const int windows = program->steps * side_by_side;
    for (int pass = 0; pass < 2; pass++) { // count, then write
        for (int w = 0; w < windows; w++) {
            const int step = w / side_by_side, part = w % side_by_side, first = step * program->picks;
            const ptrdiff_t *wanted = sources + min_of(step * advance, bytes - advance) + part * width;
            if (pass)
                cover(wanted, settled, width, end, program->picks, program->windows + first * side_by_side + part,
                      side_by_side, program->controls + first * vector + part * width, vector);
            else
                program->picks =
                    (int)max_of(program->picks, cover(wanted, settled, width, end, max_picks, NULL, 0, NULL, 0));
            if (program->picks > max_picks || program->steps * program->picks * vector > MAX_PICK_BYTES)
                return -1;
        }
    }
    return inner;
}
