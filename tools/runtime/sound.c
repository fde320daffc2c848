/* ---- Sound: from a host's samples to blocks of 20 ms at the listener's rate, as live/samples.py makes them. ----
 *
 * One thread writes blocks into a ring and another reads them, with no lock. A reset only counts up `resets`. Each of
 * the two sides sees that at its next call, and starts again. What lies between two resets is called a take.
 */

enum {
    LW_PIECE = 1024, /* the most frames that are worked on at a time */
    LW_MOST_TAPS = 2 * (LW_MAX_RATE / LW_REACH_RATE) + 1,
    LW_FILTER = 16384, /* holds every phase of the usual rates. The phases of other rates are interpolated */
    LW_SPARE = 5       /* entries that one piece and then a flush can fill */
};

typedef struct {
    enum { LW_SOUND, LW_SILENCE, LW_FLUSH } kind;
    double seconds; /* pushed before a flush */
    float samples[LW_BLOCK];
} lw_entry;

/* What both sides see. Entries are numbered from the voice's creation on. */
typedef struct {
    lw_entry *entries;
    int size;
    _Atomic uint32_t resets, take; /* the writer's numbers below are about this take */
    _Atomic uint64_t first, written, flushed; /* `flushed` is one past the latest flush */
    _Atomic double seconds;
    _Atomic uint64_t read;
    _Atomic int is_reading;
} lw_ring;

typedef struct {
    int rate, reach, phases;
    int64_t next, first;   /* the number of the next sample to make, and of the first one in `kept` */
    int count, zeros;      /* in `kept`, and of the zeros that the sound ends with */
    int filled, is_pending; /* samples in the unfinished block; whether sound has come since the last flush */
    double before;         /* seconds pushed at earlier rates */
    int64_t frames;        /* pushed at this rate */
    uint64_t freed;        /* entries before this one are known to be unused */
    float kept[LW_PIECE + LW_MOST_TAPS + LW_MAX_RATE / LW_RATE], filter[LW_FILTER];
} lw_writer;

static lw_entry *lw_entry_at(const lw_ring *ring, uint64_t number) { return &ring->entries[number % ring->size]; }

static void lw_rewind(lw_writer *writer, int early) {
    writer->next = -early;
    writer->first = lw_floor_divide_int64_t(writer->next * writer->rate, LW_RATE) - writer->reach;
    writer->zeros = writer->count = (int)-writer->first;
    memset(writer->kept, 0, writer->count * sizeof(float));
}

static void lw_design_filter(lw_writer *writer, int rate) {
    const double pi = 3.14159265358979323846, band = LW_PASSBAND * lw_minimum_double((double)LW_RATE / rate, 1);
    int reach = rate == LW_RATE ? 0 : lw_maximum_int32_t(rate / LW_REACH_RATE, LW_LEAST_REACH), taps = 2 * reach + 1;
    int phases = 1;
    while ((int64_t)phases * rate % LW_RATE && (phases + 2) * taps <= LW_FILTER) phases++;
    FOR(phase, phases + 1) {
        float *weights = writer->filter + phase * taps;
        double sum = 0;
        FOR(tap, taps) {
            double distance = tap - reach - (double)phase / phases, angle = pi * distance * band;
            double window = cos(distance * pi / 2 / (reach + 1));
            sum += weights[tap] = (float)((angle != 0 ? sin(angle) / angle : 1) * window * window + 1e-30);
        }
        FOR(tap, taps) weights[tap] = (float)(weights[tap] / sum);
    }
    writer->rate = rate, writer->reach = reach, writer->phases = phases;
}

static float lw_dot(const float *a, const float *b, int count) {
    float sum = 0;
    FOR(k, count) sum = lw_add_float(sum, a[k] * b[k]);
    return sum;
}

static void lw_resample(const lw_writer *writer, float *made, int count) {
    int64_t start = lw_floor_divide_int64_t(writer->next * writer->rate, LW_RATE);
    int taps = 2 * writer->reach + 1, part = (int)(writer->next * writer->rate - start * LW_RATE);
    const float *samples = writer->kept + (start - writer->reach - writer->first);
    if (!writer->reach) {
        memcpy(made, samples, count * sizeof(float));
        return;
    }
    FOR(k, count) {
        const float *weights = writer->filter + part * writer->phases / LW_RATE * taps;
        int between = part * writer->phases % LW_RATE;
        made[k] = lw_dot(samples, weights, taps);
        if (between) made[k] += (lw_dot(samples, weights + taps, taps) - made[k]) * between / LW_RATE;
        part += writer->rate;
        samples += part / LW_RATE, part %= LW_RATE;
    }
}

