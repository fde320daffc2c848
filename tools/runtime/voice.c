/* ---- Voices: the order of work around the generated functions. It is that of live/schedule.py and stepping.py. ---- */

struct lipwright_voice {
    const lipwright_face *face;
    lw_voice_arrays arrays;
    char *work;
    lw_ring ring;
    lw_reader reader;

    double read; /* the sound's own time, at the end of the last block that was taken */
    double start, end;
    int64_t steps, made;
    int quiet, has_ended, is_on_clock;

    float *earlier; /* the frame before the newest */
    int earlier_viseme, viseme_posed, frames_kept;
    double time; /* of the frame that shows */
    int viseme;

    lw_writer writer;
};

#define LW_CALL(function, voice, ...) \
    function(&(voice)->arrays, &(voice)->face->arrays, &(voice)->face->sizes, (voice)->face->product, (voice)->work, __VA_ARGS__)
#define LW_RUN(function, voice) \
    function(&(voice)->arrays, &(voice)->face->arrays, &(voice)->face->sizes, (voice)->face->product, (voice)->work)
#define LW_DIAL(voice, name) (*(voice)->arrays.dials_##name)

static double lw_last_time(const lipwright_voice *voice) {
    return lw_maximum_int64_t(voice->made - 1, 0) / LW_DIAL(voice, fps);
}

static double lw_edge(const lipwright_voice *voice) { return voice->start - LW_EARLY + voice->steps * LW_STEP; }

static int lw_is_due(const lipwright_voice *voice) {
    double heard = lw_edge(voice) + LW_DIAL(voice, offset) - lw_minimum_double(LW_DIAL(voice, lookahead), LW_MOST_AHEAD);
    return voice->made <= heard * LW_DIAL(voice, fps) + LW_SLACK;
}

static void lw_show(lipwright_voice *voice, double time, const float *weights, int viseme) {
    memcpy(voice->arrays.weights, weights, voice->face->sizes.controls * sizeof(float));
    voice->time = time, voice->viseme = viseme;
}

static void lw_drop_sound(lipwright_voice *voice) {
    voice->reader = (lw_reader){voice->reader.take};
    voice->read = -LW_EARLY, voice->has_ended = 0, voice->quiet = LW_SLEEP_STEPS;
}

static void lw_restart_time(lipwright_voice *voice) {
    LW_RUN(lw_begin, voice);
    LW_CALL(lw_stop_clock, voice, 0);
    voice->start = 0, voice->end = LW_FAR, voice->steps = voice->made = 0, voice->is_on_clock = voice->frames_kept = 0;
    LW_CALL(lw_pose_silence, voice, 0, LW_FAR);
    lw_show(voice, 0, voice->arrays.posed, 0);
}

static void lw_obey_reset(lipwright_voice *voice) {
    uint32_t take = voice->ring.resets;
    if (take != voice->reader.take) {
        voice->reader.take = take;
        LW_CALL(lw_interrupt, voice, lw_last_time(voice));
        lw_drop_sound(voice);
        if (voice->is_on_clock) {
            double now = *voice->arrays.clock_now;
            LW_CALL(lw_stop_clock, voice, now);
            voice->made = lw_minimum_int64_t(voice->made, (int64_t)floor(now * LW_DIAL(voice, fps) + LW_SLACK));
            voice->frames_kept = 0;
        } else {
            lw_restart_time(voice);
        }
    }
    lw_look(&voice->reader, &voice->ring);
}

static int lw_flush_is_next(lipwright_voice *voice, double *seconds) {
    int kind;
    return voice->reader.flushed > voice->ring.read && lw_peek(&voice->reader, &voice->ring, &kind, seconds, NULL) &&
           kind == LW_FLUSH;
}

static int lw_pass_flush(lipwright_voice *voice) {
    double seconds;
    if (!lw_flush_is_next(voice, &seconds)) return 0;
    voice->ring.read++, voice->read = seconds - LW_EARLY, voice->has_ended = 1;
    return 1;
}

/* Whether a reply has ended, with no other after it. */
static int lw_pass_flushes(lipwright_voice *voice) {
    while (lw_pass_flush(voice)) continue;
    return voice->has_ended && voice->ring.read >= voice->reader.written;
}

