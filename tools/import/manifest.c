#include "tools/import/manifest.h"

#include "sim/support/json_writer.h"
#include "tools/import/llvm/debug_info.h"

#define AS_OBJECT_KIND_NAME(id, name) name,

static void write_parameters(JsonWriter *json, const Importer *importer)
{
    json_array(json, "params");
    for (uint32_t i = 0; i < importer->parameters.count; i++) {
        const ScalarParameter *parameter = &importer->parameters.items[i];
        json_object(json, NULL);
        json_string(json, "name", parameter->name);
        json_string(json, "type", element_type_name(parameter->type));
        json_string(json, "value", parameter->value);
        json_end(json);
    }
    json_end(json);
}

static void write_files(JsonWriter *json, const Importer *importer)
{
    json_array(json, "files");
    for (uint32_t i = 0; i < importer->files.count; i++) {
        const ProgramFile *file = &importer->files.items[i];
        json_object(json, NULL);
        json_string(json, "name", file->source.name);
        json_uint(json, "first_line", file->first_line);
        json_string(json, "text", file->source.text);
        json_end(json);
    }
    json_end(json);
}

static void write_functions(JsonWriter *json, const Importer *importer)
{
    json_array(json, "functions");
    for (uint32_t i = 0; i < importer->functions.count; i++) {
        json_object(json, NULL);
        json_string(json, "name", importer->functions.items[i].name);
        json_uint(json, "line", importer->functions.items[i].line);
        json_end(json);
    }
    json_end(json);
}

static void write_failures(JsonWriter *json, const Importer *importer)
{
    json_array(json, "failures");
    for (uint32_t i = 0; i < importer->failures.count; i++) {
        const RunFailure *failure = &importer->failures.items[i];
        json_object(json, NULL);
        json_uint(json, "line", failure->at.line);
        json_uint(json, "column", failure->at.column);
        json_string(json, "message", failure->message);
        json_end(json);
    }
    json_end(json);
}

static void write_variables(JsonWriter *json, const Importer *importer)
{
    static const char *const kinds[] = {OBJECT_KINDS(AS_OBJECT_KIND_NAME)};
    json_array(json, "variables");
    for (uint32_t i = 0; i < importer->objects.count; i++) {
        const MemoryObject *object = &importer->objects.items[i];
        json_object(json, NULL);
        json_string(json, "name", object->name);
        json_string(json, "kind", kinds[object->kind]);
        json_bool(json, "writable", object->writable);
        json_uint(json, "address", object->address);
        json_uint(json, "bytes", object->bytes);
        json_string(json, "type", element_type_name(object->type));
        json_uint(json, "columns", object->columns);
        json_words(json, "words", object->contents.items, object->contents.count);
        json_end(json);
    }
    json_end(json);
}

void write_manifest(Text *out, const Importer *importer, bool succeeded)
{
    JsonWriter *json = json_writer(out, 0);
    json_object(json, NULL);
    json_string(json, "version", VLIW_VERSION);
    json_string(json, "compiler_output", text_string(&importer->compiler_output));
    json_diagnostics(json, "diagnostics", importer->diags);
    if (succeeded) {
        json_string(json, "entry", importer->entry);
        write_parameters(json, importer);
        write_files(json, importer);
        write_functions(json, importer);
        write_failures(json, importer);
        write_variables(json, importer);
    }
    json_end(json);
}
