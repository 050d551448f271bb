"""What users' programs and files rely on."""

import dataclasses
import inspect
import json
import re
import shutil

import click
from samples import ROOT, stream

import fstdecipher
from fstdecipher.cli.main import main
from fstdecipher.training.problem import Stage


def test_every_public_name_exists():
    assert all(callable(getattr(fstdecipher, name)) for name in fstdecipher.__all__)


def test_each_setting_has_a_flag():
    flags = {parameter.name for parameter in main.commands["solve"].params if isinstance(parameter, click.Option)}
    for settings in (fstdecipher.Options, fstdecipher.Reading):
        assert {field.name for field in dataclasses.fields(settings)} <= flags


def python_names():
    yield from fstdecipher.__all__
    results = [inspect.signature(function).return_annotation for function in (fstdecipher.encipher, fstdecipher.score)]
    for value in [*(getattr(fstdecipher, name) for name in fstdecipher.__all__), *results, Stage]:
        if inspect.isfunction(value):
            for place, argument in enumerate(inspect.signature(value).parameters.values()):
                position = "" if argument.kind == argument.KEYWORD_ONLY else f" at {place}"
                yield f"{value.__name__}({argument.replace(annotation=argument.empty)}){position}"
        elif dataclasses.is_dataclass(value):
            names = {*vars(value), *(field.name for field in dataclasses.fields(value))}
            yield from (f"{value.__name__}.{name}" for name in names if not name.startswith("_"))


def flags():
    for name, command in main.commands.items():
        for option in (parameter for parameter in command.params if isinstance(parameter, click.Option)):
            yield from (f"{name} {flag}" for flag in option.opts + option.secondary_opts)
            yield from (f"{name} {option.opts[-1]} {choice}" for choice in getattr(option.type, "choices", ()))


def json_keys(path, value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        for item in inner if isinstance(inner, list) else [inner]:
            yield from json_keys(f"{path}.{key}", item)


def test_the_public_surface_is_the_listed_one(run, toy, toy_model, phrasebook):
    code, far = next(iter(toy.key)), "lines.far"
    run(f"inspect {toy_model} --part cipher -o {far}")
    commands = [
        f"decode {toy_model} {toy.cipher} --json",
        f"decode {phrasebook} - --json",
        f"score {toy.corpus} {toy.corpus} --json",
    ]
    queries = ["", "--part channel", "--part cipher", "--part lattice", f"--code {code} --after ban --score ban"]
    commands += [f"inspect {toy_model} {query} --format json" for query in queries]
    commands += [f"inspect {query} --format json" for query in (f"{phrasebook} --code gato", far, f"{far} --line 1")]
    found = {
        key for c in commands for key in json_keys(f"{c.split()[0]} JSON ", json.loads(run(c, stdin="veo").stdout))
    }
    found |= {*python_names(), *flags(), *re.findall(r"@echo '(make \S+)", (ROOT / "Makefile").read_text())}
    assert found == set((ROOT / "tests/data/public.txt").read_text().splitlines())


def test_a_model_survives_saving_unchanged(toy_model, tmp_path):
    fstdecipher.load_model(toy_model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == toy_model.read_bytes()


def test_files_of_format_version_1_open():
    folder = ROOT / "tests/data/version-1"
    assert fstdecipher.load_lm(folder / "words.lm").order == 3
    assert fstdecipher.decode(folder / "word.model", stream("3 1 2")).plaintext == "saw the cat\n"
    assert fstdecipher.decode(folder / "letter.model", stream("UIFDBU")).plaintext == "the cat\n"
    assert fstdecipher.decode(folder / "translation.model", stream("el perro viejo")).plaintext == "the old dog\n"
    assert fstdecipher.decode(folder / "own.model", stream("xxy")).plaintext == "aab\n"


def test_a_key_and_a_checkpoint_of_version_1_are_used(run, tmp_path):
    shutil.copytree(ROOT / "tests/data/version-1", tmp_path, dirs_exist_ok=True)
    command, plaintext = "solve cipher.txt --lm words.lm --kind word", "saw the cat\nthe cat\nthe cat saw the cat\n"
    assert [entry["given"] for entry in json.loads(run(f"{command} --key key.csv --json").stdout)["key"]] == [True] * 3
    written = {path: path.stat().st_ino for path in tmp_path.glob("checkpoint/*")}
    assert run(f"{command} --checkpoint checkpoint").stdout == plaintext
    assert written == {path: path.stat().st_ino for path in tmp_path.glob("checkpoint/*")}
