import shutil

import pytest

from crawler.errors import CobnutError
from indexer.semantic.model import Model
from indexer.semantic.model_files import model_folder
from tests.support.site import page

MODEL = "Xenova/all-MiniLM-L6-v2"
CAR = "automobile maintenance"


@pytest.fixture
def site(serve):
    garage = page("Garage", "Our mechanics repair your car when its engine fails or will not start.")
    return serve({"/": page("Home", "Welcome to the village.", ["/garage"]), "/garage": garage})


def found(cobnut):
    return [hit["title"] for hit in cobnut.json("search", CAR, status=None)["hits"]]


def test_a_crawl_remembers_the_option_and_a_purge_erases_the_vectors(cobnut, site, tmp_path):
    assert "Embedding: 2 of 2 pages" in cobnut("crawl", site.url(), "--semantic", "--json").stderr
    assert found(cobnut) == ["Garage"]
    site.pages["/garage"] = page("Workshop", "We repair the engines of cars and trucks.")
    assert "Embedding: 1 of 1 pages" in cobnut("crawl", "--refresh").stderr
    (hit,) = cobnut.json("search", CAR)["hits"]
    (store,) = tmp_path.rglob("vectors.sqlite")
    assert hit["id"].encode() in store.read_bytes()
    cobnut("remove", site.url("/garage"), "--purge")
    assert hit["id"].encode() not in store.read_bytes()
    assert found(cobnut) == []


def test_nothing_is_loaded_without_the_option_and_a_folder_can_be_added_later(cobnut, site, tmp_path):
    cobnut.env |= {"HF_HOME": str(tmp_path / "hub"), "PYTHONPROFILEIMPORTTIME": "1"}
    imported = cobnut("crawl", site.url()).stderr + cobnut("search", CAR, status=None).stderr
    assert "indexer.search" in imported
    assert not [it for it in ("onnxruntime", "huggingface_hub", "usearch", "tokenizers") if it in imported]
    assert "--semantic" in cobnut("embed", status=2).stderr

    shutil.copytree(model_folder(MODEL, download=True), tmp_path / "model")
    assert cobnut.json("embed", "-s", "SEMANTIC_MODEL=model")["embedded"] == 2
    cobnut.cwd = tmp_path / "crawl"
    assert cobnut.json("search", CAR, "-dir", ".")["total"] == 1
    assert not (tmp_path / "hub").exists()


def test_a_model_that_cannot_be_used_is_a_clear_error(tmp_path):
    with pytest.raises(CobnutError, match=r"not a folder with tokenizer\.json"):
        Model.load(str(tmp_path), download=True)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(CobnutError, match="not a usable"):
        Model.load(str(tmp_path), download=True)
    with pytest.raises(CobnutError, match="Could not download"):
        Model.load("not a/valid/name", download=True)
    with pytest.raises(CobnutError, match="has not been downloaded"):
        Model.load("some/model", download=False)


def test_a_crawl_without_the_extra_is_refused_before_it_starts(cobnut, site, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['usearch'] = None")
    cobnut.env |= {"PYTHONPATH": f"{tmp_path}:{cobnut.env.get('PYTHONPATH', '')}"}
    assert "extra `semantic`" in cobnut("crawl", site.url(), "--semantic", status=2).stderr
    assert not (tmp_path / "crawl").exists()
