#include "resize/axis.h"
#include "image/lanczos.h"

// What rounding leaves of a weight that should be zero.
#define NEGLIGIBLE 1e-11

// The most taps of an output, in an image without edges.
static ptrdiff_t unclipped_taps(const ResizeAxis *axis) {
    const ptrdiff_t whole = (ptrdiff_t)(2 * axis->reach);
    return max_of(whole + ((double)whole < 2 * axis->reach), 2);
}

ResizeAxis resize_axis(const pyacl_span *span, ptrdiff_t size, const Filter *filter, bool antialias) {
    const double scale = (span->stop - span->start) / (double)span->length;
    ResizeAxis axis = {.filter = *filter,
                       .span = *span,
                       .size = size,
                       .scale = scale,
                       .stretch = 1,
                       .taps = 1,
                       .length = span->length};
    if (filter->kind == NEAREST_FILTER)
        return axis;
    const bool is_area = filter->kind == AREA_FILTER;
    antialias = antialias && filter->kind != LABEL_FILTER;
    if ((antialias || is_area) && scale > 1)
        axis.stretch = scale;
    axis.reach = is_area ? (scale + 1) / 2 : axis.stretch * filter->taps / 2;
    axis.taps = has_fill(&axis) ? unclipped_taps(&axis) : min_of(unclipped_taps(&axis), size);
    axis.repeats_edge = !antialias && !is_area;
    return axis;
}

// ---- The part

OutputRange covered_outputs(const pyacl_span *span, ptrdiff_t side) {
    const ptrdiff_t first = clamp(span->offset, 0, side);
    return (OutputRange){.first = first, .count = clamp(span->offset + span->length, first, side) - first};
}

// About how many of the span's outputs have their centres before `position`.
static ptrdiff_t outputs_before(const ResizeAxis *axis, double position) {
    const double count = (position - axis->span.start) / axis->scale + 0.5;
    return !(count > 0) ? 0 : count < (double)axis->span.length ? (ptrdiff_t)count : axis->span.length;
}

OutputRange choose_part(ResizeAxis *axis, ptrdiff_t side) {
    const pyacl_span *span = &axis->span;
    const OutputRange covered = covered_outputs(span, side);
    const ptrdiff_t before = covered.first - span->offset;
    ptrdiff_t first = span->mirrored ? span->length - before - covered.count : before, end = first + covered.count;
    const double margin = axis->reach + 1; // the extra pixel is for rounding
    if (span->fills_before)
        first = clamp(outputs_before(axis, -margin), first, end);
    if (span->fills_after)
        end = clamp(outputs_before(axis, (double)axis->size + margin), first, end);
    axis->skipped = first;
    axis->length = end - first;
    return (OutputRange){.first = span->offset + (span->mirrored ? span->length - end : first), .count = end - first};
}

// ---- Outputs and their centres

INLINE bool is_whole(double value) { return value == (double)(int64_t)value; }

INLINE bool steps_from_a_pixel_edge(const ResizeAxis *axis) {
    return !axis->span.centres && is_whole(axis->span.start);
}

bool only_picks(const ResizeAxis *axis) {
    const bool on_centres = steps_from_a_pixel_edge(axis) && is_whole((axis->scale - 1) / 2) && axis->scale >= 1;
    return axis->filter.kind == NEAREST_FILTER || (on_centres && axis->stretch == 1);
}

bool only_copies(const ResizeAxis *axis) { return axis->scale == 1 && steps_from_a_pixel_edge(axis); }

bool only_halves(const ResizeAxis *axis) {
    const bool weighs_two =
        axis->filter.kind == AREA_FILTER || (axis->filter.kind == TENT_FILTER && axis->stretch == 1);
    return weighs_two && axis->scale == 2 && steps_from_a_pixel_edge(axis);
}

// An output's place in the whole span.
INLINE ptrdiff_t number_of(const ResizeAxis *axis, ptrdiff_t output) {
    return axis->skipped + (axis->descends ? axis->length - 1 - output : output);
}

INLINE double centre_of(const ResizeAxis *axis, ptrdiff_t output) {
    const pyacl_span *span = &axis->span;
    const ptrdiff_t number = number_of(axis, output);
    if (span->centres)
        return span->centres[number];
    return span->start + (double)(2 * number + 1) * (span->stop - span->start) / (double)(2 * span->length);
}

// floor(), which is a call on plain x86-64.
INLINE ptrdiff_t round_down(double value) {
    const ptrdiff_t whole = (ptrdiff_t)value;
    return whole - ((double)whole > value);
}

// The pixels that a tap may be, in the whole source, are [lowest_tap, taps_end).
INLINE ptrdiff_t lowest_tap(const ResizeAxis *axis) { return axis->span.fills_before ? PTRDIFF_MIN : 0; }
INLINE ptrdiff_t taps_end(const ResizeAxis *axis) { return axis->span.fills_after ? PTRDIFF_MAX : axis->size; }

