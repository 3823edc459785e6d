/* Reads a PTX module: declarations, functions, scopes and labels. */
#include "common.h"
#include "ptx/parser.h"

#include <string.h>

static void declare(Parser *p, Symbol symbol) {
    p->symbols = make_room(p->symbols, p->symbol_count, sizeof *p->symbols);
    p->symbols[p->symbol_count++] = symbol;
}

const Symbol *find_symbol(const Parser *p, Token name, Slot *slot) {
    Token stem = name;
    uint32_t number = 0;
    for (uint32_t unit = 1; stem.length > 0; stem.length--, unit *= 10) {
        const uint32_t digit = (uint32_t)(stem.text[stem.length - 1] - '0');
        if (digit > 9) break;
        number += unit * digit;
    }
    for (uint32_t i = p->symbol_count; i-- > 0;) {
        const Symbol *symbol = &p->symbols[i];
        if (!tokens_equal(symbol->name, symbol->count ? stem : name)) continue;
        if (symbol->count && (stem.length == name.length || number >= symbol->count)) continue;
        *slot = symbol->first + (symbol->count ? (Slot)number : 0);
        return symbol;
    }
    return NULL;
}

Function *find_function(const Parser *p, Token name) {
    Function *function = p->program->functions;
    while (function && !token_is(name, function->name)) function = function->next;
    return function;
}

static bool accept_type(Parser *p, Type *type) {
    const Token token = p->token;
    if (*token.text != '.' || !type_named((Token){token.text + 1, token.length - 1, token.line}, type))
        return false;
    advance(p);
    return true;
}

static void parse_registers(Parser *p) {
    Type type = BITS(4);
    if (!accept(p, ".f16x2") && !accept_type(p, &type)) fail(p, "unknown register type");
    do {
        Symbol symbol = {.name = advance(p), .first = new_register(p, type)};
        if (accept(p, "<")) {
            symbol.count = (uint32_t)parse_integer(p);
            expect(p, ">");
        }
        for (uint32_t i = 1; i < symbol.count; i++) new_register(p, type);
        declare(p, symbol);
    } while (accept(p, ","));
    expect(p, ";");
}

typedef struct {
    Token name;
    Type type;
    size_t size, alignment;
} Declaration;

static Declaration parse_declaration(Parser *p) {
    Declaration d = {0};
    if (accept(p, ".align")) d.alignment = parse_integer(p);
    if (!accept_type(p, &d.type) || !d.type.size) fail(p, "unknown variable type");
    if (!d.alignment) d.alignment = d.type.size;
    if (accept(p, ".ptr")) { /* describes what the parameter points to */
        accept(p, ".global");
        if (accept(p, ".align")) parse_integer(p);
    }
    d.name = advance(p);
    d.size = d.type.size;
    while (accept(p, "[")) {
        d.size *= token_is(p->token, "]") ? 0 : parse_integer(p);
        expect(p, "]");
    }
    return d;
}

/* Appends a variable to a space. It gets the alignment that it declares and, below 16 bytes, no more. */
static size_t place(size_t *top, const Declaration *d) {
    const size_t offset = round_up(*top, 32) + d->alignment % 16;
    *top = offset + d->size;
    return offset;
}

static Variable *add_variable(Parser *p, const Declaration *d, Space space) {
    Program *program = p->program;
    Variable *variable = arena_allocate(program, sizeof *variable);
    *variable = (Variable){.name = arena_string(program, d->name), .space = space, .size = d->size};
    variable->next = program->variables;
    program->variables = variable;
    if (space == SPACE_GLOBAL) {
        if (!p->place_global(p->context, variable)) fail(p, "no device memory for %s", variable->name);
    } else if (space == SPACE_CONST) {
        variable->data = arena_allocate(program, d->size);
    } else if (space == SPACE_SHARED) {
        variable->dynamic = d->size == 0;
        if (!variable->dynamic) variable->offset = place(&program->shared_bytes, d);
    } else if (space == SPACE_PARAM) {
        variable->offset = round_up(p->function->parameter_bytes, d->alignment);
        p->function->parameter_bytes = variable->offset + d->size;
    } else {
        variable->offset = place(&p->frame_top, d);
        program->frame_bytes = larger(program->frame_bytes, round_up(p->frame_top, 32));
    }
    return variable;
}

