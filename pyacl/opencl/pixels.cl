// Loading, blending and storing pixels. A Pixel has four lanes, and the compiler drops those beyond the channels.

#if SOURCE == UCHAR
#define Source uchar
#define as_pixel convert_uint4
typedef uint4 Pixel;
#else
#define Source float
#define as_pixel convert_float4
typedef float4 Pixel;
#endif

INLINE Index pixel_stride(Strides strides, int order, int channels) {
    return order == PACKED ? channels : order == PLANAR ? 1 : (Index)strides.pixel;
}

INLINE Index channel_stride(Strides strides, int order) { return order == PACKED ? 1 : (Index)strides.channel; }

INLINE Pixel load_pixel(global const Source *p, Index channel) {
#if SOURCE_VECTOR == 4
    return as_pixel(*(global const JOIN(Source, 4) *)p);
#elif SOURCE_VECTOR == 2
    return as_pixel((*(global const JOIN(Source, 2) *)p).xyxy);
#else
    return (Pixel)(p[0], SOURCE_CHANNELS > 1 ? p[channel] : 0, SOURCE_CHANNELS > 2 ? p[2 * channel] : 0,
                   SOURCE_CHANNELS > 3 ? p[3 * channel] : 0);
#endif
}

// ---- Blends of the taps   p q
//                           r s

#if SOURCE == UCHAR

// Fractions of 12 bits give weights that sum to 2^24, and an error under 0.5 + 2 * 255 / 2^13 = 0.57 of a level.
INLINE Pixel blend(Pixel p, Pixel q, Pixel r, Pixel s, float fx, float fy) {
    const uint right = as_uint(fx + 2048) - as_uint(2048.0f), down = as_uint(fy + 2048) - as_uint(2048.0f);
    const uint left = 4096 - right, up = 4096 - down;
    return (p * (left * up) + q * (right * up) + r * (left * down) + s * (right * down) + (1u << 23)) >> 24;
}

#define blend_carefully blend
INLINE bool is_settled(Pixel value) { return true; }

#else

// p + f * (q - p), which keeps equal taps exact.
INLINE Pixel lerp(Pixel p, Pixel q, float f) { return fma((Pixel)f, q - p, p); }

INLINE Pixel blend(Pixel p, Pixel q, Pixel r, Pixel s, float fx, float fy) {
    return lerp(lerp(p, q, fx), lerp(r, s, fx), fy);
}

// The same, also where a tap or a difference is not finite: a tap of weight zero counts for nothing.
INLINE Pixel lerp_carefully(Pixel p, Pixel q, float f) {
    return select(f == 0 ? p : p * (1 - f) + q * f, lerp(p, q, f), isfinite(q - p));
}

INLINE Pixel blend_carefully(Pixel p, Pixel q, Pixel r, Pixel s, float fx, float fy) {
    return lerp_carefully(lerp_carefully(p, q, fx), lerp_carefully(r, s, fx), fy);
}

// Given the sum of results of `blend`, false if one may differ from that of `blend_carefully`.
INLINE bool is_settled(Pixel value) {
    const float two = SOURCE_CHANNELS > 1 ? value.x + value.y : value.x;
    return isfinite(SOURCE_CHANNELS > 3 ? two + (value.z + value.w) : SOURCE_CHANNELS > 2 ? two + value.z : two);
}

#endif

// ---- Stores

#if TARGET == UCHAR
#define Target uchar
#define narrow convert_uchar_sat_rte
#elif TARGET == CHAR
#define Target char
#define narrow convert_char_sat_rte
#elif TARGET == HALF
#define Target ushort
INLINE ushort narrow(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (private half *)&bits);
    return bits;
}
#else
#define Target float
#define narrow convert_float
#endif

INLINE Target target_value(const Job *job, Pixel pixel, int channel) {
#if CONVERT
    const Rule rule = job->rules[channel];
    const float value = (float)LANE(pixel, min(rule.source, SOURCE_CHANNELS - 1)) * rule.scale + rule.offset;
    return narrow(TARGET <= CHAR && isnan(value) ? 0 : value);
#else
    return (Target)LANE(pixel, channel);
#endif
}

// Stores RUN pixels, of which `room` lie within the row. Where the host asks for vectors, all do.
INLINE void store_run(const Job *job, global Target *p, const Pixel *pixels, int room) {
    const Index pixel = pixel_stride(job->target, TARGET_ORDER, TARGET_CHANNELS);
    const Index channel = channel_stride(job->target, TARGET_ORDER);
    UNROLL for (int first = 0; first < RUN * TARGET_CHANNELS; first += TARGET_VECTOR) {
        // Elements are counted in the order that they have in memory.
#define COLUMN(n) (TARGET_ORDER == PACKED ? (n) / TARGET_CHANNELS : (n) % RUN)
#define CHANNEL(n) (TARGET_ORDER == PACKED ? (n) % TARGET_CHANNELS : (n) / RUN)
#define VALUE(n) target_value(job, pixels[COLUMN(n)], CHANNEL(n))
        global Target *element = p + COLUMN(first) * pixel + CHANNEL(first) * channel;
#if TARGET_VECTOR == 4
        *(global JOIN(Target, 4) *)element =
            (JOIN(Target, 4))(VALUE(first), VALUE(first + 1), VALUE(first + 2), VALUE(first + 3));
#elif TARGET_VECTOR == 2
        *(global JOIN(Target, 2) *)element = (JOIN(Target, 2))(VALUE(first), VALUE(first + 1));
#else
        if (COLUMN(first) < room)
            *element = VALUE(first);
#endif
    }
}
