import json
import re
import shutil
import socket
from dataclasses import replace

import pytest
from click.testing import CliRunner

import medkeys
from medkeys.cli import cli
from medkeys.corpus import sources
from medkeys.models.archive import write_archive
from medkeys.models.manifest import Manifest
from medkeys.setup import training
from medkeys.setup.defaults import setup_lock
from medkeys.system.home import champion_folder, home, setup_folder, vocabulary_file
from tests import invented, nlm_standin


def run(*arguments, **options):
    return CliRunner().invoke(cli, list(map(str, arguments)), **options)


def default_models():
    return medkeys.load().tag("Zinc in asthma").models


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    """The families that were trained, in order."""
    trained, train_model = [], training.train_model

    def train(family, overrides, data, out):
        trained.append(family)
        return train_model(family, overrides | {"trees": 10}, data, out)

    monkeypatch.setattr(training, "train_model", train)
    return trained


@pytest.fixture
def mirror(tmp_path):
    """The newest file has no MeSH yet, and the oldest is not needed."""
    mirror = nlm_standin.Mirror(tmp_path / "nlm")
    mirror.baseline(invented.records(20, first=90_000_000))
    mirror.update(invented.records(100))
    mirror.update(replace(each, mesh=(), status="Publisher") for each in invented.records(90, 92_000_000))
    return mirror


@pytest.fixture
def archive(keyphrase_model, mesh_model, tmp_path):
    write_archive([keyphrase_model, mesh_model], tmp_path / "models.zip")
    return tmp_path / "models.zip"


def test_it_fetches_only_the_files_that_it_needs_and_leaves_models_that_tag(mirror):
    with nlm_standin.serve(mirror.folder) as server:
        done = run("setup", "--source", server.url, "--records", 60)
    assert done.exit_code == 0, done.stderr
    fetched = [path.rpartition("/")[2] for path, _ in server.requests if path.endswith(".xml.gz")]
    assert fetched == ["pubmed24n0003.xml.gz", "pubmed24n0002.xml.gz"]
    assert done.stderr.startswith("Downloading MeSH and release files")
    assert "With pubmed24n0003: 60 training records with author keywords, and 0 with MeSH" in done.stderr
    assert len(re.findall(r"learnt from 60 records of 20\d\d to 2024, with MeSH 2024", done.stdout)) == 2
    assert re.search(r"F1@10 0\.\d+ on \d+ held-out records.*Micro-F1 [01]\.\d+ on", done.stdout, re.DOTALL)
    assert done.stdout.endswith("medkeys tag FILE\n")
    tagged = json.loads(run("tag", "-", input="Effect of zinc on asthma in rats.").stdout)
    assert "zinc" in [each["text"] for each in tagged["keyphrases"]]
    assert "Zinc" in [each["name"] for each in tagged["mesh"]]
    assert vocabulary_file().exists()
    assert not (home() / "setup").exists()


def test_after_ctrl_c_the_old_models_stay_and_the_next_run_goes_on(mirror, archive, few_trees, monkeypatch):
    run("setup", "--model", archive)
    before, train = default_models(), training.train_model

    def interrupted(family, *arguments):
        if family == "mesh-ranker":
            raise KeyboardInterrupt
        return train(family, *arguments)

    with nlm_standin.serve(mirror.folder) as server:
        with monkeypatch.context() as patch:
            patch.setattr(training, "train_model", interrupted)
            stopped = run("setup", "--source", server.url, "--records", 60)
        assert (stopped.exit_code, default_models()) == (130, before)
        assert "Run the same command to go on" in stopped.stderr
        server.requests.clear()
        assert run("setup", "--source", server.url, "--records", 60).exit_code == 0
    assert [path for path, rest in server.requests if path.endswith(".xml.gz") and not rest] == []
    assert few_trees == ["keyphrase-ranker", "mesh-ranker"]
    assert not set(default_models().values()) & set(before.values())


def test_a_task_without_labels_is_named_and_the_other_gets_its_model(tmp_path):
    records = [replace(record, mesh=()) for record in invented.records(90)]
    nlm_standin.write_release(tmp_path / "pubmed24n0001.xml.gz", records)
    done = run("setup", "--source", tmp_path)
    assert done.exit_code == 1
    assert "too few records with an abstract and MeSH headings" in done.stderr
    assert "has no MeSH" in done.stderr
    assert list(default_models()) == ["keyphrases"]


def test_when_nlm_cannot_be_reached_the_error_names_the_sample(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        monkeypatch.setattr(sources, "NLM_RELEASES", f"http://127.0.0.1:{closed.getsockname()[1]}")
    done = run("setup")
    assert done.exit_code == 1
    assert "`medkeys setup --source sample`" in done.stderr.splitlines()[-1]


def test_a_colleagues_archive_becomes_the_default_and_outlives_its_file(archive, mesh_model, few_trees):
    done = run("setup", "--model", archive)
    archive.unlink()
    assert (done.exit_code, few_trees) == (0, [])
    assert default_models()["mesh"] == Manifest.read(mesh_model).name
    assert "learnt from 300 records of 2018 to 2024" in done.stdout


def test_a_damaged_model_replaces_nothing(archive, keyphrase_model, mesh_model, tmp_path):
    run("setup", "--model", archive)
    before, damaged = default_models(), shutil.copytree(mesh_model, tmp_path / "damaged")
    (damaged / "heading_counts.json").write_text("{}")
    assert run("setup", "--model", keyphrase_model, "--model", damaged).exit_code == 2
    assert default_models() == before


def test_champions_stay_unless_asked(archive, mesh_model, mirror):
    shutil.copytree(mesh_model, champion_folder("mesh"))
    for arguments in (["--model", archive], ["--source", mirror.folder]):
        refused = run("setup", *arguments)
        assert (refused.exit_code, "--replace-champions" in refused.stderr) == (2, True)
    assert not setup_folder("mesh").exists()
    assert run("setup", "--model", archive, "--replace-champions").exit_code == 0
    assert (champion_folder("mesh").exists(), setup_folder("mesh").exists()) == (False, True)


@pytest.mark.parametrize("option", [("--source", "sample"), ("--records", 100)])
def test_training_options_are_refused_beside_a_model(archive, option):
    refused = run("setup", "--model", archive, *option)
    assert (refused.exit_code, "trains nothing" in refused.stderr) == (2, True)


def test_two_setups_do_not_share_a_home(archive):
    with setup_lock():
        assert "Another `medkeys setup`" in run("setup", "--model", archive).stderr