/* A literal, `name`, `generic(name)+4`, or one byte of an address as in `0xff00(name)`. */
static uint64_t parse_initial_value(Parser *p, Type type) {
    if (at_literal(p)) {
        const Operand literal = parse_literal(p);
        if (!accept(p, "(")) return literal_bits(p, &literal, type);
        const uint64_t whole = parse_initial_value(p, BITS(8));
        expect(p, ")");
        return (whole & literal.bits) >> __builtin_ctzll(literal.bits);
    }
    const bool generic = accept(p, "generic");
    if (generic) expect(p, "(");
    Slot unused;
    const Symbol *symbol = find_symbol(p, advance(p), &unused);
    if (!symbol || !symbol->variable)
        fail(p, "an initialiser may hold only numbers and variables' addresses");
    if (generic) expect(p, ")");
    uint64_t address = variable_address(p, symbol->variable);
    if (generic && symbol->variable->space != SPACE_GLOBAL) address |= WINDOW_TAG;
    return accept(p, "+") ? address + parse_integer(p) : address;
}

static void parse_initialiser(Parser *p, Variable *variable, Type type, size_t *filled) {
    if (accept(p, "{")) {
        do parse_initialiser(p, variable, type, filled);
        while (accept(p, ","));
        expect(p, "}");
        return;
    }
    const uint64_t value = parse_initial_value(p, type);
    if (!variable->data || *filled + type.size > variable->size) fail(p, "the initialiser does not fit");
    memcpy(variable->data + *filled, &value, type.size);
    *filled += type.size;
}

static bool accept_variable(Parser *p) {
    static const struct {
        const char *directive;
        Space space;
    } spaces[] = {{".global", SPACE_GLOBAL},
                  {".const", SPACE_CONST},
                  {".shared", SPACE_SHARED},
                  {".local", SPACE_LOCAL},
                  {".param", SPACE_ARGUMENT}};
    for (size_t i = 0; i < LENGTH(spaces); i++) {
        if (!accept(p, spaces[i].directive)) continue;
        const Declaration d = parse_declaration(p);
        Variable *variable = add_variable(p, &d, spaces[i].space);
        declare(p, (Symbol){.name = d.name, .variable = variable});
        size_t filled = 0;
        if (accept(p, "=")) parse_initialiser(p, variable, d.type, &filled);
        expect(p, ";");
        return true;
    }
    return false;
}

/* Skips a directive that carries only hints or debugging data. */
static bool accept_annotation(Parser *p) {
    const uint32_t line = p->token.line;
    if (accept(p, ".loc") || accept(p, ".file")) {
        while (p->token.length && p->token.line == line) advance(p);
    } else if (accept(p, ".pragma")) {
        while (p->token.length && !accept(p, ";")) advance(p);
    } else if (accept(p, ".section")) {
        while (p->token.length && !accept(p, "}")) advance(p);
    } else {
        return false;
    }
    return true;
}

void use_label(Parser *p, Token name, uint32_t *entry) {
    p->label_uses = make_room(p->label_uses, p->label_use_count, sizeof *p->label_uses);
    p->label_uses[p->label_use_count++] = (LabelUse){name, p->program->length - 1, entry};
}

static void parse_label(Parser *p) {
    Label label = {.name = advance(p), .position = p->program->length};
    expect(p, ":");
    if (accept(p, ".branchtargets")) {
        size_t capacity = 1;
        for (const char *c = p->token.text; *c && *c != ';'; c++) capacity += *c == ',';
        label.table = arena_allocate(p->program, capacity * sizeof *label.table);
        do use_label(p, advance(p), &label.table[label.table_length++]);
        while (label.table_length < capacity && accept(p, ","));
        expect(p, ";");
    }
    p->labels = make_room(p->labels, p->label_count, sizeof *p->labels);
    p->labels[p->label_count++] = label;
}