static int lw_take_block(lipwright_voice *voice, int *kind) {
    double unused;
    lw_pass_flushes(voice);
    if (!lw_peek(&voice->reader, &voice->ring, kind, &unused, voice->arrays.block) || *kind == LW_FLUSH) return 0;
    voice->ring.read++, voice->read += LW_STEP, voice->has_ended = 0;
    return 1;
}

static void lw_hear_block(lipwright_voice *voice, int kind) {
    int has_sound = kind == LW_SOUND && lw_peak_bits(voice->arrays.block, LW_BLOCK);
    voice->steps++, voice->quiet = has_sound ? 0 : lw_minimum_int32_t(voice->quiet, LW_SLEEP_STEPS) + 1;
    if (voice->quiet > LW_SLEEP_STEPS) {
        LW_CALL(lw_hear_silence, voice, lw_edge(voice));
        return;
    }
    if (!has_sound) memset(voice->arrays.block, 0, LW_BLOCK * sizeof(float));
    LW_CALL(lw_hear, voice, lw_edge(voice));
}

static void lw_make_frame(lipwright_voice *voice) {
    double time = voice->made++ / LW_DIAL(voice, fps);
    int is_silent = voice->quiet > LW_SLEEP_STEPS;
    float *spare = voice->earlier;
    voice->earlier = voice->arrays.posed, voice->arrays.posed = spare, voice->earlier_viseme = voice->viseme_posed;
    LW_CALL((is_silent ? lw_perform_silence : lw_perform), voice, time, lw_edge(voice), voice->start, voice->end);
    LW_CALL((is_silent ? lw_pose_silence : lw_pose), voice, time, voice->end);
    voice->viseme_posed = (int)*voice->arrays.state_viseme, voice->frames_kept = lw_minimum_int32_t(voice->frames_kept + 1, 2);
}

/* Makes the frames up to `now`, as far as there is sound for them. */
static void lw_catch_up(lipwright_voice *voice, double now, int is_stalled) {
    while (!voice->frames_kept || lw_last_time(voice) < now) {
        int kind = LW_SILENCE;
        if (lw_is_due(voice)) {
            lw_make_frame(voice);
            continue;
        }
        if (is_stalled || !voice->frames_kept || lw_pass_flushes(voice)) LW_CALL(lw_wait_a_step, voice, lw_last_time(voice));
        else if (!lw_take_block(voice, &kind)) return;
        lw_hear_block(voice, kind);
    }
}

/* A mix of the last two frames. Drawings do not mix, and neither does a closure, which would be left open. */
static void lw_show_between(lipwright_voice *voice, double now) {
    const float *before = voice->earlier, *after = voice->arrays.posed;
    double part = voice->frames_kept < 2 ? 1 : 1 - (lw_last_time(voice) - now) * LW_DIAL(voice, fps);
    lw_show(voice, now, part >= 0.5 ? after : before, part >= 0.5 ? voice->viseme_posed : voice->earlier_viseme);
    if (part >= 1 || !*voice->face->arrays.character_blends || voice->earlier_viseme == LW_SHUT || voice->viseme_posed == LW_SHUT)
        return;
    float share = (float)lw_maximum_double(part, 0), *weights = voice->arrays.weights;
    FOR(k, voice->face->sizes.controls) weights[k] = before[k] + share * (after[k] - before[k]);
}