// ---- Nearest

static void fill_nearest(TapTable *table, const ResizeAxis *axis) {
    const pyacl_span *span = &axis->span;
    const bool fits_integers = (span->stop - span->start) * (double)span->length <= 0x1p61;
    if (!steps_from_a_pixel_edge(axis) || !is_whole(span->stop) || !fits_integers) {
        for (ptrdiff_t i = 0; i < table->outputs; i++) {
            const ptrdiff_t tap = round_down(centre_of(axis, table->first_output + i));
            table->ranges[i] = (TapRange){.first = min_of(tap, taps_end(axis) - 1), .count = 1};
        }
        return;
    }
    // start + (2i + 1) * extent / (2 * length) in integers, as a quotient and a remainder that step along.
    const int64_t extent = (int64_t)span->stop - (int64_t)span->start, divisor = 2 * span->length;
    const ptrdiff_t lowest = axis->descends ? table->outputs - 1 : 0, direction = axis->descends ? -1 : 1;
    const int64_t numerator = (2 * number_of(axis, table->first_output + lowest) + 1) * extent;
    const int64_t whole_step = 2 * extent / divisor, part_step = 2 * extent % divisor;
    int64_t tap = (int64_t)span->start + numerator / divisor, part = numerator % divisor;
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        table->ranges[lowest + direction * i] = (TapRange){.first = tap, .count = 1};
        part += part_step;
        const bool carries = part >= divisor;
        tap += whole_step + carries;
        part -= carries ? divisor : 0;
    }
}

// ---- Weights

// Before any edge rule, and before the weights are made to sum to one.
INLINE double weight_at(const ResizeAxis *axis, double distance) {
    double weight;
    if (axis->filter.kind == AREA_FILTER) { // the overlap, as a share of the shorter of pixel and footprint
        const double overlap = (axis->reach - fabs(distance)) * (axis->scale < 1 ? 1 / axis->scale : 1);
        weight = overlap < 0 ? 0 : overlap < 1 ? overlap : 1;
    } else {
        weight = filter_weight(&axis->filter, distance * (1 / axis->stretch));
    }
    return fabs(weight) > NEGLIGIBLE ? weight : 0;
}

INLINE double raw_weight(const ResizeAxis *axis, double centre, ptrdiff_t tap) {
    return weight_at(axis, (double)tap + 0.5 - centre);
}

// The raw weights of a range of taps.
INLINE void raw_weights(const ResizeAxis *axis, double centre, TapRange taps, double *weights) {
    if (axis->filter.kind != LANCZOS_FILTER) {
        for (ptrdiff_t i = 0; i < taps.count; i++)
            weights[i] = raw_weight(axis, centre, taps.first + i);
        return;
    }
    for (ptrdiff_t i = 0; i < taps.count; i++)
        weights[i] = ((double)(taps.first + i) + 0.5 - centre) * (1 / axis->stretch);
    weigh_by_lanczos(weights, taps.count, axis->filter.taps / 2);
    for (ptrdiff_t i = 0; i < taps.count; i++)
        weights[i] = fabs(weights[i]) > NEGLIGIBLE ? weights[i] : 0;
}

// The taps within reach of `centre`, wherever the image ends.
INLINE TapRange reached_taps(const ResizeAxis *axis, double centre) {
    return (TapRange){.first = round_down(centre - axis->reach + 0.5), .count = unclipped_taps(axis)};
}

INLINE TapRange inside_image(const ResizeAxis *axis, TapRange range) {
    const ptrdiff_t first = clamp(range.first, lowest_tap(axis), taps_end(axis) - 1);
    const ptrdiff_t end = clamp(range.first + range.count, first + 1, taps_end(axis));
    return (TapRange){.first = first, .count = end - first};
}

static NOINLINE void add_beyond_edges(const ResizeAxis *axis, double centre, TapRange inside, double *weights) {
    const TapRange reached = reached_taps(axis, centre);
    for (ptrdiff_t tap = reached.first; tap < inside.first; tap++)
        weights[0] += raw_weight(axis, centre, tap);
    for (ptrdiff_t tap = inside.first + inside.count; tap < reached.first + reached.count; tap++)
        weights[inside.count - 1] += raw_weight(axis, centre, tap);
}

