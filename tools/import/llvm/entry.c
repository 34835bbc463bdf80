#include "tools/import/llvm/entry.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "sim/support/numbers.h"
#include "tools/import/llvm/debug_info.h"
#include "tools/import/llvm/declared_sizes.h"

enum { MOST_OBJECT_BYTES = 1 << 30 };

/* A parameter of the entry function. */
typedef struct {
    const char *name;
    LLVMTypeRef type;
    TypeShape shape;   /* of itself or, if it is a pointer, of what it points to */
    bool is_pointer;   /* in C */
    bool takes_result; /* it points to where a struct is returned */
    uint32_t position; /* among the parameters in C, from 1 */
    DeclaredSize size;
    Location at;
} EntryParameter;

typedef ARRAY(EntryParameter) EntryParameters;

static bool is_static(LLVMValueRef function)
{
    LLVMLinkage linkage = LLVMGetLinkage(function);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage ||
           linkage == LLVMAvailableExternallyLinkage;
}

static Strings defined_functions(const Importer *importer, bool with_static)
{
    Strings names = {0};
    EACH_FUNCTION (function, importer->module)
        if (!LLVMIsDeclaration(function) && (with_static || !is_static(function)))
            PUSH(importer->arena, &names, arena_strdup(importer->arena, name_of(function)));
    return names;
}

static LLVMValueRef refuse_entry(Importer *importer, Strings candidates)
{
    Location at = {&(Source){.name = importer->flags.path, .text = ""}, 0, 0};
    Text list = {.arena = importer->arena};
    for (uint32_t i = 0; i < candidates.count; i++)
        text_printf(&list, "%s%s", i ? ", " : "", candidates.items[i]);
    if (importer->flags.entry) {
        Strings all = defined_functions(importer, true);
        diag_unreadable(importer->diags, at, "there is no function called '%s'",
                        importer->flags.entry);
        diag_suggest(importer->diags, importer->flags.entry, all.items, all.count);
    } else if (candidates.count) {
        diag_unreadable(importer->diags, at,
                        "there is no main, and several functions could run: %s", list.bytes);
        diag_remedy(importer->diags, "choose one, as in --entry %s", LAST(&candidates));
    } else {
        diag_unreadable(importer->diags, at, "there is no function to run");
        diag_remedy(importer->diags, "define one that is not static, or name one with --entry");
    }
    return NULL;
}

LLVMValueRef choose_entry(Importer *importer)
{
    Strings visible = defined_functions(importer, false);
    importer->entry = importer->flags.entry ? importer->flags.entry
                      : visible.count == 1  ? visible.items[0]
                                            : "main";
    LLVMValueRef entry = LLVMGetNamedFunction(importer->module, importer->entry);
    return entry && !LLVMIsDeclaration(entry) ? entry : refuse_entry(importer, visible);
}

/* Without debug data, a pointer's first use tells what it points to. */
static TypeShape guess_pointee(const Importer *importer, LLVMValueRef pointer)
{
    EACH_LLVM_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user))
            return shape_of_llvm_type(importer, LLVMGetGEPSourceElementType(user));
        if (LLVMIsALoadInst(user))
            return shape_of_llvm_type(importer, LLVMTypeOf(user));
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == pointer)
            return shape_of_llvm_type(importer, LLVMTypeOf(LLVMGetOperand(user, 0)));
    }
    return shape_of_llvm_type(importer, LLVMInt32TypeInContext(importer->context));
}

/* It is not passed at all. */
static bool is_empty_struct(const Importer *importer, LLVMMetadataRef type)
{
    return shape_of_debug_type(importer, type).element_bytes == 0;
}

