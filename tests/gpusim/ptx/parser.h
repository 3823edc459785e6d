/* State and helpers that the lexer, the parser and the decoders share. */
#ifndef GPUSIM_PARSER_H
#define GPUSIM_PARSER_H

#include "ptx/program.h"

#include <setjmp.h>

typedef struct {
    const char *text;
    uint32_t length; /* 0 at the end of the module */
    uint32_t line;
} Token;

/* A declared name: a variable, one register, or the `count` registers of `%r<count>`. */
typedef struct {
    Token name;
    Variable *variable;
    Slot first;
    uint32_t count;
} Symbol;

typedef struct {
    Token name;
    uint32_t position;
    uint32_t *table, table_length; /* of a .branchtargets list */
} Label;

/* A use of a label that its scope has yet to resolve: by an instruction, or by `entry` of a branch table. */
typedef struct {
    Token name;
    uint32_t instruction, *entry;
} LabelUse;

typedef enum {
    OPERAND_REGISTER,
    OPERAND_INTEGER,
    OPERAND_FLOAT32,
    OPERAND_FLOAT64,
    OPERAND_VARIABLE,
    OPERAND_NAME, /* a label or a function */
    OPERAND_LIST
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    bool negated;
    Slot slot, second; /* `slot|second` */
    uint64_t bits;     /* a literal, or the offset from a register or variable */
    Variable *variable;
    Token name;
    const struct Operand *items;
    int count;
} Operand;

enum { MAX_MODIFIERS = 10, MAX_OPERANDS = 6, MAX_LIST_ITEMS = 128 };

/* One instruction as written. A decoder takes the modifiers that it knows; any that remain are an error. */
typedef struct {
    Token name, modifiers[MAX_MODIFIERS];
    int modifier_count;
    Type types[MAX_MODIFIERS];
    int type_count;
    Slot guard;
    bool guard_negated;
    Operand operands[MAX_OPERANDS], items[MAX_LIST_ITEMS];
    int operand_count, item_count;
} Statement;

typedef struct {
    Program *program;
    PlaceGlobal *place_global;
    void *context;
    jmp_buf failure;
    char *error;
    size_t error_size;

    const char *cursor;
    Token token;   /* the next one */
    uint32_t line; /* of the statement in hand */

    Symbol *symbols;
    Label *labels;
    LabelUse *label_uses;
    uint8_t *register_sizes; /* by slot, until assign_slots renumbers them */
    uint32_t symbol_count, label_count, label_use_count, register_count;

    Function *function;
    size_t frame_top;
    Slot carry;
    uint32_t counted, counted_float64, counted_divisions;
    Statement statement;
} Parser;

#define PREDICATE ((Type){'p', 0})
#define BITS(bytes) ((Type){'u', (uint8_t)(bytes)})

/* lexer.c */
void fail(Parser *, const char *format, ...) __attribute__((noreturn, format(printf, 2, 3)));
Token advance(Parser *);
bool token_is(Token, const char *);
bool tokens_equal(Token, Token);
bool accept(Parser *, const char *);
void expect(Parser *, const char *);
bool at_literal(const Parser *);
Operand parse_literal(Parser *);
uint64_t parse_integer(Parser *);
bool type_named(Token name, Type *); /* `name` has no dot */

/* storage.c */
void *arena_allocate(Program *, size_t bytes); /* zeroed, and freed with the program */
char *arena_string(Program *, Token);
void *make_room(void *items, size_t count, size_t item_size); /* for one more in a growing heap array */
Slot constant(uint64_t bits, Type);

/* parse.c */
const Symbol *find_symbol(const Parser *, Token name, Slot *slot);
Function *find_function(const Parser *, Token name);
void use_label(Parser *, Token name, uint32_t *entry); /* for `entry` or, if NULL, the last instruction */

/* operands.c */
void parse_instruction(Parser *);
bool take(Parser *, const char *modifier);
int take_one_of(Parser *, const char *const *modifiers); /* NULL-terminated; returns the index or -1 */
void require(Parser *, int types, int operands);
Slot new_register(Parser *, Type);
uint64_t literal_bits(Parser *, const Operand *, Type);
uint64_t variable_address(Parser *, Variable *);
Instruction *emit(Parser *, Kind); /* the pointer lasts until the next call */
Slot compute(Parser *p, Operation *operation, Type result, Slot a, Slot b, Slot c);
Slot resize(Parser *, Slot, Type from, int size);
Slot source(Parser *, const Operand *, Type);
void assign(Parser *, Slot destination, Slot value, Type);
Slot destination(Parser *, const Operand *);

/* Each decoder returns false if the statement is not of its family. */
bool decode_arithmetic(Parser *);
bool decode_memory(Parser *);
bool decode_control(Parser *);
extern const char *const merge_names[]; /* by Merge, NULL-terminated */

/* slots.c */
void assign_slots(Parser *);

#endif
