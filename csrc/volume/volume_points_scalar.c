// From coordinates to cells, one voxel at a time. The vector kernels give the same bytes.
#include "volume/kernels.h"

static void add_terms(const TermSum *sum, Cells *cells) {
    for (int i = 0; i < sum->height * sum->width; i++) {
        const RowTerm *row = &sum->rows[i / sum->width];
        const int column = i % sum->width;
        uint32_t offset = row->offset + sum->columns->offsets[column];
        for (int axis = 0; axis < 3; axis++) {
            const uint32_t fraction = row->fractions[axis] + sum->columns->fractions[axis][column];
            offset += (fraction >> TERM_BITS) * sum->strides[axis];
            cells->fractions[axis].singles[i] = (float)(fraction & KEPT_MASK) * 0x1p-31f;
        }
        cells->offsets[i] = (int32_t)offset;
    }
}

static void add_to_row(const double *terms, double first, double second, int count, double *dst) {
    for (int i = 0; i < count; i++)
        dst[i] = terms[i] + first + second;
}

static void mix_rows(const double *a, const double *b, double t, int count, double *dst) {
    for (int i = 0; i < count; i++)
        dst[i] = a[i] + t * (b[i] - a[i]);
}

static void snap(double *x, int count, Snap rule) {
    for (int i = 0; i < count; i++) {
        const double near = floor(x[i] * rule.scale + 0.5) * (1 / rule.scale);
        x[i] = (fabs(x[i] - near) > rule.radius ? x[i] : near) - rule.origin;
    }
}

INLINE double point_at(const Points *points, int axis, int i) {
    return points->single ? ((const float *)points->axes[axis])[i] : ((const double *)points->axes[axis])[i];
}

static PointBounds survey(const Points *points, const PointBounds *limits, uint16_t *marks) {
    PointBounds bounds = {.lowest = {INFINITY, INFINITY, INFINITY}, .highest = {-INFINITY, -INFINITY, -INFINITY}};
    memset(marks, 0, (size_t)(points->count / VOXEL_STEP) * sizeof *marks);
    for (int i = 0; i < points->count; i++) {
        bool inside = true;
        for (int axis = 0; axis < 3; axis++) {
            const double x = point_at(points, axis, i);
            inside = inside && x >= limits->lowest[axis] && x <= limits->highest[axis];
        }
        marks[i / VOXEL_STEP] |= (uint16_t)(!inside << i % VOXEL_STEP);
        for (int axis = 0; axis < 3 && inside; axis++) {
            const double x = point_at(points, axis, i);
            bounds.lowest[axis] = x < bounds.lowest[axis] ? x : bounds.lowest[axis];
            bounds.highest[axis] = x > bounds.highest[axis] ? x : bounds.highest[axis];
        }
    }
    return bounds;
}

static void split(const Points *points, const PointSplit *rule, Cells *cells) {
    for (int i = 0; i < points->count; i++) {
        uint32_t offset = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double given = point_at(points, axis, i);
            const double low = rule->bounds.lowest[axis], high = rule->bounds.highest[axis];
            const double x = given > high ? high : given > low ? given : low;
            const double whole = floor(x), fraction = x - whole;
            const int32_t cell = (int32_t)(whole - rule->first[axis]) + (rule->kind == NO_FRACTIONS && fraction >= 0.5);
            offset += (uint32_t)cell * (uint32_t)rule->strides[axis];
            if (rule->kind == SINGLE_FRACTIONS)
                cells->fractions[axis].singles[i] = (float)fraction;
            else
                cells->fractions[axis].doubles[i] = fraction;
        }
        cells->offsets[i] = (int32_t)offset;
    }
}

VolumeKernels volume_kernels[MAX_ISAS];

INSTALLER(volume_points, scalar) {
    VolumeKernels *kernels = &volume_kernels[isa];
    kernels->add_terms = add_terms;
    kernels->add_to_row = add_to_row;
    kernels->mix_rows = mix_rows;
    kernels->snap = snap;
    kernels->survey = survey;
    kernels->split = split;
}
