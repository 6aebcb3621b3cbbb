// Copies between views of one image, on the calling thread.
#pragma once

#include "image/views.h"
#include "layout/layout.h"

// The views have the same shape and item size. Bytes keep their order.
void copy_image(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch);

// The same, but `to` gets native byte order. Its rows are packed, or it is a set of planes.
void copy_to_native(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch);
