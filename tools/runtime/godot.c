/* The runtime as a GDExtension: the class LipwrightVoice, which lipwright_live_face.gd uses.
 *
 * Godot hands over its functions by name, so the few types that they take are declared here. Every method takes a
 * variable number of arguments, because Godot then always calls it with Variants, and one dispatcher serves them all.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lipwright.h"

enum { GD_NIL = 0, GD_INT = 2, GD_FLOAT = 3, GD_STRING = 4, GD_VECTOR3 = 9, GD_QUATERNION = 15,
       GD_STRING_NAME = 21, GD_DICTIONARY = 27, GD_BYTES = 29 };
enum { GD_SCENE_LEVEL = 2, GD_NORMAL_METHOD = 1, GD_VARIABLE_ARGUMENTS = 16, GD_ANY_TYPE = 1 << 17 };
enum { GD_WRONG_ARGUMENT = 2, GD_TOO_MANY_ARGUMENTS = 3, GD_TOO_FEW_ARGUMENTS = 4 };
enum { GD_NAME_BYTES = 256, GD_BONE_SIZE = 7 };

typedef struct { uint64_t opaque[5]; } gd_value; /* room for a Variant, or for any type inside one */
typedef const gd_value *const *gd_arguments;
typedef struct { int error; int32_t argument, expected; } gd_call_error;
typedef void (*gd_function)(void);
typedef void (*gd_conversion)(void *to, const void *from);
typedef void (*gd_destructor)(void *value);

typedef struct {
    int minimum_level;
    void *data;
    void (*initialize)(void *data, int level), (*deinitialize)(void *data, int level);
} gd_extension;

typedef struct {
    uint8_t is_virtual, is_abstract, is_exposed;
    gd_function properties_and_notifications[11];
    void *(*create)(void *data);
    void (*free)(void *data, void *instance);
    gd_function reloading_and_virtual_methods[5];
    void *data;
} gd_class;

typedef struct {
    int type;
    void *name, *class_name;
    uint32_t hint;
    void *hint_text;
    uint32_t usage;
} gd_property;

typedef struct {
    void *name, *data;
    void (*call)(void *data, void *instance, gd_arguments, int64_t count, gd_value *result, gd_call_error *);
    gd_function typed_call;
    uint32_t flags;
    uint8_t has_result;
    gd_property *result;
    int result_metadata;
    uint32_t argument_count;
    void *arguments, *argument_metadata;
    uint32_t default_count;
    void *defaults;
} gd_method;

/* Godot's functions that are used, each with its result and its parameters. */
#define GD_FUNCTIONS(F)                                                                                    \
    F(void *, classdb_construct_object, (const void *name))                                                \
    F(void, classdb_register_extension_class2, (void *library, const void *, const void *, const gd_class *)) \
    F(void, classdb_register_extension_class_method, (void *library, const void *name, const gd_method *)) \
    F(void, classdb_unregister_extension_class, (void *library, const void *name))                         \
    F(gd_conversion, get_variant_from_type_constructor, (int type))                                        \
    F(gd_conversion, get_variant_to_type_constructor, (int type))                                          \
    F(void, object_set_instance, (void *object, const void *name, void *instance))                         \
    F(const uint8_t *, packed_byte_array_operator_index_const, (const void *bytes, int64_t index))         \
    F(void, string_name_new_with_utf8_chars, (void *name, const char *text))                               \
    F(void, string_new_with_utf8_chars, (void *string, const char *text))                                  \
    F(int64_t, string_to_utf8_chars, (const void *string, char *text, int64_t room))                       \
    F(void, variant_call, (const gd_value *, const void *name, gd_arguments, int64_t, gd_value *, gd_call_error *)) \
    F(void, variant_construct, (int type, gd_value *, gd_arguments, int32_t count, gd_call_error *))       \
    F(gd_destructor, variant_get_ptr_destructor, (int type))                                               \
    F(int, variant_get_type, (const gd_value *))                                                           \
    F(void, variant_set, (gd_value *, const gd_value *key, const gd_value *value, uint8_t *valid))

#define GD_DECLARE(result, name, parameters) result(*name) parameters;
static struct { GD_FUNCTIONS(GD_DECLARE) } gd;
static void *gd_library;
static gd_value gd_class_name, gd_parent_name, gd_size_name;

