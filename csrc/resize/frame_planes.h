// Shrinks a YUV frame by filtering its three planes, and converts only the results.
//
// This is no route: it rounds at other places than the resize of the RGB image does, and saturates only at the end.
// So the choice depends on the shapes and the filter alone, and never on strides or the CPU.
#pragma once

#include "resize/tile.h"

// Completes a job whose arithmetic is planned. Returns false, having changed nothing, if it is to filter RGB.
bool plan_frame_planes(ResizeJob *job);

// In place of build_columns, once the tile's table has the taps of its strip.
void build_plane_columns(ResizeTile *tile, double rows);

// In place of filter_tile.
void filter_frame_planes(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom);
