// Where the finished rows of a tile go: straight to the output if it is plain and packed, or else to a buffer, which
// the writer empties a few rows at a time.
#pragma once

#include "image/writer.h"
#include "resize/job.h"

enum { RESULT_BYTES = ROW_BYTES + 8 * WIDEST_STEP }; // a short row is written as if it had WIDEST_STEP values

typedef struct ResultRows ResultRows;

// Takes the rows that are held, as a packed image, in place of the writer.
typedef void ResultTaker(const ResultRows *rows, const pyacl_images *block);

struct ResultRows {
    const ResizeJob *job;
    const ChannelPass *pass;
    uint8_t *buffer; // RESULT_BYTES
    WriterScratch *writer;
    Region held;                   // the part of the output that is in the buffer; the next row is just below it
    ptrdiff_t row_bytes, capacity; // of no rows, if they go straight to the output
    uint8_t *next;
    ResultTaker *taker;
};

// Begins at the top of `place`. `taker` is NULL for the writer.
void open_result_rows(ResultRows *rows, Region place, ResultTaker *taker);

INLINE bool writes_directly(const ResultRows *rows) { return rows->capacity == 0; }

// Room for the next row, packed and of the job's value_type.
INLINE uint8_t *next_result_row(const ResultRows *rows) { return rows->next; }

// Takes the row that has been written there.
void keep_result_row(ResultRows *rows);

// Goes back, so that the last `count` rows can be made again.
void take_back_result_rows(ResultRows *rows, ptrdiff_t count);

void flush_result_rows(ResultRows *rows);