/* The number of the first sample at the listener's rate that lies at or after this one of the host's. */
static int64_t lw_converted(const lw_writer *writer, int64_t sample) {
    return -lw_floor_divide_int64_t(-sample * LW_RATE, writer->rate);
}

/* Makes the samples before `end` whose sound is all there, and passes on each block that they complete. */
static void lw_make_samples(lw_writer *writer, lw_ring *ring, int64_t end) {
    end = lw_minimum_int64_t(end, lw_converted(writer, writer->first + writer->count - writer->reach));
    while (writer->next < end) {
        lw_entry *entry = lw_entry_at(ring, ring->written);
        int count = (int)lw_minimum_int64_t(end - writer->next, LW_BLOCK - writer->filled);
        if (!writer->filled) entry->kind = LW_SILENCE;
        if (writer->zeros < writer->count) {
            if (entry->kind == LW_SILENCE) memset(entry->samples, 0, writer->filled * sizeof(float));
            lw_resample(writer, entry->samples + writer->filled, count);
            entry->kind = LW_SOUND;
        } else if (entry->kind == LW_SOUND) {
            memset(entry->samples + writer->filled, 0, count * sizeof(float));
        }
        writer->next += count, writer->filled += count;
        if (writer->filled == LW_BLOCK) writer->filled = 0, ring->written++;
    }
    int64_t needed = lw_floor_divide_int64_t(writer->next * writer->rate, LW_RATE) - writer->reach;
    int done = (int)lw_minimum_int64_t(needed - writer->first, writer->count);
    writer->first += done, writer->count -= done;
    memmove(writer->kept, writer->kept + done, writer->count * sizeof(float));
}

/* Goes on with silence up to this sample. */
static void lw_run_out(lw_writer *writer, lw_ring *ring, int64_t end) {
    while (writer->next < end) {
        memset(writer->kept + writer->count, 0, LW_PIECE / 8 * sizeof(float));
        writer->count += LW_PIECE / 8, writer->zeros = lw_minimum_int32_t(writer->zeros + LW_PIECE / 8, writer->count);
        lw_make_samples(writer, ring, end);
    }
}

static void lw_writer_obey_reset(lw_writer *writer, lw_ring *ring) {
    uint32_t take = ring->resets;
    if (take == ring->take) return;
    writer->filled = writer->is_pending = 0, writer->before = 0, writer->frames = 0;
    ring->first = ring->written, ring->seconds = 0, ring->take = take;
}

static int lw_has_room(lw_writer *writer, lw_ring *ring) {
    /* A reader that is not at work now will see the reset before it reads again, so earlier takes are free. */
    if (!ring->is_reading) writer->freed = ring->first;
    uint64_t read = ring->read;
    return ring->written - (read > writer->freed ? read : writer->freed) + LW_SPARE <= (uint64_t)ring->size;
}

static void lw_begin_push(lw_writer *writer, lw_ring *ring, int rate) {
    int changes = rate != writer->rate;
    if (changes) {
        if (writer->is_pending) lw_run_out(writer, ring, lw_converted(writer, writer->first + writer->count));
        writer->before = ring->seconds, writer->frames = 0;
        lw_design_filter(writer, rate);
    }
    if (changes || !writer->is_pending) lw_rewind(writer, writer->is_pending ? 0 : LW_EARLY_SAMPLES);
    writer->is_pending = 1;
}

/* The bits of the largest magnitude. They are ordered as the magnitudes are, with NaN above all. */
static int32_t lw_peak_bits(const float *samples, size_t count) {
    int32_t peak = 0, bits;
    for (size_t k = 0; k < count; k++) memcpy(&bits, samples + k, sizeof bits), peak = lw_maximum_int32_t(peak, bits & INT32_MAX);
    return peak;
}

