// The coefficients of the cubic B-spline that passes through a volume's values, and through its border's.
#pragma once

#include "image/border.h"
#include "volume/views.h"

#include <stdlib.h>

#define SPLINE_POLE -0.2679491924311227 // sqrt(3) - 2: what a coefficient keeps of its neighbour

enum { SPLINE_REACH = 20 }; // samples, over which that leaves 4e-12

typedef struct {
    View source;
    View coefficients; // reals in C order, of the source's shape
    bool filters[3];   // along the other axes, coefficients stay samples
    BorderRule rules[3];
    double fill;
} Prefilter;

// Describes the first of `count` volumes of coefficients, which follow each other. Returns what to free, or NULL.
uint8_t *allocate_coefficients(const View *source, ptrdiff_t count, bool single, View *coefficients);

bool run_prefilter(const Prefilter *prefilter);

// Beyond a border that is not periodic, coefficients settle on the value there. The one at `distance` is
//     edge + spline_share(...) * (other - edge)
// where `edge` is the last coefficient inside, and `other` is the fill or, if the border clamps, the last but one.
double spline_share(int64_t distance, bool clamps);

typedef struct {
    const View *coefficients;
    const BorderRule *rules;
    const uint8_t *fill; // a real like the coefficients
} Spline;

// Writes the coefficients of any box, in C order.
void extend_spline(const Spline *spline, Block box, uint8_t *dst);
