"""What users' programs and files rely on."""

import dataclasses
import json
from pathlib import Path

import click
from samples import stream

import fstdecipher
from fstdecipher.cli.main import main


def test_every_public_name_exists():
    assert all(callable(getattr(fstdecipher, name)) for name in fstdecipher.__all__)


def test_each_setting_has_a_flag():
    flags = {parameter.name for parameter in main.commands["solve"].params if isinstance(parameter, click.Option)}
    for settings in (fstdecipher.Options, fstdecipher.Reading):
        assert {field.name for field in dataclasses.fields(settings)} <= flags


def test_json_keys(run, toy, toy_model):
    document = json.loads(run(f"decode {toy_model} {toy.cipher} --json").stdout)
    assert set(document) == {"plaintext", "verdict", "reason", "kind", "other_readings", "stages", "key"}
    assert set(document["key"][0]) == {"code", "plain", "count", "confidence", "runners_up", "given"}
    assert (
        " ".join(document["stages"][0])
        == "name codes words free_parameters fixed_arcs iterations log_likelihood seconds"
    )


def test_a_model_survives_saving_unchanged(toy_model, tmp_path):
    fstdecipher.load_model(toy_model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == toy_model.read_bytes()


def test_files_of_format_version_1_open():
    folder = Path(__file__).parent / "data/version-1"
    assert fstdecipher.load_lm(folder / "words.lm").order == 3
    assert fstdecipher.decode(folder / "word.model", stream("3 1 2")).plaintext == "saw the cat\n"
    assert fstdecipher.decode(folder / "letter.model", stream("UIFDBU")).plaintext == "the cat\n"
