import json
import os
import shutil
import threading

import pyarrow.parquet
import pytest
from typer.testing import CliRunner

from pnrelabel import InputError, NotFoundError, UsageError
from pnrelabel.cli import app
from pnrelabel.ingest.texts import MOST_CHARACTERS, title_and_abstract
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.screen import Screen
from pnrelabel.models.weak.occurrences import OccurrenceFinder
from pnrelabel.suggesting import given
from tests.builders import FEVER, ZED, citation, concept, deletion, descriptor, medline_file, mesh_file, write
from tests.labelled import invoke, sql
from tests.servers import environment

TEXT = "A ward in May.\nAll got well. Two had zed fever."


def found(client, texts, **options):
    (article,) = client.suggest(texts, **options)["articles"]
    return {one["concept"]: one for one in article["suggestions"]}


def test_a_suggestion_has_its_descriptor_its_reason_and_its_sentence(zed):
    answer = zed.suggest(TEXT)
    assert json.loads(json.dumps(answer)) == answer
    assert (answer["model"], answer["mesh_year"], answer["notes"]) == ("starter", 2020, [])
    expected = {"concept_ui": FEVER, "descriptor_ui": ZED.ui, "descriptor": "Zed Disease", "source": "text"}
    expected |= {"reason": "term: zed fever", "sentence": "Two had zed fever."}
    assert found(zed, TEXT)["Zed Fever"].items() >= expected.items()


def test_the_best_come_first_and_the_options_cut_the_list(zed, define):
    define("Wards;Quux;ward;;")
    first, second = found(zed, TEXT).values()
    assert first["probability"] > second["probability"]
    assert [*found(zed, TEXT, limit=1).values()] == [first]
    assert [*found(zed, TEXT, min_score=first["probability"]).values()] == [first]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("\nA title\r\n\r\nOne  line\nwrapped. Two.\n", ("A title", "One line wrapped. Two.")),
        ("On E. coli. It grows. Fast.", ("On E. coli.", "It grows. Fast.")),
        ("zed fever", ("zed fever", "")),
        ("First. " + "Long " * 100 + "\nNext.", ("First.", "Long " * 100 + "Next.")),
        ("long " * 100 + "end", ("", "long " * 100 + "end")),
    ],
)
def test_the_title_is_the_first_line_or_else_the_first_sentence(text, parts):
    assert title_and_abstract(text) == parts


def test_a_str_is_a_text_even_if_a_file_has_that_name(zed, tmp_path):
    path = write(tmp_path / "a.txt.gz", TEXT)
    assert found(zed, path) == found(zed, TEXT)
    assert zed.suggest(str(path))["articles"][0]["title"] == str(path)


def test_a_pipe_is_read_as_a_text(zed, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(TEXT,), daemon=True).start()
    assert "Zed Fever" in found(zed, pipe)


def test_headings_can_be_names_and_unknown_ones_are_reported(zed, tmp_path):
    saved = write(tmp_path / "search.txt", "PMID- 7\nTI  - Zed fever.\nMH  - *Zed Disease/therapy\nMH  - Nonesuch\n")
    assert found(zed, saved)["Zed Fever"]["source"] == "co"
    assert "1, such as 'Nonesuch'" in zed.suggest(saved)["notes"][0]


def test_each_record_of_one_pmid_gets_its_own_answer(zed, tmp_path):
    records = citation(7, "Zed fever.", ZED.ui), deletion(8), citation(7, "Nothing.", abstract="")
    first, second = zed.suggest(medline_file(tmp_path / "a.xml", *records), min_score=0.2)["articles"]
    assert [(a["pmid"], len(a["suggestions"])) for a in (first, second)] == [(7, 1), (7, 0)]


