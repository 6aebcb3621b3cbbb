// The inverse of a 3x3 matrix: its adjugate over its determinant.
#include "api/runtime.h"
#include "api/warp.h"
#include "base/numbers.h"

enum { SAFE_EXPONENT = 64 }; // products of three such entries stay in range

// Scaling a row by a power of two loses nothing. An affine matrix's offsets do not enter the determinant.
static int row_exponent(const double *row, bool ignores_offset) {
    int exponent;
    frexp(fmax(fmax(fabs(row[0]), fabs(row[1])), ignores_offset ? 0 : fabs(row[2])), &exponent);
    return magnitude(exponent) > SAFE_EXPONENT ? exponent : 0;
}

static double scaled_down(double value, int exponent) { return exponent ? ldexp(value, -exponent) : value; }

static NOINLINE bool invert(const double matrix[9], double inverse[9]) {
    const bool affine = matrix[6] == 0 && matrix[7] == 0;
    double m[3][3], cofactors[3][3];
    int exponents[3];
    for (int i = 0; i < 3; i++) {
        exponents[i] = row_exponent(matrix + 3 * i, affine && i < 2);
        for (int j = 0; j < 3; j++)
            m[i][j] = scaled_down(matrix[3 * i + j], exponents[i]);
    }
    double determinant = 0, size_of_terms = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const double plus = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3];
            const double minus = m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
            cofactors[i][j] = plus - minus;
            if (i == 2) {
                determinant += m[i][j] * cofactors[i][j];
                size_of_terms += fabs(m[i][j]) * (fabs(plus) + fabs(minus));
            }
        }
    }
    // A determinant within the rounding error of its own terms counts as zero.
    bool regular = fabs(determinant) > size_of_terms * 0x1p-51;
    for (int i = 0; i < 9 && regular; i++) {
        inverse[i] = scaled_down(cofactors[i % 3][i / 3] / determinant, exponents[i % 3]);
        regular = isfinite(inverse[i]);
    }
    return regular;
}

bool pyacl_invert(const double matrix[9], double inverse[9]) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const bool regular = invert(matrix, inverse);
    pyacl_restore_float_mode(float_mode);
    return regular;
}
