// lenses_scalar.c explains the formulas.
#include <math.h>

#include "coordinates/lenses.h"
#include "coordinates/points_vector.h"
#include "simd/roots.h"

INLINE vd polynomial(const double *terms, int count, vd t) {
    vd sum = vd_set(terms[count - 1]);
    UNROLL for (int i = count - 2; i >= 0; i--) sum = vd_add(vd_mul(sum, t), vd_set(terms[i]));
    return sum;
}

INLINE vd powers(const double *terms, int count, vd t) { return vd_mul(polynomial(terms, count, t), t); }
INLINE vd one_plus(vd v) { return vd_add(vd_set(1), v); }
INLINE vd one_over(vd v) { return vd_div(vd_set(1), v); }
INLINE vd squared(vd v) { return vd_mul(v, v); }
INLINE Points scaled(Points points, vd gain) { return (Points){vd_mul(points.x, gain), vd_mul(points.y, gain)}; }

INLINE Points bend_pinhole(const pyacl_lens *lens, bool full, Points ray, vd depth) {
    const Points flat = scaled(ray, one_over(depth));
    const vd r2 = vd_add(squared(flat.x), squared(flat.y)), p1 = vd_set(lens->p[0]), p2 = vd_set(lens->p[1]);
    vd radial = one_plus(powers(lens->k, 3, r2));
    Points shift = {.x = vd_mul(p2, r2), .y = vd_mul(p1, r2)};
    if (full) {
        radial = vd_div(radial, one_plus(powers(lens->k + 3, 3, r2)));
        shift.x = vd_add(shift.x, powers(lens->prism, 2, r2));
        shift.y = vd_add(shift.y, powers(lens->prism + 2, 2, r2));
    }
    const vd tangential = vd_add(vd_mul(p1, flat.y), vd_mul(p2, flat.x));
    const Points bent = scaled(flat, vd_add(radial, vd_add(tangential, tangential)));
    return (Points){.x = vd_add(bent.x, shift.x), .y = vd_add(bent.y, shift.y)};
}

INLINE vd depth_at_half_angle(vd r2, vd depth) { return vd_add(depth, vd_sqrt(vd_add(r2, squared(depth)))); }

INLINE Points bend_fisheye(const pyacl_lens *lens, Points ray, vd depth) {
    const vd r2 = vd_add(squared(ray.x), squared(ray.y));
    const vd reciprocal = one_over(depth_at_half_angle(r2, depth_at_half_angle(r2, depth)));
    const vd series = polynomial(ARCTANGENT_SERIES, ARCTANGENT_TERMS, vd_mul(r2, squared(reciprocal)));
    const vd angle_per_radius = vd_mul(vd_mul(vd_set(4), reciprocal), series);
    const vd angle2 = vd_mul(r2, squared(angle_per_radius));
    return scaled(ray, vd_mul(angle_per_radius, one_plus(powers(lens->k, 4, angle2))));
}

INLINE vd unless_behind(vd shown, vd ray, vd depth) {
    const vd zero = vd_set(0);
    return vd_if_greater(depth, zero, shown, vd_if_greater(ray, zero, vd_set(-INFINITY), vd_set(INFINITY)));
}

INLINE Points shown_at(const pyacl_lens *lens, LensModel model, Points pixels) {
    const bool fisheye = model == FISHEYE, full = model == FULL_PINHOLE;
    const Projection to_ray = projection_of(lens->to_ray), to_pixel = projection_of(lens->to_pixel);
    // What depends on the row alone is taken from column 0, and so leaves the loop.
    const Points alike = {.x = model == UPRIGHT_PINHOLE ? vd_set(0) : pixels.x, .y = pixels.y};
    const Points ray = {.x = vd_row_times(&to_ray.x, pixels), .y = vd_row_times(&to_ray.y, alike)};
    const vd depth = vd_row_times(&to_ray.depth, alike);
    const Points bent = fisheye ? bend_fisheye(lens, ray, depth) : bend_pinhole(lens, full, ray, depth);
    if (model == UPRIGHT_PINHOLE)
        return (Points){.x = vd_add(vd_mul(vd_set(lens->to_pixel[0]), bent.x), vd_set(lens->to_pixel[2])),
                        .y = vd_add(vd_mul(vd_set(lens->to_pixel[4]), bent.y), vd_set(lens->to_pixel[5]))};
    const Points shown = {.x = vd_row_times(&to_pixel.x, bent), .y = vd_row_times(&to_pixel.y, bent)};
    if (fisheye)
        return (Points){.x = unless_behind(shown.x, ray.x, depth), .y = unless_behind(shown.y, ray.y, depth)};
    return full ? scaled(shown, one_over(vd_row_times(&to_pixel.depth, bent))) : shown;
}

INLINE void map_with(const pyacl_lens *given, LensModel model, MapRun run) {
    static const double lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const pyacl_lens lens = *given; // which no store can change
    for (; run.begin + LANES <= run.end; run.begin += LANES) {
        Points halves[2];
        UNROLL for (int half = 0; half < 2; half++) {
            const vd columns = vd_add(vd_set((double)run.begin), vd_load(lane_numbers + half * POINTS_PER_VECTOR));
            halves[half] = shown_at(&lens, model, (Points){.x = columns, .y = vd_set((double)run.row)});
        }
        vi_store(run.map_x + run.begin, vf_bits(vf_from_doubles(halves[0].x, halves[1].x)));
        vi_store(run.map_y + run.begin, vf_bits(vf_from_doubles(halves[0].y, halves[1].y)));
    }
    map_lens_scalar(given, model, run);
}

static void map_lens(const pyacl_lens *lens, LensModel model, MapRun run) {
    switch (model) {
    case UPRIGHT_PINHOLE: map_with(lens, UPRIGHT_PINHOLE, run); break;
    case BASIC_PINHOLE: map_with(lens, BASIC_PINHOLE, run); break;
    case FULL_PINHOLE: map_with(lens, FULL_PINHOLE, run); break;
    case FISHEYE: map_with(lens, FISHEYE, run); break;
    }
}

INSTALLER(lenses, ISA) { lens_kernels[isa].map_run = map_lens; }
