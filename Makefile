# Run `make help` for the targets.

PYTHON ?= python3
VENV ?= .venv
BUILD ?= build
TOOLS ?= .tools

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help install demo test lint bench lm model fsts draw decode report clean FORCE

# The user's values reach recipes through the environment, so that no shell or make reads them as code.
INPUTS := CORPUS CIPHER KIND UNIT KEY LM CHANNEL OPTIONS DATA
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
	@echo 'make fsts     CIPHER=file           $(BUILD)/fsts/: lm.fst, channel.fst, cipher.far, stages/'
	@echo 'make draw     CIPHER=file           $(BUILD)/pictures/: those machines and a lattice, as SVG'
	@echo 'make decode   CIPHER=file           $(BUILD)/plaintext.txt'
	@echo 'make report   CIPHER=file           $(BUILD)/report.html'
	@echo 'make clean    remove what those built'
	@echo
	@echo 'CORPUS and CIPHER each name one file or folder. With no CORPUS or LM, the language is the built-in English.'
	@echo 'Also: KIND=word|letter|homophonic|translation  UNIT=word|letter  KEY=file  LM=file  CHANNEL=file'
	@echo '      OPTIONS="--method em"  BUILD=folder'
	@echo
	@echo 'make example-time_expressions   learn synthetic Spanish dates with no parallel text'
	@echo 'make example-checkerboard       your own channel: one or two digits a letter, with no separators'
	@echo 'make example-two_alphabets      your own channel: a key that alternates'

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	@$(BIN)/python -m benchmarks.demo

test: $(INSTALLED)
	PATH="$(abspath $(TOOLS))/bin:$$PATH" $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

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
draw: $(BUILD)/pictures/lm.svg
decode: $(BUILD)/plaintext.txt
report: $(BUILD)/report.html

# A record holds a step's settings and the checksums of its input files, and is rewritten only when they change.
# Make cannot take a name with a blank or a colon as a prerequisite, nor see that another file was named.
checksums = for path in $(1); do test -z "$$path" || find -L "$$(case "$$path" in /*) ;; *) printf ./;; esac)$$path" -type f -exec cksum {} + | sort; done
record = mkdir -p $(BUILD) && { printf '%s\n' $(1); $(call checksums,$(2)); } > $@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

# Translation learns from the corpus's own sentences, so it takes no counted model.
COUNTED := $(if $(CORPUS),$(if $(filter translation,$(KIND)),,$(BUILD)/language.lm))

$(BUILD)/lm.inputs: FORCE
	@test -n "$$CORPUS" || { echo 'Name the text to learn from, as in: make lm CORPUS=book.txt' >&2; exit 2; }
	@$(call record,"$$CORPUS" "$$UNIT","$$CORPUS")

$(BUILD)/model.inputs: FORCE
	@test -n "$$CIPHER" || { echo 'Name the cipher, as in: make $(MAKECMDGOALS) CIPHER=cipher.txt' >&2; exit 2; }
	@test -z "$$CORPUS" || test -z "$$LM" || { echo 'CORPUS and LM both say what the language is. Give one.' >&2; exit 2; }
	@$(call record,"$$CORPUS" "$$CIPHER" "$$KIND" "$$KEY" "$$LM" "$$CHANNEL" "$$OPTIONS","$$CIPHER" "$$KEY" "$$LM" "$$CHANNEL" $(if $(COUNTED),,"$$CORPUS"))

$(BUILD)/language.lm: $(BUILD)/lm.inputs | $(INSTALLED)
	$(RUN) lm --unit "$${UNIT:-word}" -o $@ -- "$$CORPUS"

$(BUILD)/cipher.model: $(BUILD)/model.inputs $(COUNTED) | $(INSTALLED)
	printf '%s\n' "$$OPTIONS" | xargs sh -c 'exec "$$@" -- "$$CIPHER"' sh \
		$(RUN) train --kind "$${KIND:-auto}" $(if $(COUNTED),--lm $(COUNTED),$${CORPUS:+--corpus "$$CORPUS"}) \
		$${LM:+--lm "$$LM"} $${CHANNEL:+--channel "$$CHANNEL"} $${KEY:+--key "$$KEY"} -o $@

# A pattern rule makes all its targets in one run.
$(BUILD)/%/lm.fst $(BUILD)/%/channel.fst $(BUILD)/%/cipher.far: $(BUILD)/cipher.model
	$(RUN) export -o $(@D) -- $< "$$CIPHER"

$(BUILD)/plaintext.txt: $(BUILD)/cipher.model
	$(RUN) decode -o $@ -- $< "$$CIPHER"

$(BUILD)/pictures/lm.svg: $(BUILD)/cipher.model
	$(RUN) export --draw -o $(@D) -- $< "$$CIPHER"

$(BUILD)/report.html: $(BUILD)/cipher.model
	$(RUN) report -o $@ -- $< "$$CIPHER"

example-checkerboard example-two_alphabets: example-%: $(BUILD)/examples/%/compiled
	$(RUN) solve $(<D)/cipher.txt --channel $(<D)/channel.fst --save $(<D)/model -o $(<D)/reading.txt
	@head -c 300 $(<D)/reading.txt; echo
	$(RUN) score --unit letter $(<D)/reading.txt $(<D)/plain.txt

example-time_expressions: example-%: $(BUILD)/examples/%/compiled
	$(RUN) train $(<D)/spanish.txt --kind translation --corpus $(<D)/english.txt -o $(<D)/model
	$(RUN) decode $(<D)/model $(<D)/test.es -o $(<D)/reading.txt
	@paste $(<D)/test.es $(<D)/reading.txt | head
	$(RUN) score $(<D)/reading.txt $(<D)/test.en

$(BUILD)/examples/%/compiled: grammars/examples/%.py grammars/examples/message.txt | $(INSTALLED)
	mkdir -p $(@D)
	$(BIN)/python $< $(@D)
	touch $@

clean:
	rm -f $(addprefix $(BUILD)/,language.lm cipher.model plaintext.txt report.html lm.inputs model.inputs)
	rm -rf $(addprefix $(BUILD)/,fsts pictures demo examples)