def test_it_stores_nothing(zed, define, tmp_path):
    cited = medline_file(tmp_path / "a.xml", citation(1, "Zed fever.", ZED.ui), citation(2, "A ward.", ZED.ui))
    zed.ingest("medline", cited)
    define("Wards;Zed Disease;ward;;2")
    zed.relabel()
    zed.close()
    database = sql(zed, "SELECT current_database()")[0][0]
    sql(zed, f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    zed._store.engine.dispose()
    assert sql(zed, "SHOW transaction_read_only") == [("on",)]
    assert {"Zed Fever", "Wards"} <= found(zed, TEXT).keys()
    assert zed.suggest(cited)["read"] == 2


def test_own_concepts_count_as_they_are_defined_now(zed, define):
    assert "Wards" not in found(zed, TEXT)
    define("Wards;Quux;ward;;", "Zed Fever;;hot spell;;")
    assert found(zed, TEXT)["Wards"]["reason"] == "term: ward"
    assert found(zed, "A hot spell")["Zed Fever"]["reason"] == "term: hot spell"
    define("Wards;Quux;ward;May;")
    assert "Wards" not in found(zed, TEXT)
    assert "Wards" in found(zed, "A ward in June")
    zed.remove_concept("Wards")
    assert "Wards" not in found(zed, "A ward in June")


def test_mesh_and_the_model_are_loaded_again_only_when_they_change(zed, define, tmp_path, monkeypatch):
    loads, load, build = [], Screen.load, OccurrenceFinder.__init__
    monkeypatch.setattr(Screen, "load", lambda folder: loads.append("model") or load(folder))
    monkeypatch.setattr(OccurrenceFinder, "__init__", lambda *given: loads.append("matcher") or build(*given))

    def loaded(**options):
        loads.clear()
        answer = zed.suggest(TEXT, **options)
        return answer["model"], answer["mesh_year"], loads

    assert loaded() == ("starter", 2020, ["model", "matcher"])
    define("Wards;Quux;ward;;")
    assert loaded() == ("starter", 2020, [])
    renamed = descriptor(1, "Zed Disease", "C99", narrower=[concept(FEVER, "Zed Heat", "Zed Fever")])
    zed.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", renamed))
    assert loaded() == ("starter", 2021, ["matcher"])
    assert [*found(zed, TEXT)] == ["Zed Heat"]
    zed.import_model(other_model(tmp_path), name="other")
    assert loaded() == ("other", 2021, ["model"])
    assert loaded(model="starter", mesh_year=2020)[:2] == ("starter", 2020)


def other_model(tmp_path):
    folder = shutil.copytree(starter.FOLDER, tmp_path / "model")
    starter.card().model_copy(update={"fingerprint": "other"}).save(folder)
    return folder


def test_a_folder_is_tried_and_does_not_become_the_default(zed, tmp_path):
    assert zed.suggest(TEXT, model=str(other_model(tmp_path)))["model"].startswith("default-")
    assert zed.suggest(TEXT)["model"] == "starter"


def test_a_model_without_a_screen_is_refused_by_name_and_replaced_aloud_as_the_default(zed, tmp_path):
    zed.import_model(other_model(tmp_path), name="plain")
    sql(zed, "UPDATE models SET card = jsonb_set(card, '{signals}', 'null')")
    with pytest.raises(UsageError, match=r"plain has no screen.*--model starter"):
        zed.suggest(TEXT, model="plain")
    answer = zed.suggest(TEXT)
    assert answer["model"] == "starter"
    assert answer["notes"] == ["the default model, plain, has no screen, so these suggestions are the starter's"]


def test_without_mesh_it_says_how_to_load_one(client):
    with pytest.raises(NotFoundError, match="pnrelabel ingest mesh"):
        client.suggest(TEXT)


def test_a_long_input_is_streamed_to_a_table_and_refused_without_one(zed, tmp_path, monkeypatch):
    monkeypatch.setattr(given, "BATCH", 2)
    cited = medline_file(tmp_path / "a.xml", *(citation(pmid, "Zed fever.") for pmid in range(11, 16)))
    with pytest.raises(UsageError, match=r"at most 2 texts or citations.*--out"):
        zed.suggest(cited)
    answer = zed.suggest(cited, out=tmp_path / "a.parquet")
    rows = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist()
    assert (answer["read"], answer["rows"], [row["pmid"] for row in rows]) == (5, 5, [11, 12, 13, 14, 15])
    alone = found(zed, "Zed fever.\nAn abstract.")["Zed Fever"]
    assert (rows[4]["score"], rows[4]["reason"]) == (pytest.approx(alone["probability"]), "term: Zed fever")


def test_bad_files_are_refused_with_their_name_and_the_cause(zed, tmp_path):
    causes = {
        b" \n": "the text is empty",
        "Sjögren".encode("latin-1"): "not UTF-8",
        "Zed".encode("utf-16-le"): "not UTF-8",
        b"%PDF-1.7": "a PDF document, not a plain text or citations",
        b"<PubmedArticleSet>" + deletion(1).encode() + b"</PubmedArticleSet>": "holds no citation",
        b"a" * (MOST_CHARACTERS + 1): "limit of 200,000 characters",
        "é".encode() * 3 * MOST_CHARACTERS: "limit of 200,000 characters",
    }
    for content, cause in causes.items():
        (tmp_path / "bad.txt").write_bytes(content)
        with pytest.raises(InputError, match=f"bad.txt: .*{cause}"):
            zed.suggest(tmp_path / "bad.txt")
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        zed.suggest(tmp_path / "gone.txt")


def test_bad_arguments_are_refused(zed, tmp_path):
    for texts, options, cause in (
        ("", {}, "the text is empty"),
        ([TEXT, "\ud800"], {}, "text 2: this is not UTF-8"),
        ([tmp_path], {}, "text 1: .* give a file alone"),
        (b"bytes", {}, "not bytes"),
        (TEXT, {"limit": 0}, "1 or more"),
        (TEXT, {"min_score": float("nan")}, "from 0 to 1"),
        (TEXT, {"out": tmp_path / "a.ris"}, "cannot hold a table"),
    ):
        with pytest.raises(UsageError, match=cause):
            zed.suggest(texts, **options)
    assert zed.suggest([])["articles"] == []


def test_the_command_takes_stdin_a_file_or_the_text(zed, settings, tmp_path):
    def piped(text, *arguments):
        return CliRunner().invoke(app, ["suggest", *arguments], input=text, env=environment(settings))

    path = write(tmp_path / "a.txt", TEXT)
    shown = piped(TEXT).stdout
    assert f'Zed Fever ({FEVER}), in Zed Disease\n       term: zed fever\n       "Two had zed fever."' in shown
    assert invoke(settings, "suggest", path).stdout == shown
    assert json.loads(invoke(settings, "suggest", "--text", TEXT, "--json").stdout) == zed.suggest(TEXT)
    assert "1 suggestions" in invoke(settings, "suggest", path, "--out", tmp_path / "a.tsv").stdout
    assert invoke(settings, "suggest", path, "--text", TEXT).exit_code == 2
    assert "stdin: this seems to be a search saved in PubMed format, which must come" in piped("PMID- 7\n").stderr
