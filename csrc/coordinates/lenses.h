// Kernels that find where a lens shows the pixels of a perfect camera.
#pragma once

#include "api/points.h"
#include "base/base.h"
#include "base/isa.h"

// A basic pinhole, which most calibrations give, has no radial denominator, no prism and no tilt. An upright one is
// also not turned, so that a row's rays differ only in x.
typedef enum { UPRIGHT_PINHOLE, BASIC_PINHOLE, FULL_PINHOLE, FISHEYE } LensModel;

// Columns [begin, end) of one row. The maps point to its column 0.
typedef struct {
    ptrdiff_t row, begin, end;
    float *map_x, *map_y;
} MapRun;

typedef struct {
    void (*map_run)(const pyacl_lens *lens, LensModel model, MapRun run);
} LensKernels;

extern LensKernels lens_kernels[MAX_ISAS];

void map_lens_scalar(const pyacl_lens *lens, LensModel model, MapRun run);

// atan(t) / t = 1 - t^2/3 + t^4/5 - ... For t up to tan(pi/8), these terms leave an error under 3e-11.
// The C library's atan would differ in its last bit between platforms.
enum { ARCTANGENT_TERMS = 12 };
static const double ARCTANGENT_SERIES[ARCTANGENT_TERMS] = {
    1, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19, 1.0 / 21, -1.0 / 23};
