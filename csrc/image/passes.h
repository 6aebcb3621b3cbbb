// An engine takes a source's channels in passes. Planes go one by one; other channels together, up to a limit.
#pragma once

#include "image/source.h"

typedef struct {
    ptrdiff_t channels, count;
    bool per_rule; // each pass makes one output channel, from the source channel that it wants
} Passes;

INLINE Passes plan_passes(const Source *source, const pyacl_output *output, ptrdiff_t most_channels) {
    const pyacl_images *from = &source->images, *to = &output->images;
    const bool planes = stores_planes(source) && to->pixel_stride == to->item_bytes;
    const bool rules_span_passes = output->rules && from->channels > most_channels;
    const ptrdiff_t channels = planes || rules_span_passes ? 1 : min_of(from->channels, most_channels);
    const bool per_rule = output->rules && channels < from->channels;
    return (Passes){.channels = channels,
                    .count = per_rule ? to->channels : ceil_div(from->channels, channels),
                    .per_rule = per_rule};
}

// The first source channel of a pass.
INLINE ptrdiff_t first_channel(Passes passes, ptrdiff_t index, const pyacl_output *output) {
    return passes.per_rule ? output->rules[index].source : index * passes.channels;
}

// The channels that one pass reads and writes. It points into itself, so it must stay where it is.
typedef struct {
    Source source;
    pyacl_output output;
    ptrdiff_t first_channel; // of the whole source
    pyacl_channel_rule only_rule;
} ChannelPass;

INLINE void begin_pass(Passes passes, ptrdiff_t index, const Source *source, const pyacl_output *output,
                       ChannelPass *pass) {
    pass->first_channel = first_channel(passes, index, output);
    const ptrdiff_t channels = min_of(passes.channels, source->images.channels - pass->first_channel);
    pass->source = source_channels(source, pass->first_channel, channels);
    pass->output = *output;
    if (!output->rules || passes.per_rule)
        pass->output.images = channels_of(output->images, index * passes.channels, channels);
    if (passes.per_rule) {
        pass->only_rule = output->rules[index];
        pass->only_rule.source = 0;
        pass->output.rules = &pass->only_rule;
    }
}