typedef struct {
    lipwright_face *face;
    lipwright_voice *voice;
    uint8_t *moved; /* for each slot of gd_update: whether it was away from rest at the last call */
} gd_voice;

/* ---- Variants ---- */

static void gd_wrap(gd_value *variant, int type, const void *value) {
    gd.get_variant_from_type_constructor(type)(variant, value);
}

static void gd_wrap_text(gd_value *variant, const char *text) {
    gd_value string;
    gd.string_new_with_utf8_chars(&string, text ? text : "");
    gd_wrap(variant, GD_STRING, &string);
    gd.variant_get_ptr_destructor(GD_STRING)(&string);
}

/* A method that can fail gives the reason, or an empty text. */
static void gd_wrap_error(gd_value *variant, int error) {
    gd_wrap_text(variant, error < 0 ? lipwright_error_text(error) : "");
}

static double gd_float(const gd_value *variant) {
    double value;
    gd.get_variant_to_type_constructor(GD_FLOAT)(&value, variant);
    return value;
}

static int gd_int(const gd_value *variant) {
    int64_t value;
    gd.get_variant_to_type_constructor(GD_INT)(&value, variant);
    return (int)value;
}

static const char *gd_text(const gd_value *variant, char text[GD_NAME_BYTES]) {
    gd_value string = {{0}};
    gd.get_variant_to_type_constructor(GD_STRING)(&string, variant);
    memset(text, 0, GD_NAME_BYTES);
    gd.string_to_utf8_chars(&string, text, GD_NAME_BYTES - 1);
    gd.variant_get_ptr_destructor(GD_STRING)(&string);
    return text;
}

/* The bytes last as long as the Variant, which shares them. */
static const void *gd_bytes(const gd_value *variant, size_t *size) {
    gd_value count, array = {{0}};
    gd_call_error error;
    const void *bytes = "";
    gd.variant_call(variant, &gd_size_name, NULL, 0, &count, &error);
    if ((*size = (size_t)gd_int(&count))) {
        gd.get_variant_to_type_constructor(GD_BYTES)(&array, variant);
        bytes = gd.packed_byte_array_operator_index_const(&array, 0);
        gd.variant_get_ptr_destructor(GD_BYTES)(&array);
    }
    return bytes;
}

/* ---- The methods ---- */

static void gd_close(gd_voice *self) {
    if (self->voice) lipwright_voice_destroy(self->voice);
    if (self->face) lipwright_face_destroy(self->face);
    free(self->moved);
    memset(self, 0, sizeof *self);
}

/* open(bytes, fps, lookahead, capacity) */
static void gd_open(gd_voice *self, gd_arguments given, gd_value *result) {
    int error = LIPWRIGHT_OK;
    size_t size;
    const void *bytes = gd_bytes(given[0], &size);
    gd_close(self);
    if ((self->face = lipwright_face_create(bytes, size, &error))) {
        int slots = lipwright_face_count(self->face, LIPWRIGHT_SHAPES) + 2 * lipwright_face_count(self->face, LIPWRIGHT_BONES);
        if (!(self->moved = calloc((size_t)slots + 1, 1))) error = LIPWRIGHT_NO_MEMORY;
        else self->voice = lipwright_voice_create(self->face, gd_float(given[1]), gd_float(given[2]), gd_float(given[3]), &error);
    }
    gd_wrap_error(result, self->voice ? LIPWRIGHT_OK : error);
}

/* count(list) */
static void gd_count(gd_voice *self, gd_arguments given, gd_value *result) {
    gd_wrap(result, GD_INT, &(int64_t){lipwright_face_count(self->face, gd_int(given[0]))});
}

/* item(list, index) */
static void gd_item(gd_voice *self, gd_arguments given, gd_value *result) {
    gd_wrap_text(result, lipwright_face_name(self->face, gd_int(given[0]), gd_int(given[1])));
}

/* bone_position(index): at rest, in the file that the face was made from. */
static void gd_bone_position(gd_voice *self, gd_arguments given, gd_value *result) {
    int index = gd_int(given[0]);
    if (index >= 0 && index < lipwright_face_count(self->face, LIPWRIGHT_BONES))
        gd_wrap(result, GD_VECTOR3, lipwright_face_bones(self->face) + GD_BONE_SIZE * index + 4);
}