static EntryParameters read_parameters(const Importer *importer, LLVMValueRef entry)
{
    EntryParameters list = {0};
    for (uint32_t i = 0, position = 1; i < LLVMCountParams(entry); i++) {
        LLVMValueRef value = LLVMGetParam(entry, i);
        EntryParameter p = {.name = parameter_name(importer, entry, i), .type = LLVMTypeOf(value)};
        p.at = location_of(importer, point_of_function(importer, entry));
        p.takes_result = LLVMGetEnumAttributeAtIndex(entry, i + 1, attribute_kind("sret"));
        while (is_empty_struct(importer, debug_type_in_signature(importer, entry, position)))
            position++;
        p.position = p.takes_result ? 0 : position++;
        if (!p.name)
            p.name = arena_printf(importer->arena, "arg%u", p.position);
        LLVMMetadataRef type = debug_type_in_signature(importer, entry, p.position);
        p.shape = type ? shape_of_debug_type(importer, type) : shape_of_llvm_type(importer, p.type);
        p.is_pointer = p.shape.is_pointer;
        if (p.is_pointer)
            p.shape = type ? shape_of_debug_type(importer, p.shape.pointee)
                           : guess_pointee(importer, value);
        PUSH(importer->arena, &list, p);
    }
    return list;
}

static bool is_scalar(const EntryParameter *p)
{
    return !p->is_pointer && p->shape.is_scalar && LLVMGetTypeKind(p->type) != LLVMPointerTypeKind;
}

static bool is_floating(ElementType type)
{
    return type == ELEMENT_FLOAT || type == ELEMENT_DOUBLE;
}

void list_parameters(Importer *importer, LLVMValueRef entry)
{
    EntryParameters list = read_parameters(importer, entry);
    for (uint32_t i = 0; i < list.count; i++)
        if (is_scalar(&list.items[i]))
            PUSH(importer->arena, &importer->parameters,
                 (ScalarParameter){list.items[i].name, list.items[i].shape.element, NULL});
}

static bool check_names(Importer *importer, EntryParameters list, bool of_sizes)
{
    Assignments given = of_sizes ? importer->flags.sizes : importer->flags.constants;
    Strings fitting = {0}, others = {0};
    for (uint32_t i = 0; i < list.count; i++)
        PUSH(importer->arena,
             (of_sizes ? list.items[i].is_pointer : is_scalar(&list.items[i])) ? &fitting : &others,
             list.items[i].name);
    for (uint32_t i = 0; i < given.count; i++) {
        const char *name = given.items[i].name;
        if (name_index(name, fitting.items, fitting.count) != NONE)
            continue;
        diag_unreadable(importer->diags, location_of(importer, (SourcePoint){0}),
                        "'%s' has no %s parameter '%s'", importer->entry,
                        of_sizes ? "pointer or array" : "scalar", name);
        if (name_index(name, others.items, others.count) != NONE)
            return diag_remedy(importer->diags,
                               of_sizes ? "give it a value with -p %s=VALUE"
                                        : "give it data with --in %s=FILE",
                               name);
        if (!of_sizes && LLVMGetNamedGlobal(importer->module, name))
            return diag_remedy(importer->diags, "that is a global: set it with --in %s=FILE", name);
        diag_remedy(importer->diags, "to define a macro, write -D %s=%s", name,
                    given.items[i].value);
        return diag_suggest_near(importer->diags, name, fitting.items, fitting.count);
    }
    return true;
}

static bool is_signed(ElementType type)
{
    return element_type_name(type)[0] == 'i';
}

/* The bits of a number that `type` can hold. Hexadecimal may set the sign bit of an `int`. */
static bool parse_number(const char *text, ElementType type, uint64_t *bits)
{
    NumberFormat format = {is_floating(type) ? NUMBER_REAL
                           : is_signed(type) ? NUMBER_SIGNED
                                             : NUMBER_UNSIGNED,
                           type == ELEMENT_BOOL ? 1 : 8 * element_type_bytes(type)};
    if (!parse_in_format(format, text, strlen(text), bits))
        return false;
    bool is_negative = *text == '-' && *bits != 0;
    if (type == ELEMENT_INT32)
        return is_negative == ((int32_t)*bits < 0) || strpbrk(text, "xX");
    return type != ELEMENT_UINT32 || !is_negative;
}

