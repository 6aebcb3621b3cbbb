// The C API. Callers validate arguments: arrays are not empty, and an output overlaps no input.
// Strides count bytes. Functions that return bool return false only when memory runs out.
#pragma once

#include "api/images.h"
#include "api/layout.h"
#include "api/points.h"
#include "api/reorder.h"
#include "api/resize.h"
#include "api/runtime.h"
#include "api/volume.h"
#include "api/warp.h"
#include "api/yuv.h"