/* Binds a scope's uses to its labels, and leaves the other uses to the enclosing scope. */
static void resolve_labels(Parser *p, uint32_t first_label, uint32_t first_use) {
    uint32_t unresolved = first_use;
    for (uint32_t i = first_use; i < p->label_use_count; i++) {
        const LabelUse use = p->label_uses[i];
        uint32_t found = first_label;
        while (found < p->label_count && !tokens_equal(p->labels[found].name, use.name)) found++;
        if (found == p->label_count) {
            p->label_uses[unresolved++] = use;
        } else if (use.entry) {
            *use.entry = p->labels[found].position;
        } else {
            Instruction *branch = &p->program->code[use.instruction];
            branch->target = p->labels[found].position;
            branch->targets = p->labels[found].table;
            branch->target_count = p->labels[found].table_length;
        }
    }
    p->label_use_count = unresolved;
    p->label_count = first_label;
}

static void parse_scope(Parser *p) {
    const uint32_t symbols = p->symbol_count, labels = p->label_count, uses = p->label_use_count;
    const size_t frame_top = p->frame_top;
    expect(p, "{");
    while (!accept(p, "}")) {
        p->line = p->token.line;
        if (!p->token.length) {
            fail(p, "the module ends inside a function");
        } else if (token_is(p->token, "{")) {
            parse_scope(p);
        } else if (*p->token.text == '.') {
            if (accept(p, ".reg"))
                parse_registers(p);
            else if (!accept_variable(p) && !accept_annotation(p))
                fail(p, "unknown directive");
        } else if (p->cursor[strspn(p->cursor, " \t")] == ':') {
            parse_label(p);
        } else {
            parse_instruction(p);
        }
    }
    resolve_labels(p, labels, uses);
    p->symbol_count = symbols;
    p->frame_top = frame_top;
}

static void parse_launch_bounds(Parser *p, Function *function) {
    while (*p->token.text == '.') {
        if (accept(p, ".maxntid")) {
            function->max_threads = 1;
            do function->max_threads *= (uint32_t)parse_integer(p);
            while (accept(p, ","));
        } else if (accept(p, ".reqntid")) {
            for (int axis = 0; axis < 3; axis++)
                function->required_threads[axis] = !axis || accept(p, ",") ? (uint32_t)parse_integer(p) : 1;
        } else if (accept(p, ".minnctapersm") || accept(p, ".maxnreg")) {
            parse_integer(p);
        } else if (!accept(p, ".noreturn") && !accept_annotation(p)) {
            fail(p, "unknown directive");
        }
    }
}

/* A definition reuses the variables of its prototype, which earlier calls already refer to. */
static void parse_parameters(Parser *p, Function *function) {
    if (!accept(p, "(")) return;
    for (int i = 0; !accept(p, ")"); i++) {
        if (i > 0) expect(p, ",");
        expect(p, ".param");
        const Declaration d = parse_declaration(p);
        if (i == function->parameter_count) {
            function->parameters = make_room(function->parameters, (size_t)i, sizeof(Variable *));
            function->parameters[function->parameter_count++] =
                add_variable(p, &d, function->is_kernel ? SPACE_PARAM : SPACE_ARGUMENT);
        }
        declare(p, (Symbol){.name = d.name, .variable = function->parameters[i]});
    }
}

static void parse_body(Parser *p, Function *function) {
    function->defined = true;
    function->begin = p->program->length;
    function->frame_begin = p->frame_top = p->program->frame_bytes;
    function->return_address = new_register(p, BITS(4));
    p->carry = new_register(p, PREDICATE);
    parse_scope(p);
    if (p->label_use_count) {
        p->line = p->label_uses[0].name.line;
        fail(p, "unknown label");
    }
    p->statement.guard = SLOT_NONE;
    emit(p, function->is_kernel ? KIND_EXIT : KIND_RETURN)->function = function;
    function->end = p->program->length;
    function->frame_end = p->program->frame_bytes;
}

