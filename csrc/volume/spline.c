// The coefficients of a B-spline beyond the volume. They are worked out where they are needed, so the copy of a volume
// has no margins.
#include "volume/spline.h"

// With v for the border's value, the k-th coefficient outside is v + (edge - v) * pole^k. If the border clamps, v is
// the last sample, (outside + 4 edge + other) / 6, which comes to edge + (other - edge) / (5 + pole).
double spline_share(int64_t distance, bool clamps) {
    double left = distance < SPLINE_REACH;
    for (int64_t k = 0; k < distance && k < SPLINE_REACH; k++)
        left *= SPLINE_POLE;
    return clamps ? (1 - left) / (5 + SPLINE_POLE) : 1 - left;
}

// How one index of an axis gets its coefficients: from `edge` alone if the share is 0.
typedef struct {
    int64_t edge, other; // `other` is -1 for the fill
    double share;
} Recipe;

INLINE Recipe recipe_for(int64_t index, const BorderRule *rule) {
    const int64_t edge = rule->period ? fold_index(index, rule) : clamp(index, 0, rule->length - 1);
    if (rule->period || edge == index)
        return (Recipe){.edge = edge};
    const int64_t inward = clamp(index < 0 ? 1 : edge - 1, 0, rule->length - 1);
    return (Recipe){.edge = edge,
                    .other = rule->clamps ? inward : -1,
                    .share = spline_share(magnitude(index - edge), rule->clamps)};
}

// A share of 1 gives the fill exactly.
INLINE double mixed(double edge, double other, double share) {
    return share == 1 ? other : edge + share * (other - edge);
}

enum { PIECE = 64 }; // columns at a time

typedef struct {
    const Spline *spline;
    pyacl_type type;
    double fill;
    int width, first_inside, end_inside; // the columns between these are copied
    Recipe columns[PIECE];
} Piece;

INLINE void extend_row(const Piece *piece, const uint8_t *row, uint8_t *dst, pyacl_type type) {
    const int size = type_bytes(type), first = piece->first_inside, end = piece->end_inside;
    if (first < end)
        memcpy(dst + first * size, row + piece->columns[first].edge * size, (size_t)((end - first) * size));
    for (int x = first == 0 ? end : 0; x < piece->width; x = x + 1 == first ? end : x + 1) {
        const Recipe recipe = piece->columns[x];
        const double edge = load_number(row + recipe.edge * size, type);
        const double other = recipe.other < 0 ? piece->fill : load_number(row + recipe.other * size, type);
        store_number(dst + x * size, type, recipe.share == 0 ? edge : mixed(edge, other, recipe.share));
    }
}

// `others` is NULL for the fill.
INLINE void mix_row(const Piece *piece, uint8_t *row, const uint8_t *others, double share, pyacl_type type) {
    const double fill = piece->fill;
    for (int at = 0; at < piece->width * type_bytes(type); at += type_bytes(type))
        store_number(row + at, type,
                     mixed(load_number(row + at, type), others ? load_number(others + at, type) : fill, share));
}

// One row, from the coefficients at `from`, by the recipes of `axis` and those after it.
static void make_row(const Piece *piece, const Recipe recipes[2], int axis, const uint8_t *from, uint8_t *dst) {
    const bool single = piece->type == PYACL_F32;
    if (axis == 2) {
        single ? extend_row(piece, from, dst, PYACL_F32) : extend_row(piece, from, dst, PYACL_F64);
        return;
    }
    const Recipe recipe = recipes[axis];
    const ptrdiff_t stride = piece->spline->coefficients->strides[axis];
    make_row(piece, recipes, axis + 1, from + recipe.edge * stride, dst);
    if (recipe.share == 0)
        return;
    uint8_t room[PIECE * sizeof(double)], *others = recipe.other < 0 ? NULL : room;
    if (others)
        make_row(piece, recipes, axis + 1, from + recipe.other * stride, others);
    single ? mix_row(piece, dst, others, recipe.share, PYACL_F32)
           : mix_row(piece, dst, others, recipe.share, PYACL_F64);
}

void extend_spline(const Spline *spline, Block box, uint8_t *dst) {
    Piece piece;
    piece.spline = spline;
    piece.type = spline->coefficients->type;
    piece.fill = load_number(spline->fill, piece.type);
    const ptrdiff_t size = type_bytes(piece.type);
    for (ptrdiff_t left = 0; left < box.size[2]; left += PIECE) {
        const int64_t start = box.start[2] + left;
        piece.width = (int)min_of(PIECE, box.size[2] - left);
        piece.first_inside = (int)clamp(-start, 0, piece.width);
        piece.end_inside = (int)clamp(spline->rules[2].length - start, piece.first_inside, piece.width);
        for (int x = 0; x < piece.width; x++)
            piece.columns[x] = recipe_for(start + x, &spline->rules[2]);
        for (ptrdiff_t z = 0; z < box.size[0]; z++) {
            Recipe recipes[2] = {recipe_for(box.start[0] + z, &spline->rules[0])};
            for (ptrdiff_t y = 0; y < box.size[1]; y++) {
                recipes[1] = recipe_for(box.start[1] + y, &spline->rules[1]);
                make_row(&piece, recipes, 0, spline->coefficients->data,
                         dst + ((z * box.size[1] + y) * box.size[2] + left) * size);
            }
        }
    }
}