int lipwright_voice_next(lipwright_voice *voice) {
    lw_obey_reset(voice);
    if (voice->is_on_clock) lw_restart_time(voice);
    const double fps = LW_DIAL(voice, fps), time = voice->made / fps;
    for (int kind = LW_SILENCE;; kind = LW_SILENCE) {
        double flushed;
        if (voice->end == LW_FAR && lw_flush_is_next(voice, &flushed))
            voice->end = ceil((flushed + lw_maximum_double(LW_DIAL(voice, offset), 0)) * fps - LW_SLACK) / fps;
        if (time > voice->end) {
            if (!lw_pass_flush(voice)) return 0;
            voice->start = voice->read + LW_EARLY, voice->end = LW_FAR, voice->steps = 0, voice->quiet = LW_SLEEP_STEPS;
            LW_RUN(lw_begin, voice);
        } else if (lw_is_due(voice)) {
            int is_full = voice->reader.written + LW_SPARE > voice->ring.read + voice->ring.size;
            int is_early = time + LW_DIAL(voice, lookahead) > voice->reader.seconds + LW_SLACK;
            if (is_early && !is_full && voice->reader.flushed <= voice->ring.read) return 0;
            lw_make_frame(voice);
            lw_show(voice, time, voice->arrays.posed, voice->viseme_posed);
            return 1;
        } else if (voice->end < LW_FAR || lw_take_block(voice, &kind)) {
            lw_hear_block(voice, kind);
        } else {
            return 0;
        }
    }
}

void lipwright_voice_update(lipwright_voice *voice, double elapsed, double position) {
    lw_obey_reset(voice);
    voice->is_on_clock = 1;
    int kind, follows_newest = !lw_is_within(position, 0, DBL_MAX);
    double reached = follows_newest ? voice->reader.seconds : lw_minimum_double(position, voice->reader.seconds);
    while (reached - voice->read > LW_SKIP && lw_take_block(voice, &kind)) continue;
    int has_ended = lw_pass_flushes(voice);
    elapsed = lw_is_within(elapsed, 0, DBL_MAX) ? elapsed : 0;
    LW_CALL(lw_steer, voice, elapsed, reached, lw_edge(voice) - voice->read, follows_newest, has_ended);
    double *now = voice->arrays.clock_now;
    lw_catch_up(voice, *now, *voice->arrays.clock_stalled);
    lw_show_between(voice, *now = lw_minimum_double(*now, lw_last_time(voice)));
}

static const lw_dial *lw_dial_named(const char *name) {
    LW_EACH_DIAL(dial) if (name && !strcmp(dial->name, name)) return dial;
    return NULL;
}

lipwright_voice *lipwright_voice_create(const lipwright_face *face, double fps, double lookahead, double capacity, int *error) {
    if (!face) return lw_fail(error, LIPWRIGHT_NOT_A_FACE);
    if (!lw_suits(lw_dial_named("fps"), fps) || !lw_suits(lw_dial_named("lookahead"), lookahead) || !lw_is_within(capacity, 0.1, 600))
        return lw_fail(error, LIPWRIGHT_OUT_OF_RANGE);
    lw_voice_arrays unplaced;
    int entries = (int)ceil(capacity / LW_STEP) + LW_SPARE + 1;
    int64_t parts[] = {sizeof(lipwright_voice), lw_place_voice(&unplaced, &face->sizes, NULL), lw_workspace(&face->sizes),
                       face->sizes.controls * sizeof(float), entries * sizeof(lw_entry)};
    int64_t size = 0, used = 0;
    FOR(part, 5) lw_place(NULL, &size, parts[part]);
    char *memory = calloc(1, (size_t)size);
    if (!memory) return lw_fail(error, LIPWRIGHT_NO_MEMORY);

    lipwright_voice *voice = lw_place(memory, &used, parts[0]);
    lw_place_voice(&voice->arrays, &face->sizes, lw_place(memory, &used, parts[1]));
    voice->face = face, voice->work = lw_place(memory, &used, parts[2]), voice->earlier = lw_place(memory, &used, parts[3]);
    voice->ring.entries = lw_place(memory, &used, parts[4]), voice->ring.size = entries;
    LW_EACH_DIAL(dial) if (dial->in_face >= 0) *lw_dial_in(&voice->arrays, dial->in_voice) = *lw_dial_in(&face->arrays, dial->in_face);
    LW_DIAL(voice, fps) = fps, LW_DIAL(voice, lookahead) = lookahead;
    LW_RUN(lw_tune, voice);
    LW_RUN(lw_wear_base, voice);
    lw_drop_sound(voice);
    lw_restart_time(voice);
    if (error) *error = LIPWRIGHT_OK;
    return voice;
}

void lipwright_voice_destroy(lipwright_voice *voice) { free(voice); }