INLINE TapRange weigh_output(const ResizeAxis *axis, double centre, double *weights) {
    const TapRange reached = reached_taps(axis, centre), inside = inside_image(axis, reached);
    raw_weights(axis, centre, inside, weights);
    if (axis->repeats_edge && inside.count < reached.count)
        add_beyond_edges(axis, centre, inside, weights);

    ptrdiff_t first = 0, end = inside.count;
    while (end > 1 && weights[end - 1] == 0)
        end--;
    while (first < end - 1 && weights[first] == 0)
        first++;
    const TapRange range = {.first = inside.first + first, .count = end - first};
    if (range.count == 1) {
        weights[0] = 1;
        return range;
    }
    double total = 0;
    for (ptrdiff_t i = first; i < end; i++)
        total += weights[i];
    const double share = 1 / total;
    for (ptrdiff_t i = 0; i < range.count; i++)
        weights[i] = weights[first + i] * share;
    return range;
}

// A filter that is not stretched needs none of the steps above, away from the edges and from the centres of pixels.
INLINE TapRange weigh_plainly(const ResizeAxis *axis, double centre, double *weights) {
    const double margin = 1e-4; // beyond which no weight is negligible
    const int taps = axis->filter.taps;
    const ptrdiff_t left = (ptrdiff_t)(centre - 0.5), first = left - taps_before(taps);
    const double fraction = centre - 0.5 - (double)left;
    if (!(fraction > margin && fraction < 1 - margin && first >= 0 && first + taps <= axis->size))
        return weigh_output(axis, centre, weights);
    if (axis->filter.kind == TENT_FILTER) { // both taps are within reach
        weights[0] = 1 - fraction;
        weights[1] = 1 - weights[0];
    } else {
        UNROLL_BY_4 for (int tap = 0; tap < taps; tap++) weights[tap] =
            filter_weight(&axis->filter, tap - taps_before(taps) - fraction);
    }
    return (TapRange){.first = first, .count = taps};
}

// The same for a stretched tent, of whose taps only the last can lack a weight. Whether it does follows no pattern
// that a processor could learn, so nothing branches on it.
INLINE TapRange weigh_wide_tent(const ResizeAxis *axis, double centre, double *weights) {
    const TapRange reached = reached_taps(axis, centre);
    if (reached.first < 0 || reached.first + reached.count > axis->size)
        return weigh_output(axis, centre, weights);
    const ptrdiff_t last = reached.count - 1;
    double total = 0, position = (double)reached.first + 0.5;
    for (ptrdiff_t i = 0; i < last; i++, position++) {
        weights[i] = 1 - fabs((position - centre) * (1 / axis->stretch));
        total += weights[i];
    }
    if (!(weights[0] > NEGLIGIBLE && weights[last - 1] > NEGLIGIBLE))
        return weigh_output(axis, centre, weights);
    const double last_weight = 1 - fabs((position - centre) * (1 / axis->stretch));
    const int counts = last_weight > NEGLIGIBLE;
    weights[last] = last_weight * counts;
    const double share = 1 / (total + weights[last]);
    for (ptrdiff_t i = 0; i <= last; i++)
        weights[i] *= share;
    return (TapRange){.first = reached.first, .count = last + counts};
}

// `axis` is a copy, so that the loop keeps its fields in registers, and the filter's kind and taps are constants in it.
INLINE void fill_weighted(TapTable *table, ResizeAxis axis, FilterKind kind, int taps) {
    axis.filter.kind = kind;
    axis.filter.taps = taps;
    const bool is_plain = (kind == TENT_FILTER || kind == KEYS_FILTER) && axis.stretch == 1;
    const ptrdiff_t first = table->first_output, outputs = table->outputs;
    // One loop that did both would be a single long chain of dependent steps for each output.
    for (ptrdiff_t i = 0; i < outputs; i++)
        table->weights[i * axis.taps] = centre_of(&axis, first + i);
    for (ptrdiff_t i = 0; i < outputs && is_plain; i++)
        table->ranges[i] = weigh_plainly(&axis, table->weights[i * axis.taps], table->weights + i * axis.taps);
    for (ptrdiff_t i = 0; i < outputs && !is_plain; i++) {
        double *weights = table->weights + i * axis.taps;
        table->ranges[i] = kind == TENT_FILTER ? weigh_wide_tent(&axis, weights[0], weights)
                                               : weigh_output(&axis, weights[0], weights);
    }
}

