// What the host sends. A program is job.cl, locate.cl, pixels.cl and sample.cl in that order, and these macros say
// which kind of job it serves:
//   TRANSFORM             AFFINE, PROJECTIVE, MAPS or FIXED_POINT_MAPS
//   MATRIX_PER_IMAGE      matrices come in a buffer, not in the Job
//   READ_X, READ_Y        the readers of two maps, from locate.cl
//   LINEAR                or else nearest
//   SOURCE, TARGET        UCHAR, CHAR, HALF or FLOAT; CONVERT says that Job.rules lead from one to the other
//   SOURCE_CHANNELS, TARGET_CHANNELS, SOURCE_ORDER, TARGET_ORDER
//   SOURCE_VECTOR         elements per load: 1, or a whole aligned pixel
//   TARGET_VECTOR         elements per store: 1, 2 or 4
//   Index                 int or long, for offsets within one image
//   RUN                   a work-item makes four pixels, in runs of this many that lie GROUP_HEIGHT rows apart
//   GROUP_WIDTH, GROUP_HEIGHT

// Pairs of floats and the bytes of to_tensor both need each product rounded. Fused operations are written as fma.
#pragma OPENCL FP_CONTRACT OFF

#define AFFINE 0
#define PROJECTIVE 1
#define MAPS 2
#define FIXED_POINT_MAPS 3

#define UCHAR 0
#define CHAR 1
#define HALF 2
#define FLOAT 3

#define STRIDED 0
#define PLANAR 1 // the pixel stride is 1
#define PACKED 2 // the channel stride is 1, and pixels follow each other

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define LANE(vector, i) ((i) == 0 ? (vector).s0 : (i) == 1 ? (vector).s1 : (i) == 2 ? (vector).s2 : (vector).s3)

#define ROWS (4 / RUN)
#define Index4 JOIN(Index, 4)
#define as_indices JOIN(convert_, Index4)

enum { CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP };

// In elements.
typedef struct {
    long offset, image, row, pixel, channel;
} Strides;

// One axis of the source. The period is 0 for a border that does not repeat.
typedef struct {
    int length, border, period;
} Axis;

// a*u + b*v + c in units of 2^-32. The floats hold what rounding a and b left over.
typedef struct {
    long a, b, c;
    float a_rest, b_rest;
} FixedRow;

// The unevaluated sum of two floats, with about 47 bits.
typedef struct {
    float high, low;
} Pair;

typedef struct {
    Pair a, b, c;
} PairRow;

typedef union {
    FixedRow affine[2];
    PairRow projective[3];
} Matrix;

// A target channel is source channel `source`, times `scale`, plus `offset`.
typedef struct {
    int source;
    float scale, offset;
} Rule;

typedef struct {
    Strides source, target, map_x, map_y;
    Matrix matrix;
    Axis x, y;
    int width, height; // of the target
    int relative;
    float fill[4];
    Rule rules[4];
    int padding; // to a multiple of 8 bytes, since compilers disagree on whether a struct's size counts unnamed padding
} Job;
