# Builds the simulator into $(BUILD). The `run` script calls this; see docs/internals/simulator.md.
BUILD ?= ../../build/gpusim/manual
PYTHON ?= python

SOURCES := $(filter-out fft/library.c,$(wildcard blas/*.c driver/*.c engine/*.c fft/*.c ptx/*.c solver/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# The caller's CFLAGS are left out on purpose: they may be the very flags that a test is checking.
FLAGS := -std=c11 -D_DEFAULT_SOURCE -O2 -g -fPIC -pthread -Wall -Wextra -Werror -I. \
	-fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math \
	-fno-semantic-interposition $(GPUSIM_CFLAGS)
ifeq ($(shell uname -m),x86_64)
FLAGS += -march=native -mprefer-vector-width=512
endif
$(BUILD)/engine/%.o: FLAGS += -O3

# Looked up once, and only if something has to be compiled.
INCLUDES = $(eval INCLUDES := $$(or $$(shell "$(PYTHON)" include_flags.py),$$(error no CUDA headers)))$(INCLUDES)

# These hold no code: dlsym finds their functions in libcuda.so.1, on which they depend. They include
# those that cuda-pathfinder would load along with the ones that isobit asks for.
EMPTY_LIBRARIES := $(addprefix $(BUILD)/,libcublas.so.13 libcublasLt.so.13 libcusolver.so.12 libcusparse.so.12)

all: $(BUILD)/libcuda.so.1 $(BUILD)/libcufft.so.12 $(EMPTY_LIBRARIES)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(INCLUDES) -MMD -MP -c $< -o $@

# A library appears by rename, since other processes may have the old one mapped.
$(BUILD)/libcuda.so.1: $(OBJECTS) exports.map
	$(CC) $(FLAGS) -shared -Wl,-soname,$(@F),--version-script=exports.map,-Bsymbolic,-z,nodelete \
		$(OBJECTS) -lm -o $@.new
	mv $@.new $@

$(BUILD)/libcufft.so.12: $(BUILD)/fft/library.o
$(BUILD)/libcufft.so.12 $(EMPTY_LIBRARIES): $(BUILD)/libcuda.so.1
	$(CC) $(FLAGS) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN',--no-as-needed $^ -o $@.new
	mv $@.new $@

-include $(OBJECTS:.o=.d)