void fill_tap_table(TapTable *table, const ResizeAxis *axis, ptrdiff_t first_output, ptrdiff_t outputs) {
    assert(outputs >= 1 && outputs <= table_capacity(axis));
    table->first_output = first_output;
    table->outputs = outputs;
    if (axis->filter.kind == NEAREST_FILTER)
        fill_nearest(table, axis);
    else if (axis->filter.kind == TENT_FILTER || axis->filter.kind == LABEL_FILTER)
        fill_weighted(table, *axis, TENT_FILTER, 2);
    else if (axis->filter.kind == KEYS_FILTER)
        fill_weighted(table, *axis, KEYS_FILTER, 4);
    else if (axis->filter.kind == AREA_FILTER)
        fill_weighted(table, *axis, AREA_FILTER, 2);
    else
        fill_weighted(table, *axis, LANCZOS_FILTER, axis->filter.taps);

    for (ptrdiff_t i = 0; i < outputs && axis->origin; i++)
        table->ranges[i].first -= axis->origin;
    ptrdiff_t first = PTRDIFF_MAX, end = PTRDIFF_MIN, most_taps = 1;
    for (ptrdiff_t i = 0; i < outputs; i++) {
        const TapRange range = table->ranges[i];
        first = min_of(first, range.first);
        end = max_of(end, range.first + range.count);
        most_taps = max_of(most_taps, range.count);
    }
    table->all = (TapRange){.first = first, .count = end - first};
    table->most_taps = (int)most_taps;
}

// ---- Long filters

// The sum of the raw weights of taps [first, end), between which the filter is smooth. Gauss's rule for sums takes two
// points for each run of taps, and is exact for cubics. Lanczos's filter needs many runs to be as good as one.
static double smooth_total(const ResizeAxis *axis, double centre, ptrdiff_t first, ptrdiff_t end) {
    enum { LANCZOS_RUNS = 512 }; // the error falls with the fourth power of this, to under 1e-12
    const ptrdiff_t runs = axis->filter.kind == LANCZOS_FILTER ? LANCZOS_RUNS : 1;
    const ptrdiff_t run = ceil_div(end - first, runs);
    double total = 0;
    for (ptrdiff_t tap = first; tap < end; tap += run) {
        const double count = (double)min_of(run, end - tap), spread = sqrt((count * count - 1) / 12);
        const double middle = (double)tap + count / 2 - centre;
        total += (weight_at(axis, middle - spread) + weight_at(axis, middle + spread)) * count / 2;
    }
    return total;
}

// The same for any taps. A box may reach so far into the fill that they cannot be visited one by one.
static double total_weight(const ResizeAxis *axis, double centre, ptrdiff_t first, ptrdiff_t end) {
    const bool is_area = axis->filter.kind == AREA_FILTER;
    const double flat = axis->reach - 1, area_knots[] = {-axis->reach, -flat, flat, axis->reach};
    const int knots = is_area ? 4 : axis->filter.taps + 1;
    double total = 0;
    for (int k = 0; k < knots; k++) {
        const double knot = is_area ? area_knots[k] : k * axis->stretch - axis->reach;
        const ptrdiff_t next = clamp(round_down(centre + knot + 0.5), first, end);
        total += k > 0 ? smooth_total(axis, centre, first, next) : 0;
        first = next;
    }
    return total;
}

INLINE double long_weight(const ResizeAxis *axis, double centre, ptrdiff_t tap) {
    if (tap < 0)
        return total_weight(axis, centre, min_of(reached_taps(axis, centre).first, 0), 0);
    if (tap >= axis->size)
        return total_weight(axis, centre, axis->size, PTRDIFF_MAX);
    return raw_weight(axis, centre, tap);
}

TapRange long_range(const ResizeAxis *axis, ptrdiff_t output) {
    enum { TELLING_TAPS = 3 }; // of the fill: if none of so many has a weight, the filter has ended
    const double centre = centre_of(axis, output);
    const TapRange inside = inside_image(axis, reached_taps(axis, centre));
    const ptrdiff_t lowest = -TELLING_TAPS, highest = axis->size - 1 + TELLING_TAPS;
    ptrdiff_t first = clamp(inside.first, lowest, highest);
    ptrdiff_t last = clamp(inside.first + inside.count - 1, lowest, highest);
    while (last > first && raw_weight(axis, centre, last) == 0)
        last--;
    while (last > first && raw_weight(axis, centre, first) == 0)
        first++;
    first = clamp(first, -1, axis->size);
    return (TapRange){.first = first - axis->origin, .count = clamp(last, -1, axis->size) + 1 - first};
}

void long_weights(const ResizeAxis *axis, ptrdiff_t output, TapRange some, double *weights) {
    assert(!axis->repeats_edge);
    const ResizeAxis copy = *axis; // which the stores below cannot change
    const double centre = centre_of(axis, output);
    const ptrdiff_t first = some.first + axis->origin, last = first + some.count - 1;
    raw_weights(&copy, centre, (TapRange){.first = first, .count = some.count}, weights);
    weights[0] = long_weight(axis, centre, first);
    weights[some.count - 1] = long_weight(axis, centre, last);
}

// ---- Fixed point

// At an edge, where half of the filter is dropped, a weight is about 2 / stretch.
int weight_bits(const ResizeAxis *axis, int most) {
    int bits = PLAIN_WEIGHT_BITS;
    for (double stretch = axis->stretch; stretch >= 4 && bits < most; stretch /= 2)
        bits++;
    return bits;
}
