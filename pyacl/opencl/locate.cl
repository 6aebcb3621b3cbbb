// From matrices and maps to cells and fractions, without float64. Vectors hold the four pixels of a work-item.

#define FAR (1 << 30) // twice the longest side, so that a cell beyond it stays outside when an offset is added
#define NOWHERE INT_MIN
#define ALMOST_ONE 0x1.fffffep-1f

// Where the pixels lie, from the first.
#define ACROSS ((int4)(0, 1, 2, 3) % RUN)
#define DOWN ((int4)(0, 1, 2, 3) / RUN * GROUP_HEIGHT)

// A coordinate is cell + fraction.
typedef struct {
    int4 cell;
    float4 fraction;
} Places;

INLINE Places places(int4 cell, float4 fraction) {
    const Places result = {cell, fraction};
    return result;
}

// A cell that reads the same pixels as mantissa * 2^exponent.
static int far_cell(long mantissa, int exponent, int period) {
    if (!period)
        return ((int)(mantissa >> 63) | 1) * FAR; // its sign; Mesa 22.3 miscompiles `mantissa < 0` here
    for (mantissa %= period; exponent > 0; exponent--)
        mantissa = 2 * mantissa % period;
    return (int)mantissa;
}

INLINE int cell_of_long(long whole, int period) { return abs(whole) < FAR ? (int)whole : far_cell(whole, 0, period); }

// For |x| < 2^31. The fraction is rounded only just below zero.
INLINE Places split(float4 x) {
    const int4 truncated = convert_int4(x);
    const float4 rest = x - convert_float4(truncated), fraction = rest < 0 ? rest + 1 : rest;
    return places(truncated + (rest < 0), fraction < ALMOST_ONE ? fraction : ALMOST_ONE); // true is -1
}

// Returns `cell` unless x is far or not finite.
static __attribute__((noinline)) int cell_if_far(int cell, float x, int period) {
    const int exponent = (as_int(x) >> 23 & 0xFF) - 150, mantissa = (as_int(x) & 0x7FFFFF) | 0x800000;
    return fabs(x) < FAR ? cell : isfinite(x) ? far_cell(x < 0 ? -mantissa : mantissa, exponent, period) : NOWHERE;
}

// Replaces the places of the lanes of x that are not `near`.
INLINE Places with_far(Places found, int4 near, float4 x, int period) {
    if (all(near))
        return found;
    return places((int4)(cell_if_far(found.cell.s0, x.s0, period), cell_if_far(found.cell.s1, x.s1, period),
                         cell_if_far(found.cell.s2, x.s2, period), cell_if_far(found.cell.s3, x.s3, period)),
                  near ? found.fraction : 0);
}

INLINE Places places_of_floats(float4 x, int period) {
    const int4 near = fabs(x) < (float)FAR;
    return with_far(split(near ? x : 0), near, x, period);
}

// ---- Maps

#if TRANSFORM == MAPS || TRANSFORM == FIXED_POINT_MAPS

#define GATHER(type, map, i)                                                                                           \
    (type##4)(((global const type *)map)[i.s0], ((global const type *)map)[i.s1], ((global const type *)map)[i.s2],    \
              ((global const type *)map)[i.s3])

INLINE Places read_float32(global const void *map, Index4 i, int period) {
    return places_of_floats(GATHER(float, map, i), period);
}

INLINE Places read_float16(global const void *map, Index4 i, int period) {
    const ushort4 bits = GATHER(ushort, map, i);
    return places_of_floats(vload_half4(0, (private const half *)&bits), period);
}

