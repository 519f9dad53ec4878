import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tiny import SAMPLE, TREEBANK

from spacy_clbt import read_conllu
from spacy_clbt.files import sha256
from spacy_clbt.segment.languages import standard_code
from spacy_clbt.workflow import assets as download
from spacy_clbt.workflow import staging
from spacy_clbt.workflow.assets import RETRIES, checksums, facts, newest_release, parallel_file
from spacy_clbt.workflow.names import sentences_with_names
from spacy_clbt.workflow.projected import voters_of
from spacy_clbt.workflow.treebanks import listed_treebanks

CONTENT = b"stands in for every asset\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder with all assets, and the address of a loopback server for it."""
    folder = tmp_path / "served"
    for asset in checksums():
        (folder / asset).parent.mkdir(parents=True, exist_ok=True)
        (folder / asset).write_bytes(CONTENT)
        monkeypatch.setitem(checksums(), asset, hashlib.sha256(CONTENT).hexdigest())
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=partial(server.serve_forever, 0.01)).start()
    yield folder, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def assets(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "assets/sample").parent


@pytest.fixture
def fetch(clbt, assets):
    return lambda *arguments: clbt("fetch", "--assets", assets, "--lang", "es", *arguments)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("kind", ["folder", "file-url", "http"])
def test_mirror_is_a_folder_or_a_url(fetch, assets, served, monkeypatch, kind):
    folder, url = served
    mirror = {"folder": str(folder), "file-url": folder.as_uri(), "http": f"{url}/"}[kind]
    monkeypatch.setenv("CLBT_ASSET_MIRROR", mirror)
    assert fetch().error is None
    assert (assets / "en/train.conllu").read_bytes() == CONTENT
    assert names(assets / "es") == [
        "credits.json",
        "dev.conllu",
        "source.txt",
        "target.txt",
        "test.conllu",
    ]


def test_sound_copies_are_kept_and_cut_off_ones_fetched_again(fetch, assets, served, monkeypatch):
    monkeypatch.setattr(download, "HOST", served[1])
    fetch()
    (assets / "downloads" / parallel_file("es")).write_bytes(CONTENT[:5])
    assert fetch().err.count("Fetching") == 1
    assert (assets / "es/target.txt").read_bytes() == CONTENT


def test_wrong_checksum_stops_the_run_and_never_falls_back(fetch, assets, served, monkeypatch):
    monkeypatch.setattr(download, "HOST", served[1])
    (served[0] / parallel_file("es")).write_bytes(b"changed")
    assert "wrong checksum" in fetch("--data", "auto").error
    assert not (assets / "en").exists()
    assert not (assets / "downloads" / parallel_file("es")).exists()


