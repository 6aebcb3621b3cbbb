// The C API. Callers validate arguments: arrays are not empty, and an output overlaps no input.
// Strides count bytes. Functions that return bool return false only when memory runs out.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- Runtime

// Detects the CPU and selects its best instruction set. Call it once, before anything else.
void pyacl_init(void);
// The usable instruction sets, best first; NULL past the last.
const char *pyacl_isa_name(int index);
int pyacl_get_isa(void);
void pyacl_set_isa(int index);
// The number of threads that one call may use; 0 until it is set, which counts as 1.
int pyacl_get_threads(void);
void pyacl_set_threads(int count);
// Keeps this thread's calls off the pool, for a scheduler that has threads of its own.
void pyacl_set_serial(bool serial);
// Selects round-to-nearest with subnormals kept and traps off, whatever another library left on this thread.
// The functions below do this for themselves.
uint64_t pyacl_enter_float_mode(void);
void pyacl_restore_float_mode(uint64_t previous);

// ---- Layout

enum { PYACL_MAX_AXES = 66 };

typedef struct {
    ptrdiff_t length, src_stride, dst_stride;
} pyacl_axis;

// Copies items of `item_bytes` from one strided view to another. Reorders `axes`.
// `fresh` is a hint that nothing has been written to `dst` yet.
bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bool fresh);

// ---- Images

typedef enum {
    PYACL_U8,
    PYACL_I8,
    PYACL_U16,
    PYACL_I16,
    PYACL_F16,
    PYACL_F32,
    PYACL_U32,
    PYACL_I32,
    PYACL_F64,
    PYACL_U64,
    PYACL_I64,
    PYACL_OPAQUE, // can be moved, but not computed with
} pyacl_type;

// A batch of images in any memory order. An axis that broadcasts has a stride of 0.
typedef struct {
    uint8_t *data;
    ptrdiff_t count, height, width, channels;
    ptrdiff_t image_stride, row_stride, pixel_stride, channel_stride;
    ptrdiff_t item_bytes;
    pyacl_type type;
    bool swapped; // not in native byte order
} pyacl_images;

// Output channel c is source channel `source`, times `scale`, plus `offset`, in unfused float32.
typedef struct {
    ptrdiff_t source;
    float scale, offset;
} pyacl_channel_rule;

// Where results go. With `rules` (one per channel of `images`) they are converted; without, they are copied.
typedef struct {
    pyacl_images images;
    const pyacl_channel_rule *rules;
} pyacl_output;

typedef enum {
    PYACL_NEAREST,
    PYACL_LINEAR,
    PYACL_CUBIC,
    PYACL_CATMULL_ROM,
    PYACL_AREA,       // resize only
    PYACL_ACL_REMAP,  // ACL's two bilinear blends, for planes of uint8
    PYACL_ACL_AFFINE, //
} pyacl_interpolation;

// ---- Sampling

typedef enum {
    PYACL_CONSTANT,
    PYACL_EDGE,
    PYACL_REFLECT,
    PYACL_SYMMETRIC,
    PYACL_WRAP,
    PYACL_TRANSPARENT,
} pyacl_border;

typedef enum {
    PYACL_MAPS,
    PYACL_RELATIVE_MAPS,
    PYACL_FIXED_POINT_MAPS, // map_x holds int16 (x, y) as two channels, map_y the uint16 fractions
    PYACL_MATRICES,
    PYACL_PLANNED,
    PYACL_ACL_MAPS,
    PYACL_ACL_MATRIX, // float32 values
} pyacl_transform_kind;

typedef struct pyacl_plan pyacl_plan;

// Says where in the source each output pixel reads.
typedef struct {
    pyacl_transform_kind kind;
    pyacl_images map_x, map_y;
    const double *matrices;  // 3x3, row by row, output to source
    ptrdiff_t matrix_stride; // 9 for a matrix per image, 0 for one that they share
    const pyacl_plan *plan;
    // For a chunk of a larger affine warp: where the output and the source begin in their whole images.
    int64_t output_x, output_y, source_x, source_y;
} pyacl_transform;

typedef struct {
    pyacl_images source; // has the output's count
    pyacl_transform transform;
    pyacl_interpolation interpolation;
    pyacl_border border_x, border_y;
    const uint8_t *fill; // one pixel of the source's type, in native byte order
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

// ---- Tensors

bool pyacl_convert(const pyacl_images *source, const pyacl_output *output);

// Along one axis, the source interval [start, stop) fills `length` outputs from `offset`; the others are padding.
typedef struct {
    double start, stop;
    ptrdiff_t offset, length;
} pyacl_span;

typedef struct {
    pyacl_images source;
    pyacl_span x, y;
    pyacl_interpolation interpolation;
    bool antialias;
    const uint8_t *fill;
    pyacl_output output;
} pyacl_resizing;

bool pyacl_resize(const pyacl_resizing *resizing);
