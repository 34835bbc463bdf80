/* Arenas, containers, text decoding, messages and the JSON writer. */
#include <string.h>

#include "sim/support/json_writer.h"
#include "sim/support/map.h"
#include "sim/support/source.h"
#include "tests/support/harness.h"

static void ask_for_too_much(void *arena)
{
    arena_alloc(arena_child(arena), SIZE_MAX / 2, 16);
}

static void exhaustion_returns_to_the_guard(void **state)
{
    Fixture *f = *state;
    assert_false(arena_guard(f->arena, ask_for_too_much, f->arena));
    assert_string_equal(arena_printf(f->arena, "%d", 42), "42");
}

static void arrays_and_maps_keep_their_contents(void **state)
{
    Fixture *f = *state;
    Words words = {0};
    Map map = {.arena = f->arena};
    for (uint32_t i = 0; i < 10000; i++) {
        PUSH(f->arena, &words, i * 3);
        *map_at(&map, (uint64_t)i << 33) = i;
    }
    for (uint32_t i = 0; i < 10000; i++) {
        assert_int_equal(words.items[i], i * 3);
        assert_int_equal(map_get(&map, (uint64_t)i << 33), i);
    }
    assert_int_equal(map_get(&map, 1), NONE);
}

static void sorting_is_stable(void **state)
{
    const uint64_t keys[] = {1ULL << 40, 7, 300, 7, 0};
    const uint32_t want[] = {4, 1, 3, 2, 0};
    assert_memory_equal(sorted_indices(((Fixture *)*state)->arena, keys, 5), want, sizeof want);
}

static void assert_decodes(Fixture *f, const char *bytes, size_t size, const char *want)
{
    const Source *source = source_decode(f->arena, "file", bytes, size, f->diags);
    assert_ok(f, source);
    assert_string_equal(source->text, want);
}

static void files_read_alike_however_saved(void **state)
{
    Fixture *f = *state;
    assert_decodes(f, "\xef\xbb\xbfx\r\ny\r", 8, "x\ny\n");
    assert_decodes(f, "\xff\xfex\0\xe9\0\r\0\n\0", 10, "x\xc3\xa9\n");
    assert_decodes(f, "\0x\xd8\x3d\xde\0", 6, "x\xf0\x9f\x98\x80");
    assert_decodes(f, "caf\xe9", 4, "caf\xc3\xa9");
    assert_decodes(f, "", 0, "");
    assert_null(source_decode(f->arena, "file", "ab\0", 3, f->diags));
    assert_reported(f, "file:1:3: this is not a text file");
}

static void messages_show_the_line_and_a_suggestion(void **state)
{
    Fixture *f = *state;
    const char *const names[] = {"lanes", "scratch"};
    diag_unreadable(f->diags, (Location){test_source(f, "m", "a\n\tlnaes: 4\n"), 2, 2}, "unknown");
    diag_suggest(f->diags, "lnaes", names, 2);
    assert_int_equal(diags_status(f->diags), 2);
    assert_reported(f, "m:2:2: unknown\n     lnaes: 4\n     ^\n  did you mean 'lanes'?\n");
}

static void json_is_indented_to_the_given_depth(void **state)
{
    Text text = {.arena = ((Fixture *)*state)->arena};
    JsonWriter *json = json_writer(&text, 2);
    json_object(json, NULL);
    json_words(json, "w", (uint32_t[]){1, 2}, 2);
    json_array(json, "none");
    json_end(json);
    json_array(json, "a");
    json_object(json, NULL);
    json_string(json, "s", "\"\xff");
    json_real(json, "r", 2.0 / 3, 4);
    json_end(json);
    json_end(json);
    json_end(json);
    assert_string_equal(text_string(&text), "{\n  \"w\": [1,2],\n  \"none\": [],\n  \"a\": [\n"
                                            "    {\"s\":\"\\\"?\",\"r\":0.6667}\n  ]\n}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(exhaustion_returns_to_the_guard),
        TEST(arrays_and_maps_keep_their_contents),
        TEST(sorting_is_stable),
        TEST(files_read_alike_however_saved),
        TEST(messages_show_the_line_and_a_suggestion),
        TEST(json_is_indented_to_the_given_depth),
    };
    return RUN_TESTS(tests);
}
