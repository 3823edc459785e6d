#include "driver/cubin.h"

#include "common.h"

#include <elf.h>
#include <string.h>

/* A record of .nv.info starts with a format byte, an attribute byte and 16 bits that in the sized format give
 * the length of what follows. */
enum { FORMAT_SIZED = 4, ATTRIBUTE_FRAME_SIZE = 0x11, ATTRIBUTE_REGISTER_COUNT = 0x2f };

/* Headers are copied out, since the image may have any alignment. */
static Elf64_Ehdr file_header(const char *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header;
}

static Elf64_Shdr section_at(const char *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + file_header(image).e_shoff + index * sizeof section, sizeof section);
    return section;
}

/* A missing section comes back empty. */
static Elf64_Shdr section_named(const char *image, const char *name) {
    const Elf64_Ehdr header = file_header(image);
    const char *names = image + section_at(image, header.e_shstrndx).sh_offset;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (strcmp(names + section_at(image, i).sh_name, name) == 0) return section_at(image, i);
    return (Elf64_Shdr){0};
}

bool is_cubin(const void *image) {
    if (strncmp(image, ELFMAG, SELFMAG) != 0) return false;
    const Elf64_Ehdr header = file_header(image);
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_CUDA &&
           header.e_shentsize == sizeof(Elf64_Shdr) && header.e_shstrndx < header.e_shnum;
}

char *cubin_ptx(const void *image) {
    const Elf64_Shdr section = section_named(image, ".nv_debug_ptx_txt");
    if (!section.sh_size) return NULL;
    const char *lines = (const char *)image + section.sh_offset; /* each ends with a NUL */
    char *text = zeroed(section.sh_size + 1);
    for (size_t i = 0; i < section.sh_size; i++) text[i] = lines[i] ? lines[i] : '\n';
    return text;
}

static int kernel_attribute(const char *image, const char *kernel, int attribute) {
    const Elf64_Shdr info = section_named(image, ".nv.info"), symbols = section_named(image, ".symtab");
    const char *names = image + section_at(image, symbols.sh_link).sh_offset;
    for (size_t at = 0; at + 12 <= info.sh_size;) {
        struct {
            uint8_t format, attribute;
            uint16_t length;
            uint32_t symbol, value;
        } record;
        memcpy(&record, image + info.sh_offset + at, sizeof record);
        at += 4 + (record.format == FORMAT_SIZED ? record.length : 0);
        if (record.format != FORMAT_SIZED || record.attribute != attribute) continue;
        Elf64_Sym symbol;
        memcpy(&symbol, image + symbols.sh_offset + record.symbol * sizeof symbol, sizeof symbol);
        if (strcmp(names + symbol.st_name, kernel) == 0) return (int)record.value;
    }
    return 0;
}

int cubin_registers(const void *image, const char *kernel) {
    return kernel_attribute(image, kernel, ATTRIBUTE_REGISTER_COUNT);
}

int cubin_local_bytes(const void *image, const char *kernel) {
    return kernel_attribute(image, kernel, ATTRIBUTE_FRAME_SIZE);
}