static void lw_downmix(float *restrict mixed, const float *floats, const int16_t *shorts, int count, int channels) {
    const float gain = 1.0f / channels / (floats ? 1 : 32768);
    if (floats && channels == 1) memcpy(mixed, floats, count * sizeof(float));
    else if (floats && channels == 2) FOR(k, count) mixed[k] = (floats[2 * k] + floats[2 * k + 1]) * gain;
    else if (channels == 1) FOR(k, count) mixed[k] = shorts[k] * gain;
    else FOR(k, count) {
        float sum = 0;
        FOR(channel, channels) sum += floats ? floats[k * channels + channel] : shorts[k * channels + channel];
        mixed[k] = sum * gain;
    }
}

/* One of `floats` and `shorts` is given. */
static int lw_write(lw_writer *writer, lw_ring *ring, const float *floats, const int16_t *shorts, int frames,
                    int channels, int rate) {
    const float loudest = LW_LOUDEST;
    if (frames < 0 || (frames && !floats && !shorts) || !lw_is_within(channels, 1, LW_MAX_CHANNELS) ||
        !lw_is_within(rate, LW_MIN_RATE, LW_MAX_RATE))
        return LIPWRIGHT_OUT_OF_RANGE;
    lw_writer_obey_reset(writer, ring);
    if (floats && lw_peak_bits(floats, (size_t)frames * channels) >= lw_peak_bits(&loudest, 1)) return LIPWRIGHT_BAD_SAMPLES;
    int taken = 0, most = lw_minimum_int32_t(LW_PIECE, rate * LW_BLOCK / LW_RATE);
    while (taken < frames && lw_has_room(writer, ring)) {
        if (!taken) lw_begin_push(writer, ring, rate);
        int count = lw_minimum_int32_t(frames - taken, most);
        size_t at = (size_t)taken * channels;
        float *mixed = writer->kept + writer->count;
        lw_downmix(mixed, floats ? floats + at : NULL, floats ? NULL : shorts + at, count, channels);
        int is_silent = mixed[count - 1] == 0 && !lw_peak_bits(mixed, count);
        writer->zeros = is_silent ? lw_minimum_int32_t(writer->zeros, writer->count) + count : 0;
        writer->count += count, writer->frames += count, taken += count;
        lw_make_samples(writer, ring, INT64_MAX);
        ring->seconds = writer->before + (double)writer->frames / rate;
    }
    return taken;
}

static void lw_write_flush(lw_writer *writer, lw_ring *ring) {
    lw_writer_obey_reset(writer, ring);
    if (!writer->is_pending) return;
    int64_t begun = writer->next - writer->filled, end = lw_converted(writer, writer->first + writer->count);
    lw_run_out(writer, ring, begun + (end - begun + LW_BLOCK - 1) / LW_BLOCK * LW_BLOCK);
    lw_entry *entry = lw_entry_at(ring, ring->written);
    entry->kind = LW_FLUSH, entry->seconds = ring->seconds;
    ring->flushed = ++ring->written;
    writer->is_pending = 0;
}

/* What the reader knows of its own take, as of its last `lw_look`. */
typedef struct {
    uint32_t take;
    uint64_t written, flushed;
    double seconds;
} lw_reader;

static void lw_look(lw_reader *reader, lw_ring *ring) {
    if (ring->take != reader->take) return;
    lw_reader seen = {reader->take};
    seen.seconds = ring->seconds, seen.flushed = ring->flushed, seen.written = ring->written;
    uint64_t first = ring->first;
    if (ring->resets != reader->take) return; /* those numbers may be the next take's */
    if (ring->read < first) ring->read = first;
    *reader = seen;
}

/* Copies the next entry if there is one, but its samples only if there is a place for them. Leaves it in the ring. */
static int lw_peek(const lw_reader *reader, lw_ring *ring, int *kind, double *seconds, float *samples) {
    if (ring->read >= reader->written) return 0;
    ring->is_reading = 1;
    int is_current = ring->resets == reader->take;
    if (is_current) {
        const lw_entry *entry = lw_entry_at(ring, ring->read);
        *kind = entry->kind, *seconds = entry->seconds;
        if (samples && entry->kind == LW_SOUND) memcpy(samples, entry->samples, sizeof entry->samples);
    }
    ring->is_reading = 0;
    return is_current;
}