static void parse_function(Parser *p, bool is_kernel) {
    const uint32_t symbols = p->symbol_count;
    Declaration result = {0};
    if (accept(p, "(")) {
        expect(p, ".param");
        result = parse_declaration(p);
        expect(p, ")");
    }
    const Token name = advance(p);
    Function *function = find_function(p, name);
    if (!function) {
        function = arena_allocate(p->program, sizeof *function);
        *function = (Function){.name = arena_string(p->program, name), .is_kernel = is_kernel};
        function->next = p->program->functions;
        p->program->functions = function;
    }
    p->function = function;
    p->frame_top = p->program->frame_bytes;
    if (result.size) {
        if (!function->result) function->result = add_variable(p, &result, SPACE_ARGUMENT);
        declare(p, (Symbol){.name = result.name, .variable = function->result});
    }
    parse_parameters(p, function);
    parse_launch_bounds(p, function);
    if (!accept(p, ";")) parse_body(p, function);
    p->symbol_count = symbols;
    p->function = NULL;
}

/* Checks every call that `function` can reach, and adds the shared variables on the way to `kernel`. */
static void follow_calls(Parser *p, Function *kernel, Function *function, bool *seen) {
    function->visiting = seen[function->begin] = true;
    for (int i = 0; function != kernel && i < function->shared_count; i++) {
        kernel->shared = make_room(kernel->shared, (size_t)kernel->shared_count, sizeof(Variable *));
        kernel->shared[kernel->shared_count++] = function->shared[i];
    }
    for (uint32_t i = function->begin; i < function->end; i++) {
        const Instruction *call = &p->program->code[i];
        if (call->kind != KIND_CALL) continue;
        p->function = function;
        p->line = call->line;
        if (!call->function->defined) fail(p, "call of the external function %s", call->function->name);
        if (call->function->visiting) fail(p, "recursion is not supported");
        if (!seen[call->function->begin]) follow_calls(p, kernel, call->function, seen);
    }
    function->visiting = false;
}

static void link_kernel(Parser *p, Function *kernel) {
    follow_calls(p, kernel, kernel, arena_allocate(p->program, p->program->length));
    for (const Variable *variable = p->program->variables; variable; variable = variable->next) {
        int i = 0;
        while (i < kernel->shared_count && kernel->shared[i] != variable) i++;
        if (i < kernel->shared_count) kernel->shared_bytes += variable->size;
    }
}

static void parse_module(Parser *p) {
    Program *program = p->program;
    while (p->register_count < SLOT_FIRST_DECLARED) new_register(p, BITS(4));
    advance(p);
    while (p->token.length) {
        p->line = p->token.line;
        if (accept(p, ".visible") || accept(p, ".extern") || accept(p, ".weak")) continue;
        if (accept(p, ".version")) {
            program->version_major = atoi(advance(p).text);
        } else if (accept(p, ".target")) {
            if (strncmp(p->token.text, "sm_", 3) != 0) fail(p, "unknown target");
            program->architecture = atoi(advance(p).text + 3);
            while (accept(p, ",")) advance(p);
        } else if (accept(p, ".address_size")) {
            expect(p, "64");
        } else if (accept(p, ".entry")) {
            parse_function(p, true);
        } else if (accept(p, ".func")) {
            parse_function(p, false);
        } else if (!accept_variable(p) && !accept_annotation(p)) {
            fail(p, "unknown directive");
        }
    }
    for (Function *function = program->functions; function; function = function->next)
        if (function->is_kernel && function->defined) link_kernel(p, function);
    assign_slots(p);
    emit(p, KIND_TRAP);
    program->code = checked(realloc(program->code, program->length * sizeof *program->code));
    program->length--;
    program->shared_bytes = round_up(program->shared_bytes, 32);
}

static bool try_parse(Parser *p) {
    if (setjmp(p->failure)) return false;
    parse_module(p);
    return true;
}

bool program_parse(Program *program, char *text, PlaceGlobal *place_global, void *context, char *error,
                   size_t error_size) {
    *program = (Program){.text = text};
    Parser parser = {.program = program,
                     .place_global = place_global,
                     .context = context,
                     .error = error,
                     .error_size = error_size,
                     .cursor = text,
                     .token = {text, 0, 1}};
    const bool parsed = try_parse(&parser);
    free(parser.symbols);
    free(parser.labels);
    free(parser.label_uses);
    free(parser.register_sizes);
    return parsed;
}