/* set_number(name, value) */
static void gd_set_number(gd_voice *self, gd_arguments given, gd_value *result) {
    char name[GD_NAME_BYTES];
    gd_wrap_error(result, lipwright_voice_set(self->voice, gd_text(given[0], name), gd_float(given[1])));
}

/* choose(name, choice) */
static void gd_choose(gd_voice *self, gd_arguments given, gd_value *result) {
    char name[GD_NAME_BYTES], choice[GD_NAME_BYTES];
    gd_wrap_error(result, lipwright_voice_choose(self->voice, gd_text(given[0], name), gd_text(given[1], choice)));
}

/* express(name, intensity) */
static void gd_express(gd_voice *self, gd_arguments given, gd_value *result) {
    char name[GD_NAME_BYTES];
    gd_wrap_error(result, lipwright_voice_express(self->voice, gd_text(given[0], name), gd_float(given[1]), LIPWRIGHT_NOW));
}

/* push(bytes of 32-bit floats, channels, rate) */
static void gd_push(gd_voice *self, gd_arguments given, gd_value *result) {
    size_t size;
    const float *samples = gd_bytes(given[0], &size);
    int channels = gd_int(given[1]);
    if (size && channels > 0)
        lipwright_voice_push(self->voice, samples, (int)(size / sizeof(float)) / channels, channels, gd_int(given[2]));
    gd_wrap(result, GD_FLOAT, &(double){lipwright_voice_pushed(self->voice)});
}

static void gd_reset(gd_voice *self, gd_arguments given, gd_value *result) {
    (void)given, (void)result;
    lipwright_voice_reset(self->voice);
}

/* drawing(): the number of the control with the greatest weight. */
static void gd_drawing(gd_voice *self, gd_arguments given, gd_value *result) {
    const float *weights = lipwright_voice_weights(self->voice);
    int64_t best = 0;
    (void)given;
    for (int index = lipwright_face_count(self->face, LIPWRIGHT_CONTROLS) - 1; index > 0; index--)
        if (weights[index] > weights[best]) best = index;
    gd_wrap(result, GD_INT, &best);
}

static void gd_put_part(gd_voice *self, gd_value *parts, int64_t slot, int moves, int type, const void *part) {
    gd_value key, value = {{0}};
    uint8_t valid;
    if (!moves && !self->moved[slot]) return;
    self->moved[slot] = (uint8_t)moves;
    gd_wrap(&key, GD_INT, &slot);
    if (moves) gd_wrap(&value, type, part);
    gd.variant_set(parts, &key, &value, &valid);
}

/* update(elapsed, position) gives {slot: part} for what is away from rest, and null for what has just come back, so that
 * a script does no work for the rest. The slots are the shapes, and then each bone's turn and move. */
static void gd_update(gd_voice *self, gd_arguments given, gd_value *result) {
    int shape_count = lipwright_face_count(self->face, LIPWRIGHT_SHAPES), slot = 0;
    gd_call_error error;
    lipwright_voice_update(self->voice, gd_float(given[0]), gd_float(given[1]));
    const float *shapes = lipwright_voice_shapes(self->voice), *bone = lipwright_voice_bones(self->voice);
    gd.variant_construct(GD_DICTIONARY, result, NULL, 0, &error);
    for (; slot < shape_count; slot++) /* Godot itself takes a weight under 0.0001 for 0 */
        gd_put_part(self, result, slot, shapes[slot] > 1e-4f || shapes[slot] < -1e-4f, GD_FLOAT, &(double){shapes[slot]});
    for (int left = lipwright_face_count(self->face, LIPWRIGHT_BONES); left > 0; left--, bone += GD_BONE_SIZE) {
        gd_put_part(self, result, slot++, bone[0] != 0 || bone[1] != 0 || bone[2] != 0, GD_QUATERNION, bone);
        gd_put_part(self, result, slot++, bone[4] != 0 || bone[5] != 0 || bone[6] != 0, GD_VECTOR3, bone + 4);
    }
}

typedef struct {
    const char *name;
    void (*run)(gd_voice *, gd_arguments, gd_value *result);
    int count, types[4];
} gd_entry;