def test_mirror_that_lacks_a_file_is_an_error(fetch, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_ASSET_MIRROR", str(tmp_path / "nothing"))
    assert "CLBT_ASSET_MIRROR does not provide" in fetch("--data", "auto").error


def test_sample_stands_in_until_the_host_answers(fetch, assets, served, monkeypatch):
    assert "Cannot fetch" in fetch().error
    assert "DEMONSTRATION" in fetch("--data", "auto").err
    assert "DEMONSTRATION" in json.loads((assets / "en/credits.json").read_text())["notice"]
    monkeypatch.setattr(download, "HOST", served[1])
    assert "DEMONSTRATION" not in fetch("--data", "auto").err
    assert "notice" not in json.loads((assets / "en/credits.json").read_text())
    assert (assets / "en/train.conllu").read_bytes() == CONTENT


def test_each_language_gets_its_newest_treebank_or_none(fetch, assets, served, monkeypatch):
    assert [newest_release(lang) for lang in ("de", "lv", "sw")] == ["2.16", "2.7", None]
    monkeypatch.setattr(download, "HOST", served[1])
    fetch("--lang", "sw")
    assert names(assets / "sw") == ["credits.json", "source.txt", "target.txt"]
    fetch("--lang", "ta")
    assert "train.conllu" not in names(assets / "ta")
    assert "clbt transfer" in fetch("--lang", "pcm").error


def test_every_language_of_ntrex_has_its_text():
    named = {parallel_file(lang) for lang in facts()["ntrex"]}
    assert [a for a in checksums() if "NTREX" in a and a not in named and "eng-" not in a] == []


def test_shipped_parser_is_not_scored_on_the_sample(fetch, assets):
    assert "DEMONSTRATION" not in fetch("--data", "auto", "--recipe", "pretrained").err
    assert names(assets / "es") == ["credits.json", "source.txt", "target.txt"]
    assert "test.conllu" not in names(assets / "en")


def test_no_sentence_is_both_learned_and_scored(fetch, assets, mirror, monkeypatch):
    monkeypatch.setenv("CLBT_ASSET_MIRROR", str(mirror))
    (thai,) = (bank for bank in listed_treebanks() if bank.code == "th_pud")
    train, dev = thai.for_training(assets)
    fetch("--lang", "th")
    test = list(read_conllu(assets / "th/test.conllu"))
    assert (len(train), len(dev), len(test)) == (713, 37, 250)
    assert len({graph.metadata["sent_id"] for graph in train + dev + test}) == 1000


def test_only_commercially_usable_treebanks_of_94_languages_are_learned():
    learned = [bank for bank in listed_treebanks() if bank.learn]
    languages, projected = {bank.lang for bank in learned}, set(facts()["projected"])
    assert (len(languages), len(projected - languages)) == (94, 50)
    assert (languages | projected).isdisjoint(["oc", "qpm"])
    assert languages.isdisjoint(["bg", "es", "et", "eu", "hu", "ta", "te", "ur"])
    assert {voter for lang in projected for voter in voters_of(lang)} <= languages
    assert {standard_code(lang) for lang in languages | projected} == languages | projected
    assert [bank.name for bank in learned if "NC" in bank.license] == []


def test_names_are_read_with_their_words(assets, mirror, monkeypatch):
    monkeypatch.setenv("CLBT_ASSET_MIRROR", str(mirror))
    found = sentences_with_names(assets, "dev")
    assert sorted(found) == ["da", "en", "hr", "nb", "nn", "pt", "sk", "sr", "sv", "zh"]
    assert (len(found["en"]), sum(map(len, found["en"]))) == (2001, 25149)
    assert {"NE=B-PER", "NE=I-LOC", "NE=O"} <= {tag for own in found["da"] for tag in own.misc}


def test_pinned_checksums_are_those_of_the_real_files(mirror):
    assert {asset: sha256(mirror / asset) for asset in checksums()} == checksums()


@pytest.fixture
def fetch_treebank(clbt, assets):
    return lambda *more: clbt("fetch-treebank", "--assets", assets, "-o", assets / "ace", *more)


def test_public_treebank_comes_with_its_licence(fetch_treebank, assets, served, monkeypatch):
    monkeypatch.setattr(download, "HOST", served[1])
    assert fetch_treebank("--lang", "ta", "--train=").error is None
    assert names(assets / "ace") == ["credits.json", "dev.conllu", "test.conllu", "train.conllu"]
    assert "CC BY-NC-SA 3.0" in (assets / "ace/credits.json").read_text()
    assert "--vars.train" in fetch_treebank("--lang", "gl").error


def test_own_treebank_needs_no_download_and_no_development_set(fetch_treebank, assets):
    assert "held out" in fetch_treebank("--lang", "ta", "--train", TREEBANK).err
    dev, train = ((assets / f"ace/{split}.conllu").read_text() for split in ("dev", "train"))
    assert dev.count("sent_id") == 1
    assert dev + train == TREEBANK.read_text()
    staged = assets / "ace/train.conllu"
    assert "which is replaced" in fetch_treebank("--lang", "ta", "--train", staged).error


def test_users_folder_is_never_replaced(fetch_treebank, assets):
    fetch_treebank("--lang", "ta", "--train", TREEBANK)
    (assets / "ace/mine.txt").write_text("mine")
    assert "holds mine.txt" in fetch_treebank("--lang", "ta", "--train", TREEBANK).error
    assert "mine.txt" in names(assets / "ace")


@pytest.mark.parametrize("fault", [429, 503, "dropped", "cut off"])
def test_passing_fault_of_the_host_is_retried(fetch, assets, served, monkeypatch, fault):
    serve, failed = SimpleHTTPRequestHandler.do_GET, set()

    def fail_once(handler):
        if handler.path in failed:
            return serve(handler)
        failed.add(handler.path)
        if fault == "cut off":
            handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\nstands")
        elif fault != "dropped":
            handler.send_error(fault)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", fail_once)
    monkeypatch.setattr(download, "HOST", served[1])
    monkeypatch.setattr(download, "RETRIES", RETRIES)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    assert "DEMONSTRATION" not in fetch("--data", "auto").err
    assert failed
    assert (assets / "es/target.txt").read_bytes() == CONTENT


def test_staged_files_change_with_the_package_and_with_own_treebanks(assets, tmp_path, monkeypatch):
    def staged(*own):
        staging.stage_assets(assets, assets, "es", "sample", None, "pretrained", *own)
        return [(assets / code / "credits.json").read_text() for code in ("en", "es")]

    monkeypatch.setattr(staging, "_PACKAGE", package := tmp_path / "package")
    package.mkdir()
    (package / "weights.safetensors").write_text("old")
    first = staged()
    assert staged() == first
    assert set(first).isdisjoint(staged(TREEBANK))
    (package / "weights.safetensors").write_text("new")
    assert set(first).isdisjoint(staged())


@pytest.mark.parametrize("by_http", [False, True])
def test_whole_training_file_is_learned_where_it_can_be_had(served, tmp_path, monkeypatch, by_http):
    (folder, url), gold = served, list(read_conllu(TREEBANK))
    monkeypatch.setenv("CLBT_ASSET_MIRROR", url if by_http else str(folder))
    (bank,) = (bank for bank in listed_treebanks() if bank.code == "da_ddt")
    (asset,) = download.treebank_files("da", bank.release, "dev")
    (folder / asset).write_text(TREEBANK.read_text() * 20)
    monkeypatch.setitem(checksums(), asset, sha256(folder / asset))
    assert list(map(len, bank.for_training(tmp_path))) == [19 * len(gold), len(gold)]
    shutil.copy(TREEBANK, folder / asset.replace("-dev", "-train"))
    assert bank.for_training(tmp_path) == (gold, gold * 20)