static LLVMValueRef parse_constant(const EntryParameter *p, const char *text)
{
    uint64_t bits;
    ElementType type = p->shape.element;
    if (!parse_number(text, type, &bits))
        return NULL;
    if (!is_floating(type))
        return LLVMConstInt(p->type, bits, true);
    double real = as_float((uint32_t)bits);
    if (type == ELEMENT_DOUBLE)
        memcpy(&real, &bits, sizeof real);
    return LLVMConstReal(p->type, real);
}

LLVMValueRef add_object(Importer *importer, MemoryObject object)
{
    LLVMTypeRef type = LLVMArrayType(LLVMInt8TypeInContext(importer->context), object.bytes);
    object.value = LLVMAddGlobal(importer->module, type, "vliw.object");
    LLVMSetInitializer(object.value, LLVMConstNull(type));
    LLVMSetAlignment(object.value, MAX(element_type_bytes(object.type), WORD_BYTES));
    PUSH(importer->arena, &importer->objects, object);
    return object.value;
}

static void note_mixed_input(Importer *importer, const char *name, TypeShape shape, Location at)
{
    if (shape.is_mixed && assigned_value(importer->flags.run_time_values, name))
        diag_note(importer->diags, at,
                  "the members of '%s' differ in type, so --in gives its memory as %s values", name,
                  element_type_name(shape.element));
}

static LLVMValueRef add_parameter_object(Importer *importer, const EntryParameter *p,
                                         uint64_t bytes)
{
    MemoryObject object = {.name = p->takes_result ? "return" : p->name,
                           .kind = p->takes_result ? OBJECT_RETURNED : OBJECT_PARAMETER,
                           .type = p->shape.element,
                           .bytes = (uint32_t)bytes,
                           .writable = p->takes_result || (p->is_pointer && !p->size.is_const)};
    uint64_t row = (uint64_t)p->size.columns * p->shape.element_bytes;
    if (row && bytes % row == 0 && p->shape.element_bytes == element_type_bytes(object.type))
        object.columns = p->size.columns;
    else if (p->is_pointer && !p->takes_result && !p->shape.is_pointer)
        object.columns =
            p->shape.is_scalar || p->shape.columns ? p->shape.columns : struct_columns(p->shape);
    note_mixed_input(importer, p->name, p->shape, p->at);
    return add_object(importer, object);
}

/* A struct of three bytes is passed as a word. */
static uint32_t bytes_in_memory(const Importer *importer, LLVMTypeRef passed, TypeShape shape)
{
    uint32_t bytes = (uint32_t)LLVMStoreSizeOfType(importer->target, passed);
    return shape.is_scalar || !shape.element_bytes ? bytes : MIN(bytes, shape.element_bytes);
}

/* A run-time value, or a struct. */
static LLVMValueRef pass_from_memory(Importer *importer, const EntryParameter *p)
{
    if (LLVMGetTypeKind(p->type) == LLVMPointerTypeKind)
        return LLVMConstPointerCast(add_parameter_object(importer, p, p->shape.element_bytes),
                                    p->type);
    uint32_t bytes = bytes_in_memory(importer, p->type, p->shape);
    LLVMValueRef local = LLVMBuildAlloca(importer->builder, p->type, "");
    LLVMBuildMemCpy(importer->builder, local, 1, add_parameter_object(importer, p, bytes),
                    WORD_BYTES, word_constant(importer, bytes));
    return LLVMBuildLoad2(importer->builder, p->type, local, "");
}

static bool is_main_with_arguments(const Importer *importer, EntryParameters list)
{
    return strcmp(importer->entry, "main") == 0 && list.count >= 2 &&
           list.items[1].shape.is_pointer;
}