static const gd_entry gd_entries[] = {
    {"open", gd_open, 4, {GD_BYTES, GD_FLOAT, GD_FLOAT, GD_FLOAT}},
    {"count", gd_count, 1, {GD_INT}},
    {"item", gd_item, 2, {GD_INT, GD_INT}},
    {"bone_position", gd_bone_position, 1, {GD_INT}},
    {"set_number", gd_set_number, 2, {GD_STRING, GD_FLOAT}},
    {"choose", gd_choose, 2, {GD_STRING, GD_STRING}},
    {"express", gd_express, 2, {GD_STRING, GD_FLOAT}},
    {"push", gd_push, 3, {GD_BYTES, GD_INT, GD_INT}},
    {"reset", gd_reset, 0, {GD_NIL}},
    {"drawing", gd_drawing, 0, {GD_NIL}},
    {"update", gd_update, 2, {GD_FLOAT, GD_FLOAT}},
};

/* ---- The class ---- */

static void gd_dispatch(void *data, void *instance, gd_arguments given, int64_t count, gd_value *result, gd_call_error *error) {
    const gd_entry *entry = data;
    gd_voice *self = instance;
    if (count != entry->count) {
        *error = (gd_call_error){count < entry->count ? GD_TOO_FEW_ARGUMENTS : GD_TOO_MANY_ARGUMENTS, 0, entry->count};
        return;
    }
    for (int index = 0; index < count; index++)
        if (gd.variant_get_type(given[index]) != entry->types[index]) {
            *error = (gd_call_error){GD_WRONG_ARGUMENT, index, entry->types[index]};
            return;
        }
    if (self && (self->voice || entry->run == gd_open)) entry->run(self, given, result);
}

static void *gd_create(void *data) {
    void *object = gd.classdb_construct_object(&gd_parent_name), *self = calloc(1, sizeof(gd_voice));
    (void)data;
    if (self) gd.object_set_instance(object, &gd_class_name, self);
    return object;
}

static void gd_free(void *data, void *instance) {
    (void)data;
    gd_close(instance);
    free(instance);
}

static void gd_initialize(void *data, int level) {
    gd_value name, nothing = {{0}}; /* zeros are the empty String and the empty StringName */
    gd_property any = {GD_NIL, &nothing, &nothing, 0, &nothing, GD_ANY_TYPE};
    (void)data;
    if (level != GD_SCENE_LEVEL) return;
    gd.string_name_new_with_utf8_chars(&gd_class_name, "LipwrightVoice");
    gd.string_name_new_with_utf8_chars(&gd_parent_name, "RefCounted");
    gd.string_name_new_with_utf8_chars(&gd_size_name, "size");
    gd.classdb_register_extension_class2(gd_library, &gd_class_name, &gd_parent_name,
                                         &(gd_class){.is_exposed = 1, .create = gd_create, .free = gd_free});
    for (const gd_entry *entry = gd_entries; entry < gd_entries + sizeof gd_entries / sizeof *entry; entry++) {
        gd_method method = {.name = &name, .data = (void *)entry, .call = gd_dispatch, .has_result = 1, .result = &any,
                            .flags = GD_NORMAL_METHOD | GD_VARIABLE_ARGUMENTS};
        gd.string_name_new_with_utf8_chars(&name, entry->name);
        gd.classdb_register_extension_class_method(gd_library, &gd_class_name, &method);
        gd.variant_get_ptr_destructor(GD_STRING_NAME)(&name);
    }
}

static void gd_deinitialize(void *data, int level) {
    (void)data;
    if (level != GD_SCENE_LEVEL) return;
    gd.classdb_unregister_extension_class(gd_library, &gd_class_name);
    gd.variant_get_ptr_destructor(GD_STRING_NAME)(&gd_class_name);
    gd.variant_get_ptr_destructor(GD_STRING_NAME)(&gd_parent_name);
    gd.variant_get_ptr_destructor(GD_STRING_NAME)(&gd_size_name);
}

#define GD_FIND(result, name, parameters) \
    if (!(gd.name = (result(*) parameters)find(#name))) return 0;

LIPWRIGHT_API uint8_t lipwright_godot_init(gd_function (*find)(const char *name), void *library, gd_extension *extension) {
    GD_FUNCTIONS(GD_FIND)
    gd_library = library;
    *extension = (gd_extension){GD_SCENE_LEVEL, NULL, gd_initialize, gd_deinitialize};
    return 1;
}