static int lw_turn(lipwright_voice *voice, const lw_dial *dial, double value) {
    if (!lw_suits(dial, value)) return LIPWRIGHT_OUT_OF_RANGE;
    double *setting = lw_dial_in(&voice->arrays, dial->in_voice);
    if (*setting != value) *setting = value, LW_RUN(lw_tune, voice);
    return LIPWRIGHT_OK;
}

int lipwright_voice_set(lipwright_voice *voice, const char *name, double value) {
    const lw_dial *dial = lw_dial_named(name);
    if (!dial || !dial->can_change || *dial->choices) return LIPWRIGHT_UNKNOWN_NAME;
    int is_seed = !strcmp(name, "seed") && lw_is_within(value, -1e15, 1e15);
    return lw_turn(voice, dial, is_seed ? lw_remainder_double(value, dial->high + 1) : value);
}

int lipwright_voice_choose(lipwright_voice *voice, const char *name, const char *choice) {
    const lw_dial *dial = lw_dial_named(name);
    int place = 0;
    for (const char *known = dial && choice ? dial->choices : ""; *known; known += strlen(known) + 1, place++)
        if (!strcmp(known, choice)) return lw_turn(voice, dial, place);
    return LIPWRIGHT_UNKNOWN_NAME;
}

int lipwright_voice_push(lipwright_voice *voice, const float *samples, int frames, int channels, int rate) {
    return lw_write(&voice->writer, &voice->ring, samples, NULL, frames, channels, rate);
}

int lipwright_voice_push_s16(lipwright_voice *voice, const int16_t *samples, int frames, int channels, int rate) {
    return lw_write(&voice->writer, &voice->ring, NULL, samples, frames, channels, rate);
}

int lipwright_voice_flush(lipwright_voice *voice) {
    lw_write_flush(&voice->writer, &voice->ring);
    return LIPWRIGHT_OK;
}

void lipwright_voice_reset(lipwright_voice *voice) { voice->ring.resets++; }

double lipwright_voice_pushed(const lipwright_voice *voice) {
    lw_ring *ring = (lw_ring *)&voice->ring;
    return ring->take == ring->resets ? ring->seconds : 0;
}

/* A face's words are in lower case. */
static int lw_is_named(const char *known, const char *given) {
    while (*known && *known == (*given >= 'A' && *given <= 'Z' ? *given - 'A' + 'a' : *given)) known++, given++;
    return *known == *given;
}

int lipwright_voice_express(lipwright_voice *voice, const char *name, double intensity, double at) {
    if (!lw_is_within(intensity, 0, 1) || !lw_is_within(at, LIPWRIGHT_NOW, LW_MAX_POSITION)) return LIPWRIGHT_OUT_OF_RANGE;
    const lipwright_face *face = voice->face;
    int word = -1;
    FOR(k, face->sizes.words) if (name && lw_is_named(lipwright_face_name(face, LIPWRIGHT_EXPRESSION_WORDS, k), name)) word = k;
    if (word < 0) return LIPWRIGHT_UNKNOWN_NAME;
    FOR(k, face->sizes.expressions)
        voice->arrays.shares[k] = k == face->arrays.meanings[word] ? (float)intensity * face->arrays.intensities[word] : 0;
    lw_obey_reset(voice);
    LW_CALL(lw_express, voice, at < 0 ? lw_last_time(voice) : at + lw_edge(voice) - voice->read, lw_last_time(voice));
    return *voice->arrays.room ? LIPWRIGHT_OK : LIPWRIGHT_FULL;
}

double lipwright_voice_time(const lipwright_voice *voice) { return voice->time; }
int lipwright_voice_viseme(const lipwright_voice *voice) { return voice->viseme; }
const float *lipwright_voice_weights(const lipwright_voice *voice) { return voice->arrays.weights; }

const float *lipwright_voice_shapes(lipwright_voice *voice) {
    LW_RUN(lw_move_shapes, voice);
    return voice->arrays.shapes;
}

const float *lipwright_voice_bones(lipwright_voice *voice) {
    LW_RUN(lw_move_bones, voice);
    return voice->arrays.bones;
}