/* argc is 1, argv holds the program's name, and the environment is empty. */
static LLVMValueRef pass_to_main(Importer *importer, const EntryParameter *p, uint32_t index)
{
    if (index == 0)
        return LLVMConstInt(p->type, 1, false);
    LLVMValueRef name = LLVMBuildGlobalStringPtr(importer->builder, "main", "program_name");
    LLVMValueRef none = LLVMConstNull(LLVMTypeOf(name)),
                 strings[] = {index == 1 ? name : none, none};
    LLVMValueRef contents = LLVMConstArray(LLVMTypeOf(name), strings, COUNT_OF(strings));
    LLVMValueRef global = LLVMAddGlobal(importer->module, LLVMTypeOf(contents), p->name);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return LLVMConstPointerCast(global, p->type);
}

static LLVMValueRef pass_scalar(Importer *importer, const EntryParameter *p, Assignments *integers)
{
    const char *constant = assigned_value(importer->flags.constants, p->name);
    const char *sample = assigned_value(importer->flags.run_time_values, p->name);
    if (!constant == !sample) {
        diag_unreadable(importer->diags, p->at, "parameter '%s' has %s", p->name,
                        constant ? "both a constant and an input" : "no value");
        diag_remedy(importer->diags,
                    "-p %s=VALUE makes it a constant, and --in %s=FILE a run-time value", p->name,
                    p->name);
        return NULL;
    }
    LLVMValueRef value = parse_constant(p, constant ? constant : sample);
    if (value && !is_floating(p->shape.element)) {
        long long number = is_signed(p->shape.element) ? LLVMConstIntGetSExtValue(value)
                                                       : (long long)LLVMConstIntGetZExtValue(value);
        PUSH(importer->arena, integers,
             (Assignment){p->name, arena_printf(importer->arena, "%lld", number)});
    }
    if (sample)
        return pass_from_memory(importer, p);
    if (!value) {
        diag_unreadable(importer->diags, p->at, "'%s' is no value for '%s', whose type is %s",
                        constant, p->name, element_type_name(p->shape.element));
        diag_remedy(importer->diags, "give a number that it can hold");
    }
    PUSH(importer->arena, &importer->parameters,
         (ScalarParameter){p->name, p->shape.element, constant});
    return value;
}

/* The caller has put the value of -p n in place of a size that is just "n". */
static void refuse_size(Importer *importer, const EntryParameter *p, const char *given)
{
    const char *end = given;
    while (is_name_character(*end))
        end++;
    if (*given && !*end && !is_digit(*given)) {
        diag_unreadable(importer->diags, p->at, "the size of '%s' names '%s', which has no value",
                        p->name, given);
        diag_remedy(importer->diags, "name a parameter that -p sets, or write a number");
        return;
    }
    diag_unreadable(importer->diags, p->at, "'%s' is no size for '%s'", given, p->name);
    diag_remedy(importer->diags, "a size is a whole number from 0, or just the name of a -p "
                                 "parameter: --size does no arithmetic");
}

static LLVMValueRef pass_array(Importer *importer, const EntryParameter *p)
{
    const char *given = assigned_value(importer->flags.sizes, p->name);
    uint64_t elements = 0;
    if (p->shape.is_function) {
        diag_invalid(importer->diags, p->at, "'%s' is a pointer to a function", p->name);
        diag_remedy(importer->diags, "write a main() that passes it a function by name");
        return NULL;
    }
    if (given && !parse_number(given, ELEMENT_UINT32, &elements)) {
        refuse_size(importer, p, given);
        return NULL;
    }
    if (!given && !p->size.is_sized)
        diag_unreadable(importer->diags, p->at,
                        p->size.is_array ? "the length of '%s' is negative, too large or not known"
                                         : "'%s' is a pointer, so its size is not known",
                        p->name);
    else if ((given ? elements * p->shape.element_bytes : p->size.bytes) > MOST_OBJECT_BYTES)
        diag_unreadable(importer->diags, p->at, "'%s' takes more than 1 GiB", p->name);
    else
        return LLVMConstPointerCast(
            add_parameter_object(importer, p,
                                 given ? elements * p->shape.element_bytes : p->size.bytes),
            p->type);
    diag_remedy(importer->diags, "give its number of elements with --size %s=ELEMENTS", p->name);
    return NULL;
}

