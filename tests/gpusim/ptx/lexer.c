/* Splits PTX into tokens and reads its literals and type names. */
#include "ptx/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *program_line(const Program *program, uint32_t line, int *length) {
    const char *start = program->text;
    for (; line > 1 && strchr(start, '\n'); line--) start = strchr(start, '\n') + 1;
    *length = (int)strcspn(start, "\n");
    return start;
}

void fail(Parser *p, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    int length;
    const char *text = program_line(p->program, p->line, &length);
    snprintf(p->error, p->error_size, "%s\n  in %s, PTX line %u: %.*s", cause,
             p->function ? p->function->name : "the module", p->line, length > 200 ? 200 : length, text);
    longjmp(p->failure, 1);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
           c == '%' || c == '.';
}

static const char *skip_blanks(const char *c, uint32_t *line) {
    for (;;) {
        if (*c == ' ' || *c == '\t' || *c == '\r' || *c == '\n') {
            *line += *c++ == '\n';
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            for (c += 2; *c && !(c[0] == '*' && c[1] == '/'); c++) *line += *c == '\n';
            if (*c) c += 2;
        } else {
            return c;
        }
    }
}

/* Returns the current token and reads the next. An opcode with all its modifiers is one token. */
Token advance(Parser *p) {
    const Token current = p->token;
    const char *start = skip_blanks(p->cursor, &p->token.line), *end = start;
    if (is_word(*end)) {
        while (is_word(*end) || (end[0] == ':' && end[1] == ':')) end += *end == ':' ? 2 : 1;
    } else if (*end == '"') {
        end += 1 + strcspn(end + 1, "\"");
        if (*end) end++;
    } else if (*end) {
        end++;
    }
    p->token.text = start;
    p->token.length = (uint32_t)(end - start);
    p->cursor = end;
    return current;
}

bool token_is(Token token, const char *text) {
    for (uint32_t i = 0; i < token.length; i++)
        if (token.text[i] != text[i]) return false;
    return text[token.length] == '\0';
}

/* Generated names differ at the end, so compare from there. */
bool tokens_equal(Token a, Token b) {
    if (a.length != b.length) return false;
    for (uint32_t i = a.length; i-- > 0;)
        if (a.text[i] != b.text[i]) return false;
    return true;
}

bool accept(Parser *p, const char *text) {
    if (!token_is(p->token, text)) return false;
    advance(p);
    return true;
}

void expect(Parser *p, const char *text) {
    if (!accept(p, text)) fail(p, "expected '%s' before '%.*s'", text, (int)p->token.length, p->token.text);
}

bool at_literal(const Parser *p) {
    return is_digit(*p->token.text) || *p->token.text == '-' || token_is(p->token, "WARP_SZ");
}

Operand parse_literal(Parser *p) {
    if (!at_literal(p)) fail(p, "expected a number before '%.*s'", (int)p->token.length, p->token.text);
    if (accept(p, "WARP_SZ")) return (Operand){.kind = OPERAND_INTEGER, .bits = WARP_SIZE};
    const bool negative = accept(p, "-");
    const char *text = p->token.text;
    Operand literal = {.kind = OPERAND_INTEGER};
    char *end;
    if (text[0] == '0' && text[1] && strchr("fFdD", text[1])) {
        literal.kind = strchr("fF", text[1]) ? OPERAND_FLOAT32 : OPERAND_FLOAT64;
        literal.bits = strtoull(text + 2, &end, 16);
    } else {
        literal.bits = strtoull(text, &end, 0);
        if (*end == '.' || *end == 'e' || *end == 'E') {
            const double value = strtod(text, &end);
            literal.kind = OPERAND_FLOAT64;
            memcpy(&literal.bits, &value, sizeof value);
        }
    }
    if (*end == 'U') end++;
    if (end < p->cursor) fail(p, "cannot read the number '%.*s'", (int)p->token.length, text);
    p->cursor = end;
    advance(p);
    if (negative && literal.kind == OPERAND_INTEGER) literal.bits = -literal.bits;
    if (negative && literal.kind == OPERAND_FLOAT32) literal.bits ^= UINT64_C(1) << 31;
    if (negative && literal.kind == OPERAND_FLOAT64) literal.bits ^= UINT64_C(1) << 63;
    return literal;
}

uint64_t parse_integer(Parser *p) {
    const Operand literal = parse_literal(p);
    if (literal.kind != OPERAND_INTEGER) fail(p, "expected an integer");
    return literal.bits;
}

bool type_named(Token name, Type *type) {
    static const char *const widths[] = {"8", "16", "32", "64"};
    if (token_is(name, "pred")) {
        *type = PREDICATE;
        return true;
    }
    if (name.length < 2 || !strchr("busf", name.text[0])) return false;
    const Token digits = {name.text + 1, name.length - 1, name.line};
    for (int i = 0; i < 4; i++) {
        if (!token_is(digits, widths[i])) continue;
        *type = (Type){name.text[0], (uint8_t)(1 << i)};
        return true;
    }
    return false;
}
