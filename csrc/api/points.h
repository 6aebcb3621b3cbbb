// Coordinates without images: points and boxes under a matrix, and the maps of a lens.
#pragma once

#include "api/images.h"

// Row r of image n of `rows` is its pixel (r, 0): a point (x, y) as 2 channels, or a box (x0, y0, x1, y1) as 4.
typedef struct {
    pyacl_images rows;
    const double *matrices;  // 3x3, row by row
    ptrdiff_t matrix_stride; // 9 for a matrix per image, 0 for one that they share
    double *moved;           // dense, in the shape of `rows`
} pyacl_moving;

// Moves points, or finds the upright boxes around moved boxes.
bool pyacl_move(const pyacl_moving *moving);

// A camera with a lens, and the perfect camera whose picture is wanted.
typedef struct {
    double to_ray[9];   // from a pixel (u, v, 1) of the perfect camera to its ray
    double to_pixel[9]; // from a bent ray (x, y, 1) to the pixel that shows it; affine for a fisheye
    bool fisheye;
    double k[6];     // radial terms. A fisheye has four; a pinhole's last three are its denominator's
    double p[2];     // tangential terms of a pinhole
    double prism[4]; // thin-prism terms of a pinhole: two for x, two for y
} pyacl_lens;

// Writes dense maps of where the camera shows each pixel of the perfect one.
bool pyacl_lens_maps(const pyacl_lens *lens, ptrdiff_t height, ptrdiff_t width, float *map_x, float *map_y);
