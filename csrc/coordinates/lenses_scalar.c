// The two lens models. Brown and Conrady's pinhole moves a point of the image plane; Kannala and Brandt's fisheye
// shows a ray at a distance that is a polynomial in its angle from the axis.
#include <math.h>

#include "coordinates/lenses.h"
#include "coordinates/points.h"

typedef struct {
    double x, y;
} Point;

// terms[0] + terms[1] t + terms[2] t^2 + ...
INLINE double polynomial(const double *terms, int count, double t) {
    double sum = terms[count - 1];
    for (int i = count - 2; i >= 0; i--)
        sum = sum * t + terms[i];
    return sum;
}

// terms[0] t + terms[1] t^2 + ...
INLINE double powers(const double *terms, int count, double t) { return polynomial(terms, count, t) * t; }

INLINE Point bend_pinhole(const pyacl_lens *lens, bool full, Point ray, double depth) {
    const double reciprocal = 1 / depth, x = ray.x * reciprocal, y = ray.y * reciprocal;
    const double r2 = x * x + y * y;
    double radial = 1 + powers(lens->k, 3, r2);
    // The tangential shift of x is 2 p1 x y + p2 (r2 + 2 x^2), which is x * 2 (p1 y + p2 x) + p2 r2; y's is alike.
    Point shift = {.x = lens->p[1] * r2, .y = lens->p[0] * r2};
    if (full) {
        radial /= 1 + powers(lens->k + 3, 3, r2);
        shift.x += powers(lens->prism, 2, r2);
        shift.y += powers(lens->prism + 2, 2, r2);
    }
    const double gain = radial + 2 * (lens->p[0] * y + lens->p[1] * x);
    return (Point){.x = x * gain + shift.x, .y = y * gain + shift.y};
}

// Adding a ray's length to its depth halves its angle. After two halvings, the series converges quickly.
INLINE Point bend_fisheye(const pyacl_lens *lens, Point ray, double depth) {
    const double r2 = ray.x * ray.x + ray.y * ray.y;
    const double half_depth = depth + sqrt(r2 + depth * depth);
    const double reciprocal = 1 / (half_depth + sqrt(r2 + half_depth * half_depth));
    const double series = polynomial(ARCTANGENT_SERIES, ARCTANGENT_TERMS, r2 * (reciprocal * reciprocal));
    const double angle_per_radius = 4 * reciprocal * series;
    const double angle2 = r2 * (angle_per_radius * angle_per_radius);
    const double gain = angle_per_radius * (1 + powers(lens->k, 4, angle2));
    return (Point){.x = ray.x * gain, .y = ray.y * gain};
}

// Where a fisheye's ray that does not point forward is shown: infinitely far, on the side that OpenCV chooses.
INLINE float behind(double ray) { return ray > 0 ? -INFINITY : INFINITY; }

void map_lens_scalar(const pyacl_lens *lens, LensModel model, MapRun run) {
    const bool fisheye = model == FISHEYE, full = model == FULL_PINHOLE;
    for (ptrdiff_t column = run.begin; column < run.end; column++) {
        const double u = (double)column, v = (double)run.row;
        const Point ray = {.x = row_times(lens->to_ray, u, v), .y = row_times(lens->to_ray + 3, u, v)};
        const double depth = row_times(lens->to_ray + 6, u, v);
        const Point bent = fisheye ? bend_fisheye(lens, ray, depth) : bend_pinhole(lens, full, ray, depth);
        if (model == UPRIGHT_PINHOLE) {
            run.map_x[column] = (float)(lens->to_pixel[0] * bent.x + lens->to_pixel[2]);
            run.map_y[column] = (float)(lens->to_pixel[4] * bent.y + lens->to_pixel[5]);
            continue;
        }
        const double reciprocal = full ? 1 / row_times(lens->to_pixel + 6, bent.x, bent.y) : 1;
        const bool seen = !fisheye || depth > 0;
        run.map_x[column] = seen ? (float)(row_times(lens->to_pixel, bent.x, bent.y) * reciprocal) : behind(ray.x);
        run.map_y[column] = seen ? (float)(row_times(lens->to_pixel + 3, bent.x, bent.y) * reciprocal) : behind(ray.y);
    }
}

LensKernels lens_kernels[MAX_ISAS];

INSTALLER(lenses, scalar) { lens_kernels[isa].map_run = map_lens_scalar; }