/* The C file whose compilation defines the entry. A header's function has no line of its own there,
 * so the first file serves. */
static const char *unit_of(const Importer *importer, LLVMValueRef entry)
{
    const Source *source = location_of(importer, point_of_function(importer, entry)).source;
    for (uint32_t i = 0; i < importer->units.count; i++)
        if (source == &importer->files.items[i].source)
            return importer->units.items[i];
    return importer->units.items[0];
}

static void add_declared_sizes(const Importer *importer, LLVMValueRef entry, EntryParameters list,
                               Assignments integers)
{
    bool needed = false;
    for (uint32_t i = 0; i < list.count; i++)
        needed |= list.items[i].is_pointer;
    if (!needed || importer->units.count == 0)
        return;
    const DeclaredSize *sizes =
        read_declared_sizes(importer, unit_of(importer, entry), LAST(&list).position, integers);
    for (uint32_t i = 0; i < list.count; i++) {
        EntryParameter *p = &list.items[i];
        if (p->takes_result)
            continue;
        p->size = sizes[p->position - 1];
        if (p->size.at.line)
            p->at = (Location){p->at.source, p->size.at.line, p->size.at.column};
    }
}

/* x86-64 passes some structs as two values, and then the debug data fits no more. */
static bool check_signature(Importer *importer, LLVMValueRef entry, EntryParameters list)
{
    if (list.count == 0 || !debug_type_in_signature(importer, entry, 1) ||
        debug_type_in_signature(importer, entry, LAST(&list).position))
        return true;
    diag_invalid(importer->diags, LAST(&list).at, "this IR passes a struct to '%s' in pieces",
                 importer->entry);
    return diag_remedy(importer->diags, "give the C source, or pass a pointer to the struct");
}

/* Scalars come first, since the sizes of arrays may depend on them. */
static bool pass_arguments(Importer *importer, LLVMValueRef entry, LLVMValueRef *arguments)
{
    EntryParameters list = read_parameters(importer, entry);
    if (is_main_with_arguments(importer, list)) {
        for (uint32_t i = 0; i < list.count; i++)
            arguments[i] = pass_to_main(importer, &list.items[i], i);
        list.count = 0;
    }
    if (!check_signature(importer, entry, list) || !check_names(importer, list, false) ||
        !check_names(importer, list, true))
        return false;
    Assignments integers = {0};
    bool ok = true;
    for (uint32_t i = 0; i < list.count; i++)
        if (is_scalar(&list.items[i]))
            ok &= (arguments[i] = pass_scalar(importer, &list.items[i], &integers)) != NULL;
    bool has_scalars = ok;
    add_declared_sizes(importer, entry, list, integers);
    for (uint32_t i = 0; i < list.count; i++) {
        const EntryParameter *p = &list.items[i];
        if (!is_scalar(p) && (has_scalars || !p->size.is_array))
            arguments[i] = p->is_pointer && !p->takes_result ? pass_array(importer, p)
                                                             : pass_from_memory(importer, p);
        ok &= arguments[i] != NULL;
    }
    return ok;
}

static void store_result(Importer *importer, LLVMValueRef entry, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMMetadataRef declared = debug_type_in_signature(importer, entry, 0);
    TypeShape shape =
        declared ? shape_of_debug_type(importer, declared) : shape_of_llvm_type(importer, type);
    if (type == LLVMInt1TypeInContext(importer->context)) {
        type = LLVMInt8TypeInContext(importer->context);
        call = LLVMBuildZExtOrBitCast(importer->builder, call, type, "");
    }
    MemoryObject object = {.name = "return",
                           .kind = OBJECT_RETURNED,
                           .type = shape.element,
                           .bytes = bytes_in_memory(importer, type, shape),
                           .writable = true};
    importer->returned = add_object(importer, object);
    LLVMValueRef local = LLVMBuildAlloca(importer->builder, type, "");
    LLVMBuildStore(importer->builder, call, local);
    LLVMBuildMemCpy(importer->builder, importer->returned, WORD_BYTES, local, 1,
                    word_constant(importer, object.bytes));
}

