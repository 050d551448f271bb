# Run `make help` for the targets.

PYTHON ?= python3
VENV ?= .venv
BUILD ?= build
TOOLS ?= .tools

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help install demo test lint bench lm model fsts decode clean FORCE

# The user's values reach recipes through the environment, so that no shell or make reads them as code.
INPUTS := CORPUS CIPHER KIND UNIT KEY OPTIONS DATA
$(foreach name,$(INPUTS),$(eval override $(name) := $$(value $(name))))
export $(INPUTS)
unexport MAKEOVERRIDES

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
RUN := $(BIN)/fstdecipher

help:
	@echo 'make demo     encipher real English, decipher it, and score the result'
	@echo 'make test     run the tests'
	@echo 'make lint     ruff, strict mypy and the import layers'
	@echo 'make bench    time exact EM beside OpenGrm BaumWelch (DATA=benchmark folder; needs micromamba)'
	@echo
	@echo 'make lm       CORPUS=text           $(BUILD)/language.lm'
	@echo 'make model    CIPHER=file           $(BUILD)/cipher.model'
	@echo 'make fsts     CIPHER=file           $(BUILD)/fsts/: lm.fst, channel.fst, cipher.far'
	@echo 'make decode   CIPHER=file           $(BUILD)/plaintext.txt'
	@echo 'make clean    remove what those four built'
	@echo
	@echo 'CORPUS and CIPHER each name one file or folder. With no CORPUS, the language is the built-in English.'
	@echo 'Also: KIND=word|letter|homophonic  UNIT=word|letter  KEY=file  OPTIONS="--method em"  BUILD=folder'

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	@$(BIN)/python -m benchmarks.demo

test: $(INSTALLED)
	PATH="$(abspath $(TOOLS))/bin:$$PATH" $(BIN)/python -m pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(TOOLS)/bin/baumwelchtrain:
	micromamba create --quiet --yes --prefix "$(abspath $(TOOLS))" --channel conda-forge baumwelch ngram openfst

bench: $(INSTALLED) $(if $(shell command -v baumwelchtrain),,$(TOOLS)/bin/baumwelchtrain)
	PATH="$$PATH:$(abspath $(TOOLS))/bin" $(BIN)/python -m benchmarks.speed $${DATA:+--data "$$DATA"}

lm: $(BUILD)/language.lm
model: $(BUILD)/cipher.model
fsts: $(BUILD)/fsts/lm.fst $(BUILD)/fsts/channel.fst $(BUILD)/fsts/cipher.far
decode: $(BUILD)/plaintext.txt

# A record holds a step's settings and the checksums of its input files, and is rewritten only when they change.
# Make cannot take a name with a blank or a colon as a prerequisite, nor see that another file was named.
checksums = for path in $(1); do test -z "$$path" || find -L "$$(case "$$path" in /*) ;; *) printf ./;; esac)$$path" -type f -exec cksum {} + | sort; done
record = mkdir -p $(BUILD) && { printf '%s\n' $(1); $(call checksums,$(2)); } > $@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

$(BUILD)/lm.inputs: FORCE
	@test -n "$$CORPUS" || { echo 'Name the text to learn from, as in: make lm CORPUS=book.txt' >&2; exit 2; }
	@$(call record,"$$CORPUS" "$$UNIT","$$CORPUS")

$(BUILD)/model.inputs: FORCE
	@test -n "$$CIPHER" || { echo 'Name the cipher, as in: make $(MAKECMDGOALS) CIPHER=cipher.txt' >&2; exit 2; }
	@$(call record,"$$CORPUS" "$$CIPHER" "$$KIND" "$$KEY" "$$OPTIONS","$$CIPHER" "$$KEY")

$(BUILD)/language.lm: $(BUILD)/lm.inputs | $(INSTALLED)
	$(RUN) lm --unit "$${UNIT:-word}" -o $@ -- "$$CORPUS"

$(BUILD)/cipher.model: $(BUILD)/model.inputs $(if $(CORPUS),$(BUILD)/language.lm) | $(INSTALLED)
	printf '%s\n' "$$OPTIONS" | xargs sh -c 'exec "$$@" -- "$$CIPHER"' sh \
		$(RUN) train --kind "$${KIND:-auto}" $(if $(CORPUS),--lm $(BUILD)/language.lm) $${KEY:+--key "$$KEY"} -o $@

# A pattern rule makes all its targets in one run.
$(BUILD)/%/lm.fst $(BUILD)/%/channel.fst $(BUILD)/%/cipher.far: $(BUILD)/cipher.model
	$(RUN) export -o $(@D) -- $< "$$CIPHER"

$(BUILD)/plaintext.txt: $(BUILD)/cipher.model
	$(RUN) decode -o $@ -- $< "$$CIPHER"

clean:
	rm -f $(addprefix $(BUILD)/,language.lm cipher.model plaintext.txt lm.inputs model.inputs)
	rm -rf $(BUILD)/fsts $(BUILD)/demo
