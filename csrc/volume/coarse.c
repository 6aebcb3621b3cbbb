// The coordinates of a coarse grid: its nodes blended along x, then y, then z. Tiles are in C order.
#include "volume/warp.h"

// Where an output index lies: at a node, or a `fraction` of the way to the next.
typedef struct {
    ptrdiff_t node;
    double fraction;
} Between;

// Node k of n lies at k * (length - 1) / (n - 1).
static Between between_nodes(const WarpTile *tile, int axis, ptrdiff_t i) {
    const ptrdiff_t nodes = tile->job->call->maps[0].shape[axis], length = tile->output.shape[axis];
    if (length == 1)
        return (Between){0};
    const double place = (double)(tile->block.start[axis] + i) * (double)(nodes - 1) / (double)(length - 1);
    const ptrdiff_t node = (ptrdiff_t)place;
    return node >= nodes - 1 ? (Between){.node = nodes - 1} : (Between){.node = node, .fraction = place - (double)node};
}

// Rows or planes of two neighbouring nodes, each kept in the slot of its parity.
typedef struct {
    double *slots[2];
    ptrdiff_t nodes[2];
} NodePair;

// Returns the slot to fill, or NULL if it holds that node already.
static double *claim_slot(NodePair *pair, ptrdiff_t node) {
    const bool is_held = pair->nodes[node % 2] == node;
    pair->nodes[node % 2] = node;
    return is_held ? NULL : pair->slots[node % 2];
}

// A node without weight counts for nothing, even if it is NaN.
static void mix_nodes(const WarpTile *tile, const NodePair *pair, Between at, int count, double *dst) {
    const double *first = pair->slots[at.node % 2], *second = pair->slots[(at.node + 1) % 2];
    if (at.fraction == 0)
        memcpy(dst, first, (size_t)count * sizeof *dst);
    else
        tile->job->kernels->mix_rows(first, second, at.fraction, whole_steps(count), dst);
}

INLINE void blend_row_of(const View *map, const uint8_t *row, const Between *columns, int width, double *dst,
                         pyacl_type type) {
    for (int x = 0; x < width; x++) {
        const uint8_t *node = row + columns[x].node * map->strides[2];
        const double first = load_ordered(node, type, map->swapped), t = columns[x].fraction;
        dst[x] = t == 0 ? first : first + t * (load_ordered(node + map->strides[2], type, map->swapped) - first);
    }
}

static void blend_row(const View *map, const uint8_t *row, const Between *columns, int width, double *dst) {
    if (map->type == PYACL_F32)
        blend_row_of(map, row, columns, width, dst, PYACL_F32);
    else if (map->type == PYACL_F64)
        blend_row_of(map, row, columns, width, dst, PYACL_F64);
    else
        blend_row_of(map, row, columns, width, dst, map->type);
}

static void blend_plane(WarpTile *tile, const View *map, ptrdiff_t plane, const Between *columns, double *dst) {
    const int width = (int)tile->block.size[2];
    NodePair rows = {.slots = {tile->coarse.rows[0], tile->coarse.rows[1]}, .nodes = {-1, -1}};
    for (ptrdiff_t y = 0; y < tile->block.size[1]; y++) {
        const Between at = between_nodes(tile, 1, y);
        for (ptrdiff_t node = at.node; node <= at.node + (at.fraction != 0); node++) {
            double *slot = claim_slot(&rows, node);
            if (slot)
                blend_row(map, map->data + (plane * map->strides[0] + node * map->strides[1]), columns, width, slot);
        }
        mix_nodes(tile, &rows, at, width, dst + y * width);
    }
}

void points_from_grid(WarpTile *tile) {
    const int area = (int)(tile->block.size[1] * tile->block.size[2]);
    Between columns[MOST_ROW];
    for (ptrdiff_t x = 0; x < tile->block.size[2]; x++)
        columns[x] = between_nodes(tile, 2, x);
    for (int axis = 0; axis < 3; axis++) {
        NodePair planes = {.slots = {tile->coarse.planes[0], tile->coarse.planes[1]}, .nodes = {-1, -1}};
        for (ptrdiff_t z = 0; z < tile->block.size[0]; z++) {
            const Between at = between_nodes(tile, 0, z);
            for (ptrdiff_t node = at.node; node <= at.node + (at.fraction != 0); node++) {
                double *slot = claim_slot(&planes, node);
                if (slot)
                    blend_plane(tile, &tile->job->call->maps[axis], node, columns, slot);
            }
            mix_nodes(tile, &planes, at, area, tile->points[axis] + z * area);
        }
    }
}