/* An entry of llvm.global_ctors or llvm.global_dtors is {priority, function, data}. */
static LLVMValueRef listed_function(LLVMValueRef list, uint32_t index)
{
    return LLVMIsAFunction(constant_member(constant_member(LLVMGetInitializer(list), index), 1));
}

static LLVMValueRef nonempty_list(const Importer *importer, const char *name)
{
    LLVMValueRef list = LLVMGetNamedGlobal(importer->module, name);
    return list && LLVMIsAConstantArray(LLVMGetInitializer(list)) ? list : NULL;
}

static bool call_constructors(Importer *importer)
{
    LLVMValueRef list = nonempty_list(importer, "llvm.global_ctors");
    if (!list)
        return true;
    uint32_t count = operand_count(LLVMGetInitializer(list));
    uint64_t *priorities = NEW_ARRAY(importer->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        priorities[i] = LLVMConstIntGetZExtValue(
            constant_member(constant_member(LLVMGetInitializer(list), i), 0));
    const uint32_t *order = sorted_indices(importer->arena, priorities, count);
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef function = listed_function(list, order[i]);
        if (!function || LLVMCountParams(function)) {
            diag_invalid(importer->diags, location_of(importer, (SourcePoint){0}),
                         "a constructor takes parameters, or returns a value");
            return diag_remedy(importer->diags, "declare it as void f(void)");
        }
        LLVMBuildCall2(importer->builder, LLVMGlobalGetValueType(function), function, NULL, 0, "");
    }
    LLVMDeleteGlobal(list);
    return true;
}

static bool check_no_destructors(Importer *importer)
{
    LLVMValueRef list = nonempty_list(importer, "llvm.global_dtors");
    if (!list)
        return true;
    LLVMValueRef function = listed_function(list, 0);
    SourcePoint at = function ? point_of_function(importer, function) : (SourcePoint){0};
    diag_invalid(importer->diags, location_of(importer, at), "destructors are not run");
    return diag_remedy(importer->diags, "remove the attribute, and call it at the end of '%s'",
                       importer->entry);
}

static bool check_globals(Importer *importer)
{
    static const char *const start_up_sections[] = {".init_array", ".preinit_array", ".fini_array",
                                                    ".ctors", ".dtors"};
    Location at = location_of(importer, (SourcePoint){0});
    EACH_GLOBAL (global, importer->module) {
        LLVMMetadataRef type = debug_type_of_global(importer, global);
        note_mixed_input(importer, name_of(global), shape_of_debug_type(importer, type), at);
        const char *section = LLVMGetSection(global);
        for (size_t i = 0; section && i < COUNT_OF(start_up_sections); i++) {
            if (strncmp(section, start_up_sections[i], strlen(start_up_sections[i])) != 0)
                continue;
            diag_invalid(importer->diags, at, "what '%s' lists in the section %s is not run",
                         name_of(global), section);
            return diag_remedy(importer->diags, "call it from '%s'", importer->entry);
        }
    }
    return check_no_destructors(importer);
}

bool add_start(Importer *importer, LLVMValueRef entry)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(importer->context), NULL, 0, false);
    importer->start = LLVMAddFunction(importer->module, "vliw.start", type);
    LLVMPositionBuilderAtEnd(importer->builder,
                             LLVMAppendBasicBlockInContext(importer->context, importer->start, ""));
    uint32_t count = LLVMCountParams(entry);
    LLVMValueRef *arguments = NEW_ARRAY(importer->arena, LLVMValueRef, count);
    if (!check_globals(importer) || !call_constructors(importer) ||
        !pass_arguments(importer, entry, arguments))
        return false;
    LLVMValueRef call = LLVMBuildCall2(importer->builder, LLVMGlobalGetValueType(entry), entry,
                                       arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(entry));
    if (!has_type(call, LLVMVoidTypeKind))
        store_result(importer, entry, call);
    LLVMBuildRetVoid(importer->builder);
    return true;
}
