// Routes for the interior of an affine warp: the rectangle of the output whose taps all lie in the source. Each takes a
// job whose images share one matrix, and returns the region that it has written, which is empty if it does not apply.
// The tile driver then does the rest.
#pragma once

#include "warp/job.h"

// For nearest, by a matrix that only shifts by whole pixels, flips, and turns by quarters. It does the border too.
Region copy_interior(const WarpJob *job, const double m[9]);

// For a matrix that only scales and shifts.
Region blend_interior(const WarpJob *job, const double m[9]);
