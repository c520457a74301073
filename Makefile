PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
BUILT := $(CARGO_TARGET_DIR)/release/libheapwalk_c
TO := $(DESTDIR)$(abspath $(PREFIX))
# Our malloc is for x86-64 Linux with glibc.
HAS_MALLOC := $(and $(filter x86_64,$(shell uname -m)),$(shell getconf GNU_LIBC_VERSION 2>/dev/null))

.PHONY: all install test lint bench

# Builds the C library.
all:
	$(CARGO) build --release --package heapwalk-c
	$(if $(HAS_MALLOC),$(CC) @cbits/preload/options -o "$(BUILT)_malloc.so")

# Builds only if cargo is at hand, so that `make && sudo make install` works.
install: $(if $(shell command -v $(CARGO)),all)
	install -d "$(TO)/include" "$(TO)/lib/pkgconfig"
	install -m 644 bindings/c/include/*.h "$(TO)/include/"
	install -m 644 "$(BUILT).a" "$(TO)/lib/libheapwalk.a"
	install -m 755 "$(BUILT).so" "$(TO)/lib/libheapwalk.so.$(VERSION)"
	ln -sf libheapwalk.so.$(VERSION) "$(TO)/lib/libheapwalk.so.0"
	ln -sf libheapwalk.so.0 "$(TO)/lib/libheapwalk.so"
	$(if $(HAS_MALLOC),install -m 755 "$(BUILT)_malloc.so" "$(TO)/lib/libheapwalk-malloc.so")
	sed -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@VERSION@|$(VERSION)|' \
	    bindings/c/heapwalk.pc.in > "$(TO)/lib/pkgconfig/heapwalk.pc"
	$(if $(filter /usr /usr/local,$(TO)),-ldconfig)

test:
	@scripts/test

lint:
	@scripts/lint

bench:
	@scripts/bench
