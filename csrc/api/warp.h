// Remaps and warps.
#pragma once

#include "api/images.h"

typedef enum {
    PYACL_CONSTANT,
    PYACL_EDGE,
    PYACL_REFLECT,
    PYACL_SYMMETRIC,
    PYACL_WRAP,
    PYACL_CUTOFF, // the fill where the nearest pixel lies outside, and PYACL_EDGE elsewhere
    PYACL_TRANSPARENT,
} pyacl_border;

typedef enum {
    PYACL_MAPS,
    PYACL_RELATIVE_MAPS,
    PYACL_FIXED_POINT_MAPS, // map_x holds int16 (x, y) as two channels, map_y the uint16 fractions
    PYACL_COARSE_MAPS,      // these two hold the nodes of an even grid over the whole output
    PYACL_RELATIVE_COARSE_MAPS,
    PYACL_MATRICES,
    PYACL_PLANNED,
    PYACL_ACL_MAPS,     // these two also select ACL's arithmetic, for nearest or linear on uint8
    PYACL_ACL_MATRIX,   // float32 values
    PYACL_ROUNDED_MAPS, // these three are for nearest: float32 coordinates, whose halves go to even
    PYACL_ROUNDED_RELATIVE_MAPS,
    PYACL_ROUNDED_MATRIX, // one affine matrix
} pyacl_transform_kind;

typedef struct pyacl_plan pyacl_plan;

// Says where in the source each output pixel reads.
typedef struct {
    pyacl_transform_kind kind;
    pyacl_images map_x, map_y;
    const double *matrices;  // 3x3, row by row, output to source
    ptrdiff_t matrix_stride; // 9 for a matrix per image, 0 for one that they share
    bool front_only;         // a pixel whose denominator is not positive reads nowhere
    const pyacl_plan *plan;
    ptrdiff_t first_planned, planned_step; // output image n takes the plan's map first_planned + n * planned_step
    int64_t whole_width, whole_height;     // of the output that coarse maps span
    // For a chunk of a larger call: where the output and the source begin in their whole images. Coarse maps and
    // matrices describe the whole output, and other maps only the chunk. Plans and ACL's kinds take no chunks.
    int64_t output_x, output_y, source_x, source_y;
} pyacl_transform;

typedef struct {
    pyacl_source source; // has the output's count
    pyacl_transform transform;
    pyacl_interpolation interpolation;
    bool antialias; // for matrices, and a filter that blends
    pyacl_border border_x, border_y;
    const uint8_t *fill;   // one pixel of the source's type, in native byte order
    const uint8_t *nodata; // one item of the source's type, or NULL
    pyacl_output output;
} pyacl_sampling;

bool pyacl_sample(const pyacl_sampling *sampling);

// Inverts a 3x3 matrix with the same bits on every CPU. Returns false for a singular one.
bool pyacl_invert(const double matrix[9], double inverse[9]);

// Locates the pixels of `maps`, whose map_x has the output's count, height and width. NULL if memory runs out.
pyacl_plan *pyacl_plan_create(const pyacl_transform *maps, pyacl_interpolation interpolation);
void pyacl_plan_destroy(pyacl_plan *plan);
size_t pyacl_plan_bytes(const pyacl_plan *plan);
// Writes maps of the same kind that give the same results, as dense (count, height, width) arrays.
void pyacl_plan_maps(const pyacl_plan *plan, double *map_x, double *map_y);
