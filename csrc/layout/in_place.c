// Transposes square matrices in place. A matrix is cut into square blocks, and each block above the diagonal changes
// places with its mirror image by way of two buffers, in which no rows share cache sets.
#include "layout/in_place.h"
#include "base/pool.h"
#include "base/routes.h"

enum {
    BUFFER_BYTES = 256 << 10,
    LONGEST_SIDE = 256, // of a block, whose lines in one column then fit L1
    SHORTEST_SIDE = 16, // of a matrix: a batch of smaller ones is faster by way of a copy
    BYTES_PER_NANOSECOND = 10,
};

typedef struct {
    CopyScratch tables;
    LINE_ALIGNED uint8_t buffers[2][BUFFER_BYTES];
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "two blocks must fit a thread's scratch");

typedef struct {
    Copy matrices;                        // the axes that stay, with any that are contiguous folded into the item
    ptrdiff_t length, row_stride, stride; // of a matrix, whose rows are the axis that is nearer in memory
    ptrdiff_t side, blocks;               // the items along a block, and the blocks along a matrix
} Swap;

static bool moves(pyacl_axis axis) { return axis.length > 1 && axis.src_stride != axis.dst_stride; }

// Returns how many axes move, and the first two of them.
static int find_moving_axes(const pyacl_axis *axes, int rank, pyacl_axis moving[2]) {
    int count = 0;
    for (int i = 0; i < rank; i++) {
        if (moves(axes[i]) && count < 2)
            moving[count] = axes[i];
        count += moves(axes[i]);
    }
    return count;
}

bool pyacl_copies_in_place(ptrdiff_t item_bytes, const pyacl_axis *axes, int rank) {
    pyacl_axis moving[2];
    const int count = find_moving_axes(axes, rank, moving);
    if (count != 2)
        return count == 0;
    const bool is_square = moving[0].length == moving[1].length;
    const bool change_places =
        moving[0].src_stride == moving[1].dst_stride && moving[0].dst_stride == moving[1].src_stride;
    return is_square && change_places && moving[0].length >= SHORTEST_SIDE && padded(item_bytes) <= BUFFER_BYTES;
}

// Rows and columns as they lie in memory.
typedef struct {
    uint8_t *data;
    ptrdiff_t rows, columns;
} Block;

static Block block_at(const Swap *swap, uint8_t *matrix, ptrdiff_t row_block, ptrdiff_t column_block) {
    const ptrdiff_t row = row_block * swap->side, column = column_block * swap->side;
    return (Block){.data = matrix + row * swap->row_stride + column * swap->stride,
                   .rows = min_of(swap->side, swap->length - row),
                   .columns = min_of(swap->side, swap->length - column)};
}

static void fetch_block(const Swap *swap, Block block, uint8_t *buffer, CopyScratch *tables) {
    enum { ROWS_AHEAD = 6 }; // about what memory delivers in the time of one miss
    const ptrdiff_t item = swap->matrices.item_bytes, pitch = padded(swap->side * item), bytes = block.columns * item;
    if (swap->stride != item) {
        pyacl_axis axes[] = {{.length = block.columns, .src_stride = swap->stride, .dst_stride = item},
                             {.length = block.rows, .src_stride = swap->row_stride, .dst_stride = pitch}};
        copy_block(swap->matrices.isa, block.data, buffer, item, axes, 2, tables);
        return;
    }
    Prefetcher prefetcher = prefetcher_over(block.data, block.rows, bytes, swap->row_stride);
    prefetch_runs(&prefetcher, ROWS_AHEAD);
    for (ptrdiff_t row = 0; row < block.rows; row++) {
        prefetch_runs(&prefetcher, 1);
        memcpy(buffer + row * pitch, block.data + row * swap->row_stride, (size_t)bytes);
    }
}

// Fills a block with the transpose of what the buffer holds.
static void store_transposed(const Swap *swap, const uint8_t *buffer, Block block, CopyScratch *tables) {
    const ptrdiff_t item = swap->matrices.item_bytes;
    pyacl_axis axes[] = {{.length = block.columns, .src_stride = padded(swap->side * item), .dst_stride = swap->stride},
                         {.length = block.rows, .src_stride = item, .dst_stride = swap->row_stride}};
    copy_block(swap->matrices.isa, buffer, block.data, item, axes, 2, tables);
}

static void swap_blocks(const Swap *swap, uint8_t *matrix, ptrdiff_t row, ptrdiff_t column, Scratch *scratch) {
    const Block upper = block_at(swap, matrix, row, column), lower = block_at(swap, matrix, column, row);
    fetch_block(swap, upper, scratch->buffers[0], &scratch->tables);
    if (row != column)
        fetch_block(swap, lower, scratch->buffers[1], &scratch->tables);
    store_transposed(swap, scratch->buffers[0], lower, &scratch->tables);
    if (row != column)
        store_transposed(swap, scratch->buffers[1], upper, &scratch->tables);
}

static uint8_t *matrix_at(const Copy *matrices, ptrdiff_t index) {
    uint8_t *matrix = matrices->dst;
    for (int i = 0; i < matrices->rank; i++) {
        matrix += index % matrices->axes[i].length * matrices->axes[i].dst_stride;
        index /= matrices->axes[i].length;
    }
    return matrix;
}

// Each task is a row of blocks, from the diagonal on. Long rows and short ones take turns, which evens out the threads.
static void swap_rows_of_blocks(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Swap *swap = job;
    for (ptrdiff_t task = begin; task < end; task++) {
        uint8_t *matrix = matrix_at(&swap->matrices, task / swap->blocks);
        const ptrdiff_t turn = task % swap->blocks, row = turn % 2 ? swap->blocks - 1 - turn / 2 : turn / 2;
        for (ptrdiff_t column = row; column < swap->blocks; column++)
            swap_blocks(swap, matrix, row, column, scratch);
    }
}

bool copy_in_place(const Copy *copy) {
    assert(pyacl_copies_in_place(copy->item_bytes, copy->axes, copy->rank));
    note_route("layout.in_place");
    pyacl_axis moving[2];
    const int moving_axes = find_moving_axes(copy->axes, copy->rank, moving);
    if (moving_axes == 0)
        return true;
    const int near = magnitude(moving[1].dst_stride) < magnitude(moving[0].dst_stride);
    Swap swap = {.matrices = *copy,
                 .length = moving[0].length,
                 .row_stride = moving[!near].dst_stride,
                 .stride = moving[near].dst_stride,
                 .side = LONGEST_SIDE};
    for (int i = 0; i < copy->rank; i++)
        if (moves(copy->axes[i]))
            copy->axes[i].length = 1;
    simplify(&swap.matrices);
    const ptrdiff_t item = swap.matrices.item_bytes, matrices = swap.matrices.bytes / item;
    while (swap.side > 1 && swap.side * swap.side * item > large_tile_bytes() / 2)
        swap.side /= 2;
    assert(swap.side * padded(swap.side * item) <= BUFFER_BYTES);
    swap.blocks = ceil_div(swap.length, swap.side);
    const ptrdiff_t bytes = swap.matrices.bytes * swap.length * swap.length;
    return parallel_for(swap_rows_of_blocks, &swap, matrices * swap.blocks, (double)bytes / BYTES_PER_NANOSECOND);
}
