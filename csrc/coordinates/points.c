// transform_points and transform_boxes. Rows that are not dense doubles go through a buffer, a piece at a time.
#include "api/points.h"
#include "base/pool.h"
#include "base/routes.h"
#include "coordinates/points.h"
#include "image/views.h"

enum { BUFFERED_ROWS = 256 }; // 8 KiB of boxes, which stay in L1

typedef struct {
    pyacl_moving call;
    MoveRows *kernel;
    bool buffered;
} Moving;

static bool holds_dense_doubles(const pyacl_images *rows) {
    const uintptr_t starts = (uintptr_t)rows->data | (uintptr_t)rows->image_stride;
    return rows->type == PYACL_F64 && !rows->swapped && has_packed_pixels(rows) && starts % sizeof(double) == 0;
}

INLINE void widen_as(const pyacl_images *rows, pyacl_type type, double *restrict wide) {
    const pyacl_images piece = *rows;
    if (has_packed_pixels(&piece) && !piece.swapped) { // a loop that compilers turn into vector code
        for (ptrdiff_t i = 0; i < piece.width * piece.channels; i++)
            wide[i] = load_number(piece.data + i * type_bytes(type), type);
        return;
    }
    for (ptrdiff_t c = 0; c < piece.channels; c++) {
        const uint8_t *column = piece.data + c * piece.channel_stride;
        for (ptrdiff_t i = 0; i < piece.width; i++)
            wide[i * piece.channels + c] = load_ordered(column + i * piece.pixel_stride, type, piece.swapped);
    }
}

static void widen(const pyacl_images *piece, double *wide) {
#define WIDEN(type) widen_as(piece, type, wide)
    SWITCH_TYPES(piece->type, WIDEN)
}

// Items count the rows of all images.
static void move_range(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Moving *job = argument;
    const pyacl_moving *call = &job->call;
    const ptrdiff_t per_image = call->rows.width;
    Region place = {.image = begin / per_image, .x = begin % per_image, .height = 1};
    for (ptrdiff_t done = begin; done < end; done += place.width) {
        place.width = min_of(min_of(end - done, per_image - place.x), job->buffered ? BUFFERED_ROWS : per_image);
        const pyacl_images piece = crop(&call->rows, place);
        if (job->buffered)
            widen(&piece, scratch);
        job->kernel(call->matrices + place.image * call->matrix_stride, job->buffered ? scratch : piece.data,
                    place.width, call->moved + done * piece.channels);
        place.x += place.width;
        if (place.x == per_image) {
            place.x = 0;
            place.image++;
        }
    }
}

// Makes one image of images that share a matrix and follow each other, such as OpenCV's (N, 1, 2).
static void join_images(pyacl_moving *call) {
    pyacl_images *rows = &call->rows;
    if (call->matrix_stride != 0 || (rows->width > 1 && rows->image_stride != rows->width * rows->pixel_stride))
        return;
    if (rows->width == 1)
        rows->pixel_stride = rows->image_stride;
    rows->width *= rows->count;
    rows->count = 1;
}

bool pyacl_move(const pyacl_moving *moving) {
    assert(moving->rows.height == 1 && (moving->rows.channels == 2 || moving->rows.channels == 4));
    const PointKernels *kernels = &point_kernels[active_isa()];
    const bool boxes = moving->rows.channels == 4;
    Moving job = {.call = *moving, .kernel = boxes ? kernels->boxes : kernels->points};
    join_images(&job.call);
    job.buffered = !holds_dense_doubles(&job.call.rows);
    note_route(job.buffered ? "coordinates.buffered_rows" : "coordinates.dense_rows");
    const ptrdiff_t count = moving->rows.count * moving->rows.width;
    const double nanoseconds_per_row = boxes ? 4 : 1;
    return parallel_for(move_range, &job, count, (double)count * nanoseconds_per_row);
}
