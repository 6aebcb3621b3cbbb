// The cutoff border. A pixel is cut off where nearest would read outside the source, so every dtype and interpolation
// loses the same pixels, even those within a rounding error of the limit.
#include "coordinates/coordinates.h"

// The cells from 0 to `lack` short of the source's length, along the axes that cut off.
static Box kept_cells(const Coordinates *coordinates, int lack) {
    const BorderRule *x = &coordinates->rule_x, *y = &coordinates->rule_y;
    return (Box){.x0 = x->cuts_off ? 0 : -ENDLESS,
                 .y0 = y->cuts_off ? 0 : -ENDLESS,
                 .x1 = x->cuts_off ? x->length - lack : ENDLESS,
                 .y1 = y->cuts_off ? y->length - lack : ENDLESS};
}

void cut_off(const Coordinates *coordinates, Region tile, Positions *positions, PositionStore *store,
             CoordinateScratch *spare) {
    if (!positions->wide_x && contains(kept_cells(coordinates, 2), box_of(positions)))
        return;
    Coordinates to_nearest = *coordinates;
    to_nearest.precision = NO_FRACTION;
    begin_locating(spare);
    Positions *nearest = coordinates->kind->locate(&to_nearest, tile, spare);
    PixelSet kept;
    mark_within(coordinates, nearest, kept_cells(coordinates, 1), &kept);
    PixelSet *holes = holes_of(positions, store);
    for (int word = 0; 32 * word < positions->count; word++)
        holes->words[word] |= ~kept.words[word];
}
