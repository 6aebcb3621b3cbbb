// Lanczos's weights, many at a time.
#pragma once

#include "base/base.h"

// Replaces each distance, of either sign and any size up to a few pixels, with what filter_weight gives for it.
void weigh_by_lanczos(double *distances, ptrdiff_t count, int lobes);