// Returns the cell and the bits of the fraction, which is cut so that it reaches no half or one from below.
static int2 decode_float64(long bits, int period) {
    const int biased = (int)(bits >> 52) & 0x7FF, exponent = biased - 1075;
    const long magnitude = (bits & 0xFFFFFFFFFFFFFL) | (long)(biased != 0) << 52;
    const long mantissa = bits < 0 ? -magnitude : magnitude;
    if (exponent >= 0)
        return (int2)(biased == 0x7FF ? NOWHERE : far_cell(mantissa, exponent, period), 0);
    // Below 2^-10, the bits under 2^-62 go, but for one that says that there were some.
    const int shift = min(-exponent, 62);
    const long kept = shift == -exponent ? mantissa : mantissa >> min(-exponent - 62, 63) | (mantissa != 0);
    const float fraction = convert_float_rtz((ulong)kept << (64 - shift)) * 0x1p-64f;
    return (int2)(cell_of_long(kept >> shift, period), as_int(fraction));
}

INLINE Places read_float64(global const void *map, Index4 i, int period) {
    const long4 bits = GATHER(long, map, i);
    const int8 decoded = (int8)(decode_float64(bits.s0, period), decode_float64(bits.s1, period),
                                decode_float64(bits.s2, period), decode_float64(bits.s3, period));
    return places(decoded.even, as_float4(decoded.odd));
}

INLINE Places places_of_longs(long4 x, int period) {
    return places((int4)(cell_of_long(x.s0, period), cell_of_long(x.s1, period), cell_of_long(x.s2, period),
                         cell_of_long(x.s3, period)),
                  0);
}

#define read_int8(map, i, period) places_of_longs(convert_long4(GATHER(char, map, i)), period)
#define read_uint8(map, i, period) places_of_longs(convert_long4(GATHER(uchar, map, i)), period)
#define read_int16(map, i, period) places_of_longs(convert_long4(GATHER(short, map, i)), period)
#define read_uint16(map, i, period) places_of_longs(convert_long4(GATHER(ushort, map, i)), period)
#define read_int32(map, i, period) places_of_longs(convert_long4(GATHER(int, map, i)), period)
#define read_uint32(map, i, period) places_of_longs(convert_long4(GATHER(uint, map, i)), period)
#define read_int64(map, i, period) places_of_longs(GATHER(long, map, i), period)

INLINE Index4 map_indices(Strides map, int image, int4 u, int4 v) {
    return (Index)(map.offset + image * map.image) + as_indices(v) * (Index)map.row + as_indices(u) * (Index)map.pixel;
}

// Each `locate` finds the places of the work-item whose first pixel is (u0, v0).
INLINE void locate(const Job *job, global const void *first, global const void *second, int image, int u0, int v0,
                   Places *x, Places *y) {
    const int4 u = min(u0 + ACROSS, (int4)(job->width - 1)), v = min(v0 + DOWN, (int4)(job->height - 1));
    const Index4 at_x = map_indices(job->map_x, image, u, v), at_y = map_indices(job->map_y, image, u, v);
#if TRANSFORM == MAPS
    *x = READ_X(first, at_x, job->x.period);
    *y = READ_Y(second, at_y, job->y.period);
#else
    const Index4 at_rows = at_x + (Index)job->map_x.channel;
    const int4 fractions = convert_int4(GATHER(ushort, second, at_y));
    *x = places(convert_int4(GATHER(short, first, at_x)), convert_float4(fractions & 31) * 0x1p-5f);
    *y = places(convert_int4(GATHER(short, first, at_rows)), convert_float4(fractions >> 5 & 31) * 0x1p-5f);
#endif
    if (job->relative)
        x->cell += u & (x->cell != NOWHERE), y->cell += v & (y->cell != NOWHERE);
}

// ---- Affine matrices whose coordinates stay under 2^30, in 32.32 fixed point

#elif TRANSFORM == AFFINE

// The sum is within 2^-25. Rounding it to 23 bits of fraction makes a nearly whole coordinate whole.
INLINE Places locate_along(FixedRow row, int u0, int v0) {
    const long rests = (int)fma(row.a_rest, (float)u0, row.b_rest * (float)v0);
    const long start = row.a * u0 + row.b * v0 + row.c + rests + (1 << 8);
    const ulong4 sums = (ulong)start + ((ulong)row.a * convert_ulong4(ACROSS) + (ulong)row.b * convert_ulong4(DOWN));
    return places(as_int4(convert_uint4(sums >> 32)), as_float4(convert_uint4(sums) >> 9 | 0x3F800000u) - 1);
}

INLINE void locate(const Job *job, global const void *first, global const void *second, int image, int u0, int v0,
                   Places *x, Places *y) {
    const Matrix matrix = MATRIX_PER_IMAGE ? ((global const Matrix *)first)[image] : job->matrix;
    *x = locate_along(matrix.affine[0], u0, v0), *y = locate_along(matrix.affine[1], u0, v0);
}

// ---- Every other matrix, in pairs of floats

#else

typedef struct {
    float4 high, low;
} Pairs;

INLINE Pairs pairs(float4 high, float4 low) {
    const Pairs result = {high, low};
    return result;
}

// Knuth's two-sum: exactly a + b.
INLINE Pairs exact_sum(float4 a, float4 b) {
    const float4 sum = a + b, b_part = sum - a;
    return pairs(sum, (a - (sum - b_part)) + (b - b_part));
}

// a*n + b
INLINE Pairs multiply_add(Pair a, int4 n, Pairs b) {
    const float4 high = convert_float4(n), low = convert_float4(n - convert_int4(high)), product = a.high * high;
    const float4 rest = fma((float4)a.high, low, fma((float4)a.low, high, fma((float4)a.high, high, -product)));
    const Pairs sum = exact_sum(product, b.high);
    return pairs(sum.high, sum.low + (rest + b.low));
}

// The term that the pixels share comes first, so that a GPU computes it once.
INLINE Pairs row_sums(PairRow row, int4 u, int4 v) {
    const Pairs constant_term = pairs(row.c.high, row.c.low);
    if (RUN == 1)
        return multiply_add(row.b, v, multiply_add(row.a, u, constant_term));
    return multiply_add(row.a, u, multiply_add(row.b, v, constant_term));
}

// A rounded quotient, corrected by its remainder. Within `snap` of a whole number, or for nearest of a half, it is
// that number: `snap` is above the arithmetic's error and below the bound of 2^-12.
INLINE Places places_of_quotients(Pairs numerator, Pairs denominator, float4 reciprocal, int period) {
    const float4 quotient = numerator.high * reciprocal;
    const float4 remainder =
        fma(-quotient, denominator.low, fma(-quotient, denominator.high, numerator.high)) + numerator.low;
    const int4 near = fabs(quotient) < (float)FAR, whole = convert_int4(near ? quotient : 0);
    const float4 snap = fabs(quotient) * 0x1p-43f + 0x1p-21f;
    const float4 rest = fma(remainder, reciprocal, quotient - convert_float4(whole)) + snap;
    Places found = split(fabs(rest) < FAR / 4.0f ? rest : 0);
    found.cell += whole;
    if (LINEAR)
        found.fraction = found.fraction > 2 * snap ? found.fraction - snap : 0;
    return with_far(found, near, quotient > FLT_MAX ? FLT_MAX : quotient < -FLT_MAX ? -FLT_MAX : quotient, period);
}

INLINE void locate(const Job *job, global const void *first, global const void *second, int image, int u0, int v0,
                   Places *x, Places *y) {
    const Matrix matrix = MATRIX_PER_IMAGE ? ((global const Matrix *)first)[image] : job->matrix;
    const int4 u = u0 + ACROSS, v = v0 + DOWN;
    const PairRow last = matrix.projective[2];
    const Pairs sums = row_sums(last, u, v), denominator = exact_sum(sums.high, sums.low);
    // A denominator within the rounding error of its own terms is zero.
    const float4 terms = fabs(last.a.high) * convert_float4(u) + fabs(last.b.high) * convert_float4(v);
    const float4 reciprocal = fabs(denominator.high) > terms * 0x1p-45f ? 1 / denominator.high : NAN;
    *x = places_of_quotients(row_sums(matrix.projective[0], u, v), denominator, reciprocal, job->x.period);
    *y = places_of_quotients(row_sums(matrix.projective[1], u, v), denominator, reciprocal, job->y.period);
}

#endif
